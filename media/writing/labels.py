"""Indexed PNGs of objects' ids, in the colours of DAVIS."""

import struct
import zlib

import cv2
import numpy as np
from numpy.typing import NDArray

_BITS = np.arange(256)[:, None, None] >> np.arange(24).reshape(8, 3).T & 1
PALETTE = np.packbits(_BITS, axis=2).reshape(256, 3)
"""Each id's colour: its bits are dealt out to red, green and blue, from the highest bit down."""
_SIGNATURE, _HEADER_END, _INDEXED = 8, 33, 3


def encode_labels(ids: NDArray[np.uint8]) -> bytes:
    """An (H, W) map of ids as an indexed PNG.

    OpenCV encodes it several times faster than Pillow, but only in grey. An indexed PNG holds its
    pixels in the same way, so it takes only another header and a palette.
    """
    grey = cv2.imencode(".png", ids)[1].tobytes()
    header = struct.pack(">IIBBBBB", *ids.shape[::-1], 8, _INDEXED, 0, 0, 0)
    chunks = _chunk(b"IHDR", header), _chunk(b"PLTE", PALETTE.tobytes())
    return b"".join([grey[:_SIGNATURE], *chunks, grey[_HEADER_END:]])


def _chunk(kind: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)
