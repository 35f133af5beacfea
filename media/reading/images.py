"""Read a still image: upright, in sRGB, with its alpha and its depth."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from struct import error as StructError
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, TiffImagePlugin

from c2f.media.arrays import AnyPicture, Picture
from c2f.media.colour.profiles import deep_to_srgb, to_srgb
from c2f.media.errors import MediaError
from c2f.media.limits import MAX_PIXELS, check_size
from c2f.media.reading.geometry import Turn
from c2f.media.reading.sniffing import image_format
from c2f.media.transparency import over_black, with_alpha

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".jpe", ".png", ".bmp", ".tif", ".tiff", ".webp"}
FORMAT_NAMES = "JPEG, PNG, BMP, TIFF, WebP, HEIC or AVIF"

_TAG = ExifTags.Base
_EXIF_TURNS = {
    2: Turn(left_to_right=True),
    3: Turn(left_to_right=True, top_to_bottom=True),
    4: Turn(top_to_bottom=True),
    5: Turn(transposed=True),
    6: Turn(transposed=True, left_to_right=True),
    7: Turn(transposed=True, left_to_right=True, top_to_bottom=True),
    8: Turn(transposed=True, top_to_bottom=True),
}
_DEEP_PNGS = [16, 2], [16, 4], [16, 6]  # Bits, then RGB, grey with alpha, or RGBA.
_TIFF_RGB, _TIFF_PREMULTIPLIED = 2, (1,)


@dataclass(frozen=True)
class Still:
    """An image as it is stored, but upright."""

    colours: NDArray[Any]
    """(H, W, 3) sRGB of 8 bits; or deeper (H, W) grey or (H, W, 3) RGB, still in `profile`."""
    alpha: NDArray[Any] | None = None
    profile: bytes | None = None

    @property
    def is_deep(self) -> bool:
        return self.colours.dtype != np.uint8

    def picture(self, *, deep: bool = False, white: float | None = None) -> AnyPicture:
        """RGB or RGBA of 8 or 16 bits. `white` is the stored value that stands for white."""
        colours = self.colours
        if self.is_deep:
            colours = deep_to_srgb(_scaled(colours, np.uint16, white), self.profile)
        dtype = np.uint16 if deep else np.uint8
        colours = _scaled(colours, dtype)
        return colours if self.alpha is None else with_alpha(colours, _scaled(self.alpha, dtype))


def read_image(path: Path) -> Picture:
    """Upright (H, W, 3) sRGB in front of black. The content decides the format, not the name."""
    return over_black(np.asarray(read_still(path).picture(), np.uint8))


def read_still(path: Path) -> Still:
    with _naming_the_cause(path):
        if still := _deep_colour(path):
            return still
    with open_image(path) as image:
        turn, profile = turn_of(image), image.info.get("icc_profile")
        if image.mode.startswith(("I", "F")):
            grey = np.asarray(image)
            return Still(turn.upright(grey.astype(grey.dtype.newbyteorder("="))), None, profile)
        alpha, plain = None, "L" if image.mode in ("L", "LA") else "RGB"
        if image.has_transparency_data:
            image = image.convert("RGBA")
            alpha = turn.upright(np.asarray(image.getchannel("A")))
        if image.mode not in (plain, "CMYK"):
            image = image.convert(plain)
        return Still(turn.upright(np.array(to_srgb(image, profile))), alpha)


def _deep_colour(path: Path) -> Still | None:
    """Read a colour image of over 8 bits with OpenCV, since Pillow would keep only 8."""
    kind, is_premultiplied = image_format(path), False
    if kind == "PNG" and np.fromfile(path, np.uint8, 2, offset=24).tolist() in _DEEP_PNGS:
        with open_image(path) as image:
            turn, profile = turn_of(image), image.info.get("icc_profile")
    elif kind == "TIFF":
        with _tiff_tags(path) as tags:
            is_rgb = tags.get(_TAG.PhotometricInterpretation) == _TIFF_RGB
            if not is_rgb or max(tags.get(_TAG.BitsPerSample, [1])) <= 8:
                return None
            check_size(path, (tags.get(_TAG.ImageWidth, 0), tags.get(_TAG.ImageLength, 0)))
            turn, profile = Turn(), tags.get(_TAG.InterColorProfile)  # OpenCV turns a TIFF itself.
            is_premultiplied = tags.get(_TAG.ExtraSamples) == _TIFF_PREMULTIPLIED
    else:
        return None
    stored = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if stored is None:
        raise OSError
    stored = turn.upright(stored)
    colours, alpha = stored[..., 2::-1], stored[..., 3] if stored.shape[2] == 4 else None
    if alpha is not None and is_premultiplied:
        share = _scaled(alpha, np.uint16).clip(1)[..., None] / np.float32(65535)
        colours = (colours / share).clip(max=_white_of_type(colours)).astype(colours.dtype)
    return Still(colours, alpha, profile)


def has_several_pages(path: Path) -> bool:
    with _naming_the_cause(path):
        if image_format(path) != "TIFF":
            return False
        with _tiff_tags(path) as tags:
            return bool(tags.next)


@contextmanager
def _tiff_tags(path: Path) -> Iterator[TiffImagePlugin.ImageFileDirectory_v2]:
    """The first page's tags, which Pillow can read even where it cannot read the pixels."""
    with path.open("rb") as file:
        head = file.read(16)
        tags = TiffImagePlugin.ImageFileDirectory_v2(head if b"+" in head[:4] else head[:8])
        file.seek(tags.next)
        tags.load(file)
        yield tags


def _scaled(values: NDArray[Any], dtype: type[Any], white: float | None = None) -> NDArray[Any]:
    """Stretch 0 to `white` over an integer type."""
    white = white or _white_of_type(values)
    top = np.iinfo(dtype).max
    if values.dtype == dtype and white == top:
        return values
    return np.asarray(np.nan_to_num(values * np.float32(top / white) + 0.5).clip(0, top), dtype)


def _white_of_type(values: NDArray[Any]) -> int:
    return 1 if values.dtype.kind == "f" else 255 if values.itemsize == 1 else 65535


def turn_of(image: Image.Image) -> Turn:
    """What the EXIF tag still asks for once the image is loaded. No other tag matters."""
    image.load()
    with suppress(SyntaxError, StructError, ValueError):
        return _EXIF_TURNS.get(image.getexif().get(_TAG.Orientation, 1), Turn())
    return Turn()


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    with _naming_the_cause(path):
        kind = image_format(path)
        if kind == "HEIF":
            from pi_heif import register_heif_opener  # type: ignore[import-untyped]

            register_heif_opener()
        with Image.open(path, formats=[kind] if kind else []) as image:
            check_size(path, image.size)
            yield image


@contextmanager
def _naming_the_cause(path: Path) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise MediaError(
            f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down first."
        ) from error
    except MediaError:
        raise
    except (OSError, SyntaxError, EOFError, ValueError, StructError) as error:
        raise MediaError(
            f"{path} is not a whole {FORMAT_NAMES} image. Replace or remove it."
        ) from error
