"""Supervoxels: SLIC in three dimensions, on position, colour and flow."""

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.shots import spans
from c2f.stages.contract.types import Bools, Bytes, Flow, Labels
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.warping import NEXT, PREVIOUS, STEPS_A_PIXEL, resized


class SupervoxelsParams(Parameters):
    count: int = Field(
        default=100,
        ge=4,
        le=2000,
        description="How many supervoxels a frame is split into, which sets their side (the "
        "paper's S); more follows finer parts.",
    )
    depth: int = Field(
        default=5,
        ge=1,
        le=30,
        description="How many frames a supervoxel usually spans (the paper's D).",
    )
    regularity: float = Field(
        default=22,
        gt=0,
        le=1000,
        description="How much a compact shape counts against an even colour (the paper's m); "
        "higher gives rounder supervoxels that follow edges less.",
    )
    time_weight: float = Field(
        default=50,
        ge=0,
        le=10_000,
        description="How much distance in time counts (the paper's w_z); "
        "higher makes supervoxels span fewer frames.",
    )
    lightness_weight: float = Field(
        default=1,
        ge=0,
        le=100,
        description="How much lightness counts beside hue (the paper's w_L); "
        "lower makes light and shade matter less.",
    )
    motion_weight: float = Field(
        default=10,
        ge=0,
        le=10_000,
        description="How much a difference in optical flow counts (the paper's w_m); "
        "higher separates things that move apart.",
    )
    iterations: int = Field(
        default=5,
        ge=1,
        le=50,
        description="Rounds of giving each pixel to its nearest supervoxel; "
        "more fits edges better and takes longer.",
    )
    fragment: float = Field(
        default=0.05,
        ge=0,
        le=0.5,
        description="A piece of a supervoxel joins a neighbour if its area in a frame is under "
        "this share of the usual area; 0 merges none.",
    )
    drift: bool = Field(
        default=False,
        description="Let each supervoxel move along the optical flow from frame to frame, "
        "so that it stays on a fast subject.",
    )


@stage("supervoxels")
def supervoxels(
    frames: Bytes, flow: Flow, shots: Bools, clip: Clip, params: SupervoxelsParams
) -> Labels:
    """Split the clip into small blocks of pixels that are close, alike and move together.

    Returns (T, h, w) labels. No supervoxel crosses a cut. With R as the frame rate, the distance is

    d² = (dx² + dy² + w_z·dz²)/(2S² + D²) + (w_L·dL² + da² + db²)/m² + w_m·(du² + dv²)/(R·S)
    """
    from c2f.stages.kernels.slic import slic

    width, height = size_of(frames[0])
    side = max((width * height / params.count) ** 0.5, 3)
    lattice = 2 * side**2 + params.depth**2
    colour = lattice / params.regularity**2
    lightness = colour * params.lightness_weight * (100 / 255) ** 2
    motion = lattice * params.motion_weight / (clip.rate * side) / STEPS_A_PIXEL**2
    weights = (params.time_weight, lightness, colour, colour, motion, motion)
    labels, used = np.empty(frames.shape[:3], np.uint16), 0
    for shot in spans(shots):
        found = slic(
            _features(frames[shot], flow[shot]),
            side,
            params.depth,
            weights,
            params.iterations,
            fragment=round(params.fragment * side**2),
            drift=params.drift / STEPS_A_PIXEL,
        )
        labels[shot] = found + used
        used += int(found.max()) + 1
    return labels


def _features(frames: Bytes, flow: Flow) -> NDArray[np.int16]:
    """(T, 5, h, w): 8-bit Lab and the stored flow. The last frame reverses its backward flow."""
    size = size_of(frames[0])
    features = np.empty((len(frames), 5, size[1], size[0]), np.int16)
    for t, frame in enumerate(frames):
        vectors = flow[t, NEXT] if t + 1 < len(frames) else -flow[t, PREVIOUS]
        lab, axes = cv2.cvtColor(frame, cv2.COLOR_RGB2Lab), cv2.split(vectors)
        for plane, values in enumerate([*cv2.split(lab), *(resized(axis, size) for axis in axes)]):
            features[t, plane] = values
    return features
