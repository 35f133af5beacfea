"""How close a mask is to the truth, by the measures of DAVIS (Perazzi et al., 2016).

J, the intersection over union, is the stages' own `overlap`.
"""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.types import Bools

BOUNDARY_TOLERANCE = 0.008
"""Two outlines match where they are within this share of the frame's diagonal."""


def wrong_pixels(mask: Bools, truth: Bools) -> int:
    return int(np.count_nonzero(mask != truth))


def boundary_f(mask: Bools, truth: Bools) -> float:
    """F: the harmonic mean of the share of each outline that lies near the other."""
    ours, theirs = _outline(mask), _outline(truth)
    if not (ours.any() and theirs.any()):
        return float(ours.any() == theirs.any())
    radius = math.ceil(BOUNDARY_TOLERANCE * math.hypot(*mask.shape))
    offsets = np.arange(-radius, radius + 1)
    disk = (offsets**2 + offsets[:, None] ** 2 <= radius**2).view(np.uint8)
    precision, recall = (
        float(cv2.dilate(other.view(np.uint8), disk)[outline].mean())
        for outline, other in ((ours, theirs), (theirs, ours))
    )
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


@dataclass(frozen=True)
class Statistics:
    """A measure over one sequence."""

    mean: float
    recall: float
    """The share of frames above one half."""
    decay: float
    """The first quarter's mean minus the last quarter's."""

    @classmethod
    def of(cls, values: NDArray[np.float64]) -> Self:
        # The benchmark's quarters share their end frames, and round halves up.
        _, second, _, fourth, _ = (np.linspace(0, len(values) - 1, 5) + 0.5).astype(int)
        decay = values[: second + 1].mean() - values[fourth:].mean()
        return cls(float(values.mean()), float((values > 0.5).mean()), float(decay))


def _outline(mask: Bools) -> Bools:
    """The pixels that differ from their neighbour to the right, below, or both."""
    square = np.ones((2, 2), np.uint8)
    edges = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, square, anchor=(0, 0))
    return edges.view(np.bool_)
