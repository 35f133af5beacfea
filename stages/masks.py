"""Bring the cut to the video's own size, and fit it to the edges there."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.strokes import Correction, paint_over
from c2f.stages.contract.types import Bytes, Floats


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
    edits_after: NDArray[np.int8] | None = None,
    edits_before: NDArray[np.int8] | None = None,
    chosen: NDArray[np.int8] | None = None,
) -> dict[str, NDArray[Any]]:
    """Apply the picks, choices and edits to the cut, and enlarge it along the frames' edges.

    Returns (T, H, W) masks. The pixels that a correction painted are exactly as it says.
    There is no cut, and the confidence is 1, if only picked objects are wanted.
    """
    from c2f.stages.kernels.upsampling import upsample

    grabcut = np.zeros(frames.shape[:3], np.uint8) if grabcut is None else grabcut
    confidence = np.ones(len(frames), np.float32) if confidence is None else confidence
    grabcut = _edited(_edited(grabcut, chosen), edits_after, edits_before)
    found = np.zeros((len(grabcut), clip.size[1], clip.size[0]), np.uint8)
    for t, full in enumerate(video(clip.size) if grabcut.any() else ()):
        found[t] = upsample(grabcut[t], frames[t], full, params.spread, params.tolerance)
    for frame in {each.frame for each in corrections}:
        paint_over(found[clip.frames.index(frame)], corrections, frame)
    return {"data": found, "confidence": confidence}


def _edited(cut: Bytes, *both_ways: NDArray[np.int8] | None) -> Bytes:
    """The masks with the stronger of the edits applied to each pixel."""
    strongest = np.zeros(cut.shape, np.int8)
    for edits in both_ways:
        if edits is not None:
            is_stronger = np.abs(edits) > strongest
            cut = np.where(is_stronger, (edits > 0) * np.uint8(255), cut)
            strongest = np.maximum(strongest, np.abs(edits))
    return cut
