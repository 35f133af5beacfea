"""Joint bilateral upsampling (Kopf et al. 2007) of a mask, along its outline."""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

type Bytes = NDArray[np.uint8]

RADIUS = 2


def upsample(mask: Bytes, small: Bytes, full: Bytes, spread: float, tolerance: float) -> Bytes:
    """Bring a mask of the picture `small` to the size of `full`. All pictures are RGB.

    Each pixel near the outline follows the small pixels around it that are most like it.
    spread: how far they count, in small pixels. tolerance: how unlike they may be, in levels.
    """
    nearest = cv2.resize(mask, full.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    outline = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    large = np.asarray(nearest, np.uint8)
    padded = np.pad(
        np.asarray(cv2.merge([small, mask]), np.uint8),
        [(RADIUS, RADIUS), (RADIUS, RADIUS), (0, 0)],
        "edge",
    )
    _vote(np.flatnonzero(outline), padded, np.ascontiguousarray(full), spread, tolerance, large)
    return large


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _vote(
    outline: NDArray[np.intp],
    small: Bytes,
    full: Bytes,
    spread: float,
    tolerance: float,
    large: Bytes,
) -> None:
    rows, columns, side = small.shape[0] - 2 * RADIUS, small.shape[1] - 2 * RADIUS, 2 * RADIUS + 1
    down, across = large.shape[0] / rows, large.shape[1] / columns
    near = np.zeros((6, 32), np.float32)  # R, G, B, the vote, x and y, padded to whole vectors.
    floor, falloff = np.float32(3 * tolerance**2), np.float32(1 / (4 * spread**2))
    for pixel in outline:
        row, column = divmod(pixel, columns)
        for k in range(side * side):
            dy, dx = divmod(k, side)
            for c in range(3):
                near[c, k] = small[row + dy, column + dx, c]
            near[3, k] = 1 if small[row + dy, column + dx, 3] else -1
            near[4, k], near[5, k] = dx - RADIUS, dy - RADIUS
        for y in range(int(row * down + 0.5), int((row + 1) * down + 0.5)):
            for x in range(int(column * across + 0.5), int((column + 1) * across + 0.5)):
                u = np.float32((x + 0.5) / across - 0.5 - column)
                v = np.float32((y + 0.5) / down - 0.5 - row)
                r, g, b = (
                    np.float32(full[y, x, 0]),
                    np.float32(full[y, x, 1]),
                    np.float32(full[y, x, 2]),
                )
                total = np.float32(0)
                for k in range(32):
                    unlike = (
                        floor
                        + (near[0, k] - r) ** 2
                        + (near[1, k] - g) ** 2
                        + (near[2, k] - b) ** 2
                    )
                    far = np.float32(1) + falloff * ((near[4, k] - u) ** 2 + (near[5, k] - v) ** 2)
                    total += near[3, k] / (unlike * far) ** 2
                large[y, x] = 255 if total > 0 else 0
