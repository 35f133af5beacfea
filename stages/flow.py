"""Dense optical flow both ways, by dense inverse search (Kroeger et al. 2016)."""

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bytes, Flow
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.warping import NEXT, PREVIOUS, STEPS_A_PIXEL, grey_at

SHORTEST_SIDE = 48  # OpenCV crashes on wide pictures that are much lower.


class FlowParams(Parameters):
    scale: float = Field(
        default=0.5,
        ge=0.1,
        le=1,
        description="The size at which flow is computed, as a share of the working size; "
        "higher is finer and slower.",
    )
    patch: int = Field(
        default=6,
        ge=4,
        le=16,
        description="The side, in pixels, of the patches that are matched between frames; "
        "larger gives smoother flow.",
    )
    stride: int = Field(
        default=3,
        ge=1,
        le=4,
        description="Pixels between one patch and the next; larger is faster and coarser.",
    )
    refinements: int = Field(
        default=3,
        ge=0,
        le=50,
        description="Rounds of smoothing the flow at each level of the image pyramid; "
        "more is cleaner and slower.",
    )


@stage("flow", margin=1)
def flow(frames: Bytes, clip: Clip, params: FlowParams) -> Flow:
    """Find where each pixel is in the next frame, and in the previous one.

    frames: (T, h, w, 3). Returns (own, 2, rows, columns, 2).
    """
    working = size_of(frames[0])
    scale = max(params.scale, SHORTEST_SIDE / min(working))
    size = round(working[0] * scale), round(working[1] * scale)
    grey = [grey_at(frame, size) for frame in frames]
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setGradientDescentIterations(8)  # The usual 25 differ by a hundredth of a pixel.
    search.setPatchSize(params.patch)
    search.setPatchStride(params.stride)
    search.setVariationalRefinementIterations(params.refinements)
    stored = np.zeros((len(clip.indices), 2, size[1], size[0], 2), np.int16)
    for row, t in enumerate(clip.indices):
        for way, other in (NEXT, t + 1), (PREVIOUS, t - 1):
            if 0 <= other < len(grey):
                found = search.calc(grey[t], grey[other], None)  # type: ignore[call-overload]
                stored[row, way] = np.rint(found * np.float32(STEPS_A_PIXEL / scale))
    return stored
