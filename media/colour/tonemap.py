"""Fit HDR and wide-gamut pictures into 8-bit BT.709, or turn any picture into linear light."""

from functools import cache

import cv2
import numpy as np
from av.video.reformatter import ColorTrc
from numpy.typing import NDArray

from c2f.media.arrays import AnyPicture, Picture
from c2f.media.colour.spaces import WIDE_GAMUTS, Colour

_REFERENCE_WHITE = 203  # nits, from ITU-R BT.2408
_HLG_PEAK = 1000  # nits
_DISPLAY_GAMMA = 2.4
_KNEE = 0.5  # Light up to this fraction of reference white passes unchanged.
_STRIP = 32  # Rows at a time, so that the floats stay in the processor's cache.
_LEVELS = np.linspace(0, 1, 2**16)


def tone_map(picture: NDArray[np.uint16], colour: Colour) -> Picture:
    """Convert (H, W, 3) RGB in `colour`. Highlights roll off and keep their hue."""
    return np.concatenate(
        [_map_strip(picture[top : top + _STRIP], colour) for top in range(0, len(picture), _STRIP)]
    )


def linear_light(picture: AnyPicture, colour: Colour) -> NDArray[np.float32]:
    """(H, W, 3) RGB in BT.709's primaries, where 1 is reference white and highlights go beyond.

    All but HDR is decoded by sRGB's curve, which is the one that viewers of linear images undo.
    """
    deep = picture.astype(np.uint16) * np.uint16(65535 // np.iinfo(picture.dtype).max)
    is_hdr = colour.transfer != ColorTrc.BT709
    light, gain = _light(deep, colour, colour.transfer if is_hdr else ColorTrc.IEC61966_2_1)
    return np.asarray(light * gain[..., None], np.float32)


def _light(
    picture: NDArray[np.uint16], colour: Colour, transfer: int
) -> tuple[cv2.typing.MatLike, NDArray[np.floating]]:
    """Linear RGB in BT.709's primaries, and the gain that each pixel is to be multiplied by."""
    light = cv2.LUT(picture, _light_table(transfer))
    gain = np.ones(picture.shape[:2], np.float32)
    if colour.transfer == ColorTrc.ARIB_STD_B67:
        gain = cv2.transform(light, np.array([[0.2627, 0.6780, 0.0593]])) ** np.float32(0.2)
        gain *= _HLG_PEAK / _REFERENCE_WHITE
    if colour.primaries in WIDE_GAMUTS:
        light = cv2.transform(light, WIDE_GAMUTS[colour.primaries])
    return light, gain


def _map_strip(strip: NDArray[np.uint16], colour: Colour) -> Picture:
    light, gain = _light(strip, colour, colour.transfer)
    if colour.transfer != ColorTrc.BT709:
        red, green, blue = cv2.split(light)
        peak = np.maximum(np.maximum(np.maximum(red, green), blue) * gain, _KNEE)
        gain *= (1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)) / peak
    levels = cv2.multiply(light, cv2.merge([gain] * 3), scale=65535, dtype=cv2.CV_16U)
    return np.asarray(cv2.LUT(levels, _display_table()), np.uint8)


@cache
def _light_table(transfer: int) -> NDArray[np.float32]:
    """Linear light for each 16-bit code: 1 is reference white, or for HLG the scene's peak."""
    if transfer == ColorTrc.SMPTE2084:
        power = _LEVELS ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        light = ratio ** (1 / 0.1593017578125) * 10_000 / _REFERENCE_WHITE
    elif transfer == ColorTrc.ARIB_STD_B67:
        bright = (np.exp((_LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(_LEVELS <= 0.5, _LEVELS**2 / 3, bright)
    elif transfer == ColorTrc.IEC61966_2_1:
        light = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
    else:
        light = _LEVELS**_DISPLAY_GAMMA
    return np.asarray(light, np.float32)


@cache
def _display_table() -> NDArray[np.uint8]:
    return np.asarray(np.rint(255 * _LEVELS ** (1 / _DISPLAY_GAMMA)), np.uint8)
