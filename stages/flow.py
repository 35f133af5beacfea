"""Dense optical flow both ways, by dense inverse search (Kroeger et al. 2016)."""

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bytes, Flow
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.warping import NEXT, PREVIOUS, STEPS_A_PIXEL, resized

SHORTEST_SIDE = 48  # OpenCV crashes on wide pictures that are much lower.


class FlowParams(Parameters):
    scale: float = Field(
        default=0.5, ge=0.1, le=1, description="Size of the flow's grid against the working size."
    )
    patch: int = Field(
        default=6, ge=4, le=16, description="Side of the matched patches; larger is smoother."
    )
    stride: int = Field(
        default=3, ge=1, le=4, description="Distance between patches; larger is faster."
    )
    refinements: int = Field(
        default=3, ge=0, le=50, description="Rounds of variational refinement at each scale."
    )


@stage("flow", margin=1)
def flow(frames: Bytes, clip: Clip, params: FlowParams) -> Flow:
    """frames: (T, h, w, 3), with a margin of one. Returns (own, 2, rows, columns, 2)."""
    working = size_of(frames[0])
    scale = max(params.scale, SHORTEST_SIDE / min(working))
    size = round(working[0] * scale), round(working[1] * scale)
    grey = [resized(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), size) for frame in frames]
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setGradientDescentIterations(8)  # The usual 25 move it by a hundredth of a pixel.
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
