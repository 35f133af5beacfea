"""Read still images, and a folder of them as a source of frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted, ns
from numpy.typing import NDArray
from PIL import Image, ImageOps

from c2f.media.arrays import Picture, Size
from c2f.media.errors import MediaError
from c2f.media.limits import MAX_PIXELS, check_length, check_size
from c2f.media.reading.source import Source
from c2f.media.timeline import Timeline

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"}
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")


def read_image(path: Path) -> Picture:
    """Upright (H, W, 3) RGB. The content decides the format, not the name."""
    with open_image(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey.
            grey = cv2.convertScaleAbs(np.asarray(image, np.uint16), alpha=1 / 257)
            return np.asarray(cv2.merge([grey] * 3), np.uint8)
        return np.array(image if image.mode == "RGB" else image.convert("RGBA").convert("RGB"))


class FolderSource(Source):
    """The images of a folder in natural order. Hidden files and other files are ignored."""

    def __init__(self, folder: Path, fps: float) -> None:
        images = [
            path
            for path in sorted(folder.iterdir())
            if path.suffix.lower() in IMAGE_SUFFIXES
            and not path.name.startswith(".")
            and not path.is_dir()
        ]
        if not images:
            raise MediaError(
                f"{folder} holds no JPEG, PNG, BMP, TIFF or WebP images. "
                "Give a video file, or the folder that holds the frames themselves."
            )
        check_length(folder, len(images))
        self.files = tuple(natsorted(images, key=lambda path: path.stem, alg=ns.IGNORECASE))
        self.timeline = Timeline.constant(len(images), fps)
        self.size = _displayed_size(self.files[0])

    def seek_point_before(self, frame: int) -> int:
        return frame

    def read(self, frames: range, size: Size) -> Iterator[Picture]:
        for frame in frames:
            picture = read_image(self.files[frame])
            height, width, _ = picture.shape
            if (width, height) != self.size:
                raise MediaError(
                    f"{self.files[frame]} is {width}x{height}, but {self.files[0].name} is "
                    f"{self.size[0]}x{self.size[1]}. Keep images of one size in the folder."
                )
            yield np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)

    def read_deep(self, frames: range) -> Iterator[NDArray[np.uint16]]:
        return (picture.astype(np.uint16) * 257 for picture in self.read(frames, self.size))

    def close(self) -> None:
        """No file stays open between reads."""


def _displayed_size(path: Path) -> Size:
    height, width, _ = read_image(path).shape
    return width, height


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            check_size(path, image.size)
            yield image
    except Image.DecompressionBombError as error:
        raise MediaError(
            f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down first."
        ) from error
    except (OSError, SyntaxError) as error:
        raise MediaError(
            f"{path} is not a whole JPEG, PNG, BMP, TIFF or WebP image. Replace or remove it."
        ) from error
