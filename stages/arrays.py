"""Names for the arrays that stages pass around."""

import numpy as np
from numpy.typing import NDArray

type Size = tuple[int, int]
"""Width and height."""

type Bytes = NDArray[np.uint8]
type Bools = NDArray[np.bool_]
type Floats = NDArray[np.float32]
type Indices = NDArray[np.intp]
type Labels = NDArray[np.uint16]
type Flow = NDArray[np.int16]


def size_of(picture: NDArray[np.generic]) -> Size:
    return picture.shape[1], picture.shape[0]


def to_bytes(share: NDArray[np.floating]) -> Bytes:
    """Store values from 0 to 1 as 0 to 255."""
    return (np.clip(share, 0, 1) * 255 + 0.5).astype(np.uint8)


def from_bytes(stored: Bytes) -> Floats:
    return stored * np.float32(1 / 255)
