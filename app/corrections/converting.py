"""Convert corrections of format 1, in which a stroke could stand for a whole subject.

One that removed a subject becomes a choice, and one that added a subject becomes a pick.
"""

import logging
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from c2f.corrections.file import editing_all
from c2f.objects.history import Step
from c2f.objects.listing import Object, reference_of
from c2f.results.names import CORRECTIONS
from c2f.results.result import Result
from c2f.stages.contract.objects import LAST_ID, Choice, Pick
from c2f.stages.contract.strokes import DROP, KEEP, Correction, paint, run_lengths
from c2f.stages.contract.types import Bools, Bytes
from c2f.stages.cuts.selection import CLICK, Canvas, separate_object
from c2f.stages.imaging.arrays import distance_to, pieces, size_of, touching
from c2f.stages.imaging.warping import resized
from c2f.stages.labelling.editing import only_kept
from c2f.stages.labelling.maps import areas
from c2f.stages.labelling.patches import MOST_OF_AN_OBJECT

if TYPE_CHECKING:
    from c2f.runs.job import Job

log = logging.getLogger(__name__)

APART = 0.25
"""A drop meant a whole piece of the mask if this share of the mask lay apart from that piece."""
ON_SUBJECT = 0.1
"""A drop counted as lying on the mask if more than this share of it did."""


def converted(job: Job) -> Job:
    """The job once the old corrections on its frames are converted and saved.

    Its objects must be in the cache. What remains of each correction stays in its place.
    """
    if not any(_is_due(each, job) for each in job.corrections):
        return job
    with editing_all(job.folder, job.video, job.footage.digest) as (corrections, steps):
        conversion = _Conversion(job.result(), {each.id for each in job.decisions.picks})
        rests = [conversion.rest_of(each) if _is_due(each, job) else each for each in corrections]
        corrections[:] = [each for each in rests if each.strokes or each.mask]
        steps += conversion.steps
    for step in conversion.steps:
        act = "a pick" if step.picks else "a choice"
        log.info("%s: a correction that stood for a whole subject is now %s.", CORRECTIONS, act)
    return replace(job, corrections=tuple(corrections), steps=tuple(steps))


def _is_due(correction: Correction, job: Job) -> bool:
    return correction.may_mean_whole and correction.frame in job.video.frames


@dataclass
class _Conversion:
    result: Result
    picked: set[int]
    dropped: list[Object] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    def rest_of(self, correction: Correction) -> Correction:
        """Add steps for the whole subjects that a correction meant, and give what else it says."""
        result, frame = self.result, correction.frame
        ids = only_kept(result.at("objects", frame), result.at("objects", frame, "kept"))
        ids *= ~np.isin(ids, [each.id for each in self.dropped if frame in each.shot])
        painted = paint([correction], frame, result.video.size, size_of(ids))
        gone = self._dropping(frame, ids, painted, is_mask=bool(correction.mask))
        new = self._picking(frame, ids, painted, is_mask=bool(correction.mask))
        used = {DROP: gone, KEEP: new}
        strokes = (
            stroke
            for stroke in correction.strokes
            if not (used[stroke.sign] & stroke.covered(result.video.size, size_of(ids))).any()
        )
        return correction.model_copy(update={"strokes": tuple(strokes), "may_mean_whole": False})

    def _dropping(self, frame: int, ids: Bytes, painted: NDArray[np.int8], is_mask: bool) -> Bools:
        """Drop the objects that the paint removed, and give their pixels."""
        region, mask = painted == DROP, ids > 0
        if not is_mask and region.any() and mask[region].mean() > ON_SUBJECT:
            touched = touching(mask, region)
            depth = distance_to(~touched)
            is_in_middle = depth[region].max() > depth.max() / 2
            is_one_of_several = (mask & ~touched).sum() > APART * mask.sum()
            if is_in_middle and is_one_of_several and not (painted[touched] == KEEP).any():
                region |= touched
        is_gone = areas(ids * region) > MOST_OF_AN_OBJECT * areas(ids)
        if gone := [o for o in self.result.objects if is_gone[o.id] and frame in o.shot]:
            choices = (Choice(keep=False, of=reference_of(self.result, each)) for each in gone)
            self.steps.append(Step(choices=tuple(choices)))
            self.dropped += gone
        return np.asarray(is_gone[ids])

    def _picking(self, frame: int, ids: Bytes, painted: NDArray[np.int8], is_mask: bool) -> Bools:
        """Pick the things that the paint added apart from the mask, and give their pixels."""
        region: Bools = painted == KEEP
        if is_mask:
            region &= ~touching(region, ids > 0)
            region = touching(region, distance_to(~region) >= CLICK)
        elif region.any():
            supervoxels = self.result.at("supervoxels", frame)
            canvas = Canvas(self.result.at("frames", frame), supervoxels, ids == 0)
            whole = separate_object(canvas, region)
            if whole is None or (painted[whole] == DROP).any():
                return np.zeros_like(region)
            region = whole
        numbered = pieces(region)
        taken = self.picked | {each.id for each in self.result.objects}
        free = (number for number in range(1, LAST_ID) if number not in taken)
        for piece, number in zip(range(1, numbered.max() + 1), free, strict=False):
            large = resized((numbered == piece) * np.uint8(255), self.result.video.size) > 127
            self.steps.append(Step(picks=(Pick(id=number, frame=frame, mask=run_lengths(large)),)))
            self.picked.add(number)
        return region
