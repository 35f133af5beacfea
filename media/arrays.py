"""Names for the arrays that hold pictures."""

import numpy as np
from numpy.typing import NDArray

type Size = tuple[int, int]
"""Width, then height."""

type Picture = NDArray[np.uint8]
"""(H, W, 3) RGB or (H, W, 4) RGBA."""

type Plane = NDArray[np.uint8]
"""(H, W)."""

type AnyPicture = NDArray[np.uint8] | NDArray[np.uint16]
"""A picture whose values span its type: 65535 is white at 16 bits."""
