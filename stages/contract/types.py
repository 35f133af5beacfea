"""Names for the arrays that stages pass around."""

import numpy as np
from numpy.typing import NDArray

type Size = tuple[int, int]
"""Width and height."""

type Box = tuple[slice, slice]
"""Rows and columns."""

type Bytes = NDArray[np.uint8]
type Bools = NDArray[np.bool_]
type Floats = NDArray[np.float32]
type Indices = NDArray[np.intp]
type Labels = NDArray[np.uint16]
type Flow = NDArray[np.int16]
