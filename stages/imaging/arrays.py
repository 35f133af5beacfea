"""Small operations on pictures and masks."""

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.types import Bools, Box, Bytes, Floats, Size


def size_of(picture: NDArray[np.generic]) -> Size:
    """Width and height."""
    return picture.shape[1], picture.shape[0]


def to_bytes(share: NDArray[np.floating]) -> Bytes:
    """Store values from 0 to 1 as 0 to 255."""
    return np.asarray(np.clip(share, 0, 1) * 255 + 0.5, np.uint8)


def from_bytes(stored: Bytes) -> Floats:
    """Read stored values of 0 to 255 as 0 to 1."""
    return stored * np.float32(1 / 255)


def logistic(logits: NDArray[np.floating]) -> Floats:
    """Turn log-odds into probabilities."""
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def logits_of(stored: Bytes, doubt: float) -> Floats:
    """The log-odds of stored probabilities, where 0 means `doubt` and 255 means 1 - `doubt`."""
    levels = np.linspace(doubt, 1 - doubt, 256, dtype=np.float32)
    return np.asarray(cv2.LUT(stored, np.log(levels / (1 - levels))), np.float32)


def around(mask: Bools | Bytes, margin: int = 0) -> Box | None:
    """The box around all that is not 0, plus `margin` pixels, or None if the mask is empty."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    rows, columns = mask.shape
    return (
        (
            slice(max(y - margin, 0), min(y + height + margin, rows)),
            slice(max(x - margin, 0), min(x + width + margin, columns)),
        )
        if width
        else None
    )


def overlap(first: Bools, second: Bools) -> float:
    """Intersection over union, which is 1 for two empty masks."""
    either = np.count_nonzero(first | second)
    return float(np.count_nonzero(first & second) / either) if either else 1.0


def pieces(mask: Bools) -> NDArray[np.int32]:
    """Number a mask's connected pieces from 1."""
    return np.asarray(cv2.connectedComponents(mask.view(np.uint8))[1], np.int32)


def touching(mask: Bools, seeds: Bools) -> Bools:
    """The connected pieces of the mask that hold at least one of the seed pixels."""
    piece = pieces(mask)
    return np.isin(piece, piece[seeds & mask])


def slopes(grey: Bytes) -> list[Floats]:
    """The gradient along x and along y, in grey levels a pixel."""
    found = (cv2.Sobel(grey, cv2.CV_32F, 1 - dy, dy, scale=1 / 8) for dy in (0, 1))
    return [np.asarray(slope, np.float32) for slope in found]


def norm(x: Floats, y: Floats) -> Floats:
    """The length of each vector (x, y)."""
    # The last bit of `cv2.magnitude` depends on where the arrays lie in memory.
    return np.asarray(np.sqrt(x * x + y * y), np.float32)


def texture(grey: Bytes) -> Floats:
    """The gradient's length in grey levels a pixel, averaged over 5x5 pixels."""
    return np.asarray(cv2.blur(norm(*slopes(grey)), (5, 5)), np.float32)


def distance_to(mask: Bools) -> Floats:
    """Each pixel's distance to the nearest pixel of the mask."""
    return np.asarray(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3), np.float32)
