"""Bring the cut to the video's own size, and fit it to the edges there."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.strokes import KEEP, Correction, paint_over
from c2f.stages.contract.types import Bools, Bytes, Floats
from c2f.stages.labelling.belonging import Things, dabs
from c2f.stages.labelling.editing import Edits, edited, strongest


class MasksParams(Parameters):
    spread: float = Field(
        default=1,
        ge=0.1,
        le=10,
        description="How far the outline may move to meet an edge in the full-size picture, "
        "in pixels of the working size.",
    )
    tolerance: float = Field(
        default=10,
        ge=1,
        le=1000,
        description="Colours this many levels apart count as alike; "
        "higher gives a smoother outline that heeds the picture less.",
    )


@stage("masks")
def masks(
    grabcut: Bytes | None,
    confidence: Floats | None,
    frames: Bytes,
    video: Pictures,
    corrections: Sequence[Correction],
    clip: Clip,
    params: MasksParams,
    edits_after: Edits | None = None,
    edits_before: Edits | None = None,
    chosen: Edits | None = None,
    objects: Bytes | None = None,
    kept: Bools | None = None,
) -> dict[str, NDArray[Any]]:
    """Apply the picks, choices and edits to the cut, and enlarge it along the frames' edges.

    Returns (T, H, W) masks. The pixels that a correction painted are exactly as it says.
    There is no cut, and the confidence is 1, if only picked objects are wanted.
    """
    from c2f.stages.kernels.upsampling import upsample

    grabcut = np.zeros(frames.shape[:3], np.uint8) if grabcut is None else grabcut
    confidence = np.ones(len(frames), np.float32) if confidence is None else confidence
    grabcut = edited(edited(grabcut, chosen), strongest(edits_after, edits_before))
    found = np.zeros((len(grabcut), clip.size[1], clip.size[0]), np.uint8)
    for t, full in enumerate(video(clip.size) if grabcut.any() else ()):
        found[t] = upsample(grabcut[t], frames[t], full, params.spread, params.tolerance)
    for frame in {each.frame for each in corrections}:
        t = clip.frames.index(frame)
        if objects is None or kept is None:
            paint_over(found[t], corrections, frame)
            continue
        for dab in dabs(corrections, frame, Things(objects[t], kept[t], clip.size), clip.size):
            found[t][dab.covered] = 255 * (dab.sign == KEEP)
    return {"data": found, "confidence": confidence}
