"""Minimum barrier distance (Strand et al. 2013), by sweeps along the columns and rows."""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

type Floats = NDArray[np.float32]

TURNS = 4


def barrier_distance(plane: NDArray[np.uint8] | Floats, handicap: Floats | None = None) -> Floats:
    """For each pixel of an (H, W) plane, the least range of values on a path from the border.

    A path starts with the range that `handicap` gives its border pixel. The sweeps find the
    best of the paths that turn a few times, so the result is an upper bound.
    """
    values = np.ascontiguousarray(plane, np.float32)
    half = np.float32(0) if handicap is None else handicap / 2
    low, high = values - half, values + half
    high[1:-1, 1:-1] = 1e30
    oriented = values, np.asarray(cv2.transpose(values), np.float32)
    for turn in range(TURNS):
        _sweep(oriented[turn % 2], low, high)
        low, high = (np.asarray(cv2.transpose(each), np.float32) for each in (low, high))
    return high - low


@njit(cache=True, nogil=True, fastmath=True)
def _sweep(values: Floats, low: Floats, high: Floats) -> None:
    """Extend the best paths down the rows, then up. A row reads only the last, so it vectorises."""
    height, width = values.shape
    for count in range(1, 2 * height - 1):
        y = count if count < height else 2 * height - 2 - count
        source = y - 1 if count < height else y + 1
        row, lows, highs, lows_before, highs_before = (
            values[y],
            low[y],
            high[y],
            low[source],
            high[source],
        )
        for x in range(width):
            down, up = min(lows_before[x], row[x]), max(highs_before[x], row[x])
            is_better = up - down < highs[x] - lows[x]
            lows[x], highs[x] = down if is_better else lows[x], up if is_better else highs[x]
