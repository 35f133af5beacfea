"""Read stored optical flow, and move pictures along it."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.arrays import Floats, Flow, Size, size_of

NEXT, PREVIOUS = 0, 1
STEPS_A_PIXEL = 32


def resized[T: np.generic](picture: NDArray[T], size: Size) -> NDArray[T]:
    """Averaged when it shrinks, interpolated when it grows."""
    if size_of(picture) == size:
        return picture
    how = cv2.INTER_AREA if size[0] < picture.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(picture, size, interpolation=how)  # type: ignore[call-overload,no-any-return]


def field(stored: Flow, size: Size, scale: float = 1) -> Floats:
    """One frame's flow one way, on a grid of `size`, in working pixels times `scale`."""
    return resized(stored * np.float32(scale / STEPS_A_PIXEL), size)


@lru_cache(maxsize=8)
def positions(size: Size) -> Floats:
    """(x, y) of each pixel."""
    grid = np.stack(np.meshgrid(*map(np.arange, size)), axis=-1).astype(np.float32)
    grid.flags.writeable = False
    return grid


def fetched[T: np.generic](other: NDArray[T], towards: Floats) -> NDArray[T]:
    """Another frame's picture as seen from the frame whose flow `towards` it is given."""
    places = towards + positions(size_of(towards))
    return cv2.remap(other, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload,no-any-return]


def length(vectors: Floats) -> Floats:
    return np.abs(np.ascontiguousarray(vectors).view(np.complex64)[..., 0])
