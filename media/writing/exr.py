"""OpenEXR images with named channels."""

from collections.abc import Mapping
from io import BytesIO

import numpy as np
from numpy.typing import NDArray


def encode_exr(channels: Mapping[str, NDArray[np.floating]]) -> bytes:
    """One file of half floats, compressed without loss, from (H, W) planes. Thread-safe."""
    import OpenEXR

    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    halves = {name: np.ascontiguousarray(plane, np.float16) for name, plane in channels.items()}
    OpenEXR.File(header, halves).write(content := BytesIO())
    return content.getvalue()
