"""How a video's numbers stand for colours."""

from dataclasses import dataclass

import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import NDArray

from c2f.media.arrays import Size

BT709_MATRIX, UNTAGGED_MATRIX, BT2020_MATRIX = 1, 2, 9

# Weights of red and blue in luma, by H.273 matrix code. All others are BT.601.
_LUMA_WEIGHTS = {
    BT709_MATRIX: (0.2126, 0.0722),
    4: (0.30, 0.11),
    7: (0.212, 0.087),
    BT2020_MATRIX: (0.2627, 0.0593),
    10: (0.2627, 0.0593),
}
_BT601_WEIGHTS = (0.299, 0.114)

_P3_TO_BT709 = ((1.2249, -0.2249, 0.0), (-0.0421, 1.0421, 0.0), (-0.0196, -0.0786, 1.0982))
_BT2020_TO_BT709 = (
    (1.6605, -0.5876, -0.0729),
    (-0.1246, 1.1329, -0.0083),
    (-0.0182, -0.1006, 1.1188),
)
WIDE_GAMUTS: dict[int, NDArray[np.float32]] = {
    ColorPrimaries.SMPTE432: np.array(_P3_TO_BT709, np.float32),
    ColorPrimaries.BT2020: np.array(_BT2020_TO_BT709, np.float32),
}
"""Matrices that take linear light to BT.709."""


@dataclass(frozen=True)
class Colour:
    """The H.273 codes of RGB values. The default is ordinary BT.709."""

    transfer: int = ColorTrc.BT709
    primaries: int = ColorPrimaries.BT709

    @classmethod
    def tagged(cls, transfer: int, primaries: int) -> Colour:
        """Read a stream's tags. Whatever is neither HDR nor wide in gamut counts as BT.709."""
        if transfer in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67):
            unspecified = primaries == ColorPrimaries.UNSPECIFIED
            return cls(transfer, ColorPrimaries.BT2020 if unspecified else primaries)
        return cls(primaries=primaries) if primaries in WIDE_GAMUTS else cls()

    @property
    def matrix(self) -> int:
        """The YUV matrix that goes with these primaries."""
        return BT2020_MATRIX if self.primaries == ColorPrimaries.BT2020 else BT709_MATRIX


STANDARD = Colour()


def matrix_of(tag: int, stored_size: Size) -> int:
    """A frame's YUV matrix. Players take untagged video of high definition to be BT.709."""
    width, height = stored_size
    is_high_definition = height >= 720 or width >= 1280  # Cinema's 1280x536 counts too.
    return BT709_MATRIX if tag == UNTAGGED_MATRIX and is_high_definition else tag


def rgb_to_yuv(matrix: int, bits: int, *, full_range: bool = False) -> NDArray[np.float64]:
    """The (4, 4) affine map from RGB in 0 to 1 to YUV codes of this depth."""
    red, blue = _LUMA_WEIGHTS.get(matrix, _BT601_WEIGHTS)
    luma = np.array([red, 1 - red - blue, blue])
    u = ((0, 0, 1) - luma) / (2 - 2 * blue)
    v = ((1, 0, 0) - luma) / (2 - 2 * red)
    black, luma_span, chroma_span = (0, 255, 255) if full_range else (16, 219, 224)
    codes = np.array([[*luma * luma_span, black], [*u * chroma_span, 128], [*v * chroma_span, 128]])
    return np.vstack([codes * 2 ** (bits - 8), (0, 0, 0, 1)])
