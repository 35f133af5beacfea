"""Widen each stroke to the thing that SAM found under it, and spread that as any correction."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages import edits as plain
from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.strokes import DROP, KEEP, Correction, paint, run_lengths
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow, Labels, Size
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.warping import resized

SLIVER = np.ones((3, 3), np.uint8)


@stage("edits", margin=1, scan="either")
def edits(
    frames: Bytes,
    flow: Flow,
    shots: Bools,
    supervoxels: Labels,
    cut: Bytes,
    answers: NDArray[np.int8],
    corrections: Sequence[Correction],
    carry: Floats | None,
    clip: Clip,
) -> dict[str, NDArray[Any]]:
    """A frame's strokes stay as they are unless SAM has an answer to every one."""
    widened: list[Correction] = []
    for frame in sorted({each.frame for each in corrections}):
        t, drawn = clip.frames.index(frame), [each for each in corrections if each.frame == frame]
        painted = paint(drawn, frame, clip.size, size_of(cut[t]))
        meant = _meant(cut[t] > 0, painted, answers[t])
        widened += drawn if meant is None else [_as_correction(meant, frame, clip.size)]
    return plain.edits(frames, flow, shots, supervoxels, cut, widened, carry, clip)


def _meant(mask: Bools, painted: NDArray[np.int8], answers: NDArray[np.int8]) -> Bools | None:
    """The mask with the answers applied where they join a stroke."""
    meant = mask.copy()
    for sign, wrong in (KEEP, ~mask), (DROP, mask):
        strokes = painted == sign
        changes = ((answers == sign) & wrong).view(np.uint8)
        region = _touching(cv2.morphologyEx(changes, cv2.MORPH_OPEN, SLIVER) > 0, strokes)
        if (strokes & ~_touching(strokes, region)).any():
            return None
        # A stroke on a subject's stray part may be answered with the whole subject.
        if sign == DROP and region.sum() > _touching(mask, strokes).sum() / 2:
            return None
        meant[region] = sign == KEEP
    return np.where(painted, painted == KEEP, meant)


def _touching(mask: Bools, seeds: Bools) -> Bools:
    """The connected pieces of the mask that hold a seed."""
    _, pieces = cv2.connectedComponents(mask.view(np.uint8))
    return np.asarray(mask & np.isin(pieces, pieces[seeds]))


def _as_correction(mask: Bools, frame: int, shown: Size) -> Correction:
    return Correction(frame=frame, mask=run_lengths(resized(mask * np.uint8(255), shown) > 127))
