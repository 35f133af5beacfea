"""The newest mask of each frame, while a run replaces them clip by clip."""

from contextlib import suppress

import numpy as np

from c2f.errors import BAD_INPUT
from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.identity.digests import digest
from c2f.results.result import Result
from c2f.runs.job import Job
from c2f.stages.contract.strokes import paint_over
from c2f.stages.contract.types import Bools, Bytes
from c2f.viewer.roster import Roster, owners, rechosen


class Masks:
    """Reads each mask from the cache if its clip is newly computed, or else from the last run."""

    def __init__(self, job: Job, saved: Result | None) -> None:
        self.saved = saved
        """The run that is in the result folder."""
        self.versions: list[str | None] = [None] * len(job.graph.digests["masks"])
        """For each clip, the digest of its masks, or None if it has none yet."""
        self.confidence = np.full(len(job.video.frames), np.nan)
        self.roster = Roster.of(saved)
        """The objects of the newest run that has them all, with the choices made since."""
        self._first, self._clips = job.video.frames.start, job.graph.clips
        self._unsaved: dict[int, Result] = {}
        self._painted: dict[int, Bytes] = {}
        if saved:
            key = saved.stage("masks").key
            digests = job.graph.digests["masks"].values()
            self.versions = [each if key == job.graph.keys["masks"] else key for each in digests]
            with suppress(DamagedClip):
                self.confidence[:] = saved.confidence

    def at(self, frame: int) -> Bytes | None:
        """The frame's mask, or None if it has none yet."""
        mask, objects = self._computed(frame), self._objects(frame)
        return rechosen(mask, *objects) if mask is not None and objects else mask

    def labels(self, frame: int, mask: Bytes) -> Bytes:
        """The id of the object at each pixel of the frame's mask, which may be of any size."""
        if not (objects := self._objects(frame)):
            return mask & np.uint8(1)
        ids, _, kept = objects
        return owners(mask, ids, kept)

    def paint(self, job: Job, frame: int) -> None:
        """Show the frame's mask with the job's strokes painted on, until its clip is computed."""
        with suppress(DamagedClip, *BAD_INPUT):  # The update mends these, or reports them.
            if (mask := self._computed(frame)) is not None:
                clip, painted = self._clip_of(frame), mask.copy()
                paint_over(painted, job.corrections, frame)
                self._painted[frame] = painted
                self.versions[clip] = digest([job.graph.digests["masks"][clip], frame])

    def adopt(self, job: Job, expected: Result) -> None:
        """Show the clips of the job that have reached the cache."""
        entry = expected.entry("masks")
        arrived = entry.survey()[0]
        for clip in arrived:
            version = job.graph.digests["masks"][clip]
            if version != self.versions[clip]:
                self.confidence[self._clips.rows(clip)] = entry.read("confidence", clip)
            self._unsaved[clip], self.versions[clip] = expected, version
        waiting = self._painted.items()
        self._painted = {at: mask for at, mask in waiting if self._clip_of(at) not in arrived}

    def settle(self) -> None:
        """Read the saved files again, now that they are the newest. They load faster than clips."""
        self._unsaved = {}

    def _objects(self, frame: int) -> tuple[Bytes, Bools, Bools] | None:
        """The frame's ids, which of them its computed mask holds, and which are kept now."""
        result, roster = self._unsaved.get(self._clip_of(frame), self.saved), self.roster
        if result and "objects" in result.record.stages:
            with suppress(DamagedClip):
                before = result.at("objects", frame, "kept")
                now = roster.kept(result, frame) if roster else before
                return result.at("objects", frame), before, now
        return None

    def _computed(self, frame: int) -> Bytes | None:
        if (painted := self._painted.get(frame)) is not None:
            return painted
        if result := self._unsaved.get(self._clip_of(frame)):
            return result.at("masks", frame)
        return self.saved.mask(frame) if self.saved else None

    def _clip_of(self, frame: int) -> int:
        return self._clips.of(frame - self._first)
