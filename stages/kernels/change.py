"""Compare a frame with other frames' views of the same background."""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

type Bytes = NDArray[np.uint8]
type Floats = NDArray[np.float32]

LOGARITHMS = np.log1p(np.arange(4 * 3 * 255 + 1, dtype=np.float32) / 12)
WEIGHTS = np.linspace(0, 1, 256, dtype=np.float32) ** 2 + np.float32(0.01)


def add_view(frame: Bytes, view: Bytes, sums: Floats) -> None:
    """Add a view's weighted log-difference from an (H, W, 3) frame, and its weight, to `sums`.

    view: (H, W, 4), whose last channel says how surely it shows the background. The part of a
    difference that lies outside the view's 3x3 range of colours counts four times, since a small
    error in aligning the view cannot explain it.
    sums: (2, H, W).
    """
    square = np.ones((3, 3), np.uint8)
    pictures = frame, view, cv2.erode(view, square), cv2.dilate(view, square)
    frame, view, low, high = (
        np.asarray(each, np.uint8).reshape(-1, each.shape[2]) for each in pictures
    )
    _add_view(frame, view, low, high, sums.reshape(2, -1))


@njit(cache=True, nogil=True, fastmath=True)
def _add_view(frame: Bytes, view: Bytes, low: Bytes, high: Bytes, sums: Floats) -> None:
    for p in range(len(frame)):
        total = 0
        for c in range(3):
            value = frame[p, c] + 0  # Signed, so that differences do not wrap around.
            outside = max(low[p, c] - value, value - high[p, c], 0)
            total += abs(value - view[p, c]) + 3 * outside
        sums[0, p] += WEIGHTS[view[p, 3]] * LOGARITHMS[np.uint32(total)]
        sums[1, p] += WEIGHTS[view[p, 3]]
