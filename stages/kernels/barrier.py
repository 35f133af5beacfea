"""Minimum barrier distance, by raster scans (Zhang et al. 2015)."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Floats = NDArray[np.float32]

PASSES = 3
LANES = 8


def barrier_distance(planes: list[Floats], handicaps: list[Floats]) -> Floats:
    """For each plane and pixel, the least range of values on a path from the frame's border.

    planes, handicaps: up to LANES of (H, W). A path starts with the range that the handicap
    gives its border pixel. Returns (H, W, planes). Raster scans give an upper bound.
    """
    height, width = planes[0].shape
    values = np.zeros((height, width, LANES), np.float32)
    low, high = np.full_like(values, -1e30), np.full_like(values, 1e30)
    for lane, (plane, handicap) in enumerate(zip(planes, handicaps, strict=True)):
        values[..., lane] = plane
        for edge in np.s_[:: max(height - 1, 1), :], np.s_[:, :: max(width - 1, 1)]:
            low[*edge, lane] = plane[edge] - handicap[edge] / 2
            high[*edge, lane] = plane[edge] + handicap[edge] / 2
    _scan(values.ravel(), low.ravel(), high.ravel(), width)
    return np.subtract(high, low, out=high)[..., : len(planes)]


@njit(cache=True, nogil=True, fastmath=True)
def _scan(values: Floats, low: Floats, high: Floats, width: int) -> None:
    """The planes are interleaved, so that they make up one vector."""
    height = values.size // LANES // width
    for turn in range(PASSES):
        step = -1 if turn % 2 else 1
        for row in range(height):
            y = row if step > 0 else height - 1 - row
            for column in range(width):
                here = (y * width + (column if step > 0 else width - 1 - column)) * LANES
                beside = here - step * LANES if column else here
                above = here - step * LANES * width if row else here
                for lane in range(LANES):
                    at = np.uint32(here + lane)
                    least, most = low[at], high[at]
                    for source in (np.uint32(beside + lane), np.uint32(above + lane)):
                        down, up = min(low[source], values[at]), max(high[source], values[at])
                        is_better = up - down < most - least
                        least, most = down if is_better else least, up if is_better else most
                    low[at], high[at] = least, most
