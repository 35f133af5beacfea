"""Compare a frame with other frames' views of the same background."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Bytes = NDArray[np.uint8]
type Floats = NDArray[np.float32]

LOGARITHMS = np.log1p(np.arange(4 * 3 * 255 + 1, dtype=np.float32) / 12)


@njit(cache=True, nogil=True, fastmath=True)
def _add_view(
    frame: Bytes, view: Bytes, low: Bytes, high: Bytes, logs: Floats, sums: Floats
) -> None:
    for p in range(len(frame)):
        total = 0
        for c in range(3):
            value = np.int32(frame[p, c])
            outside = max(np.int32(low[p, c]) - value, value - np.int32(high[p, c]), 0)
            total += abs(value - np.int32(view[p, c])) + 3 * outside
        seen = np.float32(view[p, 3]) / np.float32(255)
        weight = seen * seen + np.float32(0.01)
        sums[0, p] += weight * logs[np.uint32(total)]
        sums[1, p] += weight
        sums[2, p] = max(sums[2, p], seen)


def add_view(frame: Bytes, view: Bytes, low: Bytes, high: Bytes, sums: Floats) -> None:
    """Add a view's log-difference from the (H, W, 3) frame to the (3, H, W) sums.

    view: (H, W, 4), whose last channel says how surely it shows the background. A difference
    counts four times where it lies outside `low` to `high`, the view's range around the pixel.
    sums: the weighted log-differences, the weights, and the best view's sureness.
    """
    flat = (each.reshape(-1, each.shape[2]) for each in (frame, view, low, high))
    _add_view(*flat, LOGARITHMS, sums.reshape(3, -1))
