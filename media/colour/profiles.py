"""Bring images that carry an ICC profile to sRGB."""

from functools import lru_cache
from io import BytesIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

_LEVELS = np.arange(0, 256, 17, dtype=np.uint8)
_SAMPLE_COLOURS = np.stack(np.meshgrid(_LEVELS, _LEVELS, _LEVELS), -1).reshape(1, -1, 3)


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """RGB from 8-bit grey, RGB or CMYK. As in viewers, a profile that does not fit is ignored."""
    if profile and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def deep_to_srgb(colours: NDArray[np.uint16], profile: bytes | None) -> NDArray[np.uint16]:
    """The same for 16-bit grey or RGB. Pillow converts the upper 8 bits, and the rest is kept."""
    coarse = cv2.convertScaleAbs(colours, alpha=1 / 257)
    change = np.asarray(to_srgb(Image.fromarray(coarse), profile), np.int32) - np.atleast_3d(coarse)
    return np.asarray(np.clip(np.atleast_3d(colours) + 257 * change, 0, 65535), np.uint16)


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if there is nothing to do: most profiles are a maker's own copy of sRGB."""
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # So that threads can share it.
        )
    except OSError, ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        converted = np.asarray(transform.apply(Image.fromarray(_SAMPLE_COLOURS)), int)
        if np.abs(converted - _SAMPLE_COLOURS).max() <= 1:
            return None
    return transform
