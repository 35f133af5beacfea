"""Read stored optical flow, and move pictures along it."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.types import Bytes, Floats, Flow, Size
from c2f.stages.imaging.arrays import size_of

NEXT, PREVIOUS = 0, 1
"""The two directions of a frame's flow: to the next frame, and to the previous one."""
STEPS_A_PIXEL = 32
"""Flow is stored as whole numbers, of which this many make one pixel of the working size."""


def halved(size: Size) -> Size:
    return size[0] // 2, size[1] // 2


def resized(picture: NDArray[Any], size: Size) -> NDArray[Any]:
    """The picture at `size`: averaged when it shrinks, and interpolated when it grows."""
    if size_of(picture) == size:
        return picture
    how = cv2.INTER_AREA if size[0] < picture.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(picture, size, interpolation=how)


def grey_at(frame: Bytes, size: Size) -> Bytes:
    """An RGB frame in grey, at `size`."""
    return resized(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), size)


def field(stored: Flow, size: Size, scale: float = 1) -> Floats:
    """One frame's flow in one direction, on a grid of `size`, in working pixels times `scale`."""
    return resized(stored * np.float32(scale / STEPS_A_PIXEL), size)


def camera_field(coefficients: Floats, size: Size, scale: float = 1) -> Floats:
    """The flow that the camera's motion alone would cause, in the same form as `field`."""
    return quadratic_terms(size) @ (coefficients * np.float32(scale))


@lru_cache(maxsize=8)
def positions(size: Size) -> Floats:
    """(x, y) of each pixel."""
    grid = np.stack(np.meshgrid(*map(np.arange, size)), axis=-1).astype(np.float32)
    grid.flags.writeable = False
    return grid


@lru_cache(maxsize=8)
def quadratic_terms(size: Size) -> Floats:
    """(h, w, 6): 1, x, y, x², xy and y², where x and y run from -1 to 1 across the frame."""
    x, y = np.moveaxis((2 * positions(size) + 1) / size - 1, -1, 0)
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1).astype(np.float32)
    terms.flags.writeable = False
    return terms


def fetched(other: NDArray[Any], towards: Floats) -> NDArray[Any]:
    """Warp another frame's picture onto this frame, given this frame's flow `towards` it."""
    return sampled(other, towards, cv2.WARP_RELATIVE_MAP)


def carried(ids: Bytes, towards: Floats) -> Bytes:
    """Like `fetched`, for values that must not be mixed. What comes from outside the frame is 0."""
    return np.asarray(cv2.remap(ids, towards, None, cv2.INTER_NEAREST | cv2.WARP_RELATIVE_MAP))


def sampled(picture: NDArray[Any], places: Floats, flags: int = 0) -> NDArray[Any]:
    """A picture's values at (x, y) `places`. A place outside it gets the nearest edge's value."""
    how, edges = cv2.INTER_LINEAR | flags, cv2.BORDER_REPLICATE
    return cv2.remap(picture, places, None, how, borderMode=edges)


def agreement(first: Bytes, second: Bytes) -> Floats:
    """1 where two RGB pictures are equal, and 1/e where they differ by 15 grey levels."""
    difference = cv2.cvtColor(cv2.absdiff(first, second), cv2.COLOR_RGB2GRAY)
    return np.asarray(np.exp(difference / np.float32(-15)), np.float32)


def length(vectors: Floats) -> Floats:
    """The length of each (x, y) along the last axis."""
    return np.abs(np.ascontiguousarray(vectors).view(np.complex64)[..., 0])
