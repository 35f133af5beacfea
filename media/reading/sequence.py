"""A folder of images, or a single one, as a source of frames."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Lock

import numpy as np
from natsort import natsorted, ns

from c2f.media.arrays import AnyPicture, Picture, Size
from c2f.media.errors import MediaError
from c2f.media.limits import check_length
from c2f.media.reading.geometry import resized
from c2f.media.reading.images import FORMAT_NAMES, IMAGE_SUFFIXES, has_several_pages, read_still
from c2f.media.reading.sniffing import image_format
from c2f.media.reading.source import Source
from c2f.media.timeline import Timeline
from c2f.media.transparency import over_black

_WHITES = 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1
_BRIGHTEST_HIGHLIGHT = 16  # Floats up to here are white at 1, with highlights beyond it.


class SequenceSource(Source):
    def __init__(self, path: Path, fps: float) -> None:
        self.files = _frames_in(path) if path.is_dir() else _single(path)
        check_length(path, len(self.files))
        self.timeline = Timeline.constant(len(self.files), fps)
        height, width = read_still(self.files[0]).colours.shape[:2]
        self.size = width, height
        self._known_white: float | None = None
        self._lock = Lock()

    def seek_point_before(self, frame: int) -> int:
        return frame

    def read(self, frames: range, size: Size) -> Iterator[Picture]:
        for picture in self.read_whole(frames):
            yield resized(over_black(np.asarray(picture, np.uint8)), size)

    def read_whole(self, frames: range, *, deep: bool = False) -> Iterator[AnyPicture]:
        for frame in frames:
            still = read_still(self.files[frame])
            height, width = still.colours.shape[:2]
            if (width, height) != self.size:
                raise MediaError(
                    f"{self.files[frame]} is {width}x{height}, but {self.files[0].name} is "
                    f"{self.size[0]}x{self.size[1]}. Keep images of one size in the folder."
                )
            is_float = still.colours.dtype.kind == "f"
            yield still.picture(deep=deep, white=self._white(is_float) if still.is_deep else None)

    def close(self) -> None:
        """No file stays open between reads."""

    def _white(self, is_float: bool) -> float:
        with self._lock:
            if self._known_white is None:
                self._known_white = _white_of(self.files, is_float)
            return self._known_white


def _white_of(files: tuple[Path, ...], is_float: bool) -> float:
    """The value that stands for white. Cameras put 10, 12 or 14 bits into files of 16.

    It is one value for all frames, so it takes them all to tell that none is brighter.
    """
    peak, divisor = 0.0, 0
    for file in files:
        with suppress(MediaError):  # It is reported if its frame is read.
            if not (still := read_still(file)).is_deep:
                continue
            peak = max(peak, float(still.colours.max(where=np.isfinite(still.colours), initial=0)))
            if is_float and peak <= _BRIGHTEST_HIGHLIGHT and still.colours.any():
                return 1
            if not is_float and divisor != 1:
                divisor = int(np.gcd.reduce(still.colours, axis=None, initial=divisor))
        if peak > _WHITES[-2]:
            break
    if divisor and (divisor % 257 == 0 or divisor % 16 == 0):  # Already stretched, and only dark.
        return _WHITES[-1]
    return next((white for white in _WHITES if peak <= white), peak)


def list_frames(folder: Path) -> tuple[Path, ...]:
    """A folder's images in natural order, without hidden ones.

    A file that is named like an image always counts, so that a broken frame is not skipped. Any
    other counts by its content, unless it is a second copy such as 1.heic or 1.jpg.bak by 1.jpg.
    """
    files = [each for each in sorted(folder.iterdir()) if not each.name.startswith(".")]
    named = {each: each.stem for each in files if each.suffix.lower() in IMAGE_SUFFIXES}
    taken = {*named.values(), *(each.name for each in named)}
    others = {
        each: each.stem if each.suffix[1:].isalpha() else each.name
        for each in files
        if each not in named and each.stem not in taken and each.is_file() and image_format(each)
    }
    names = {each: name for each, name in (named | others).items() if not each.is_dir()}
    return tuple(natsorted(names, key=names.__getitem__, alg=ns.IGNORECASE))


def _frames_in(folder: Path) -> tuple[Path, ...]:
    if frames := list_frames(folder):
        return frames
    raise MediaError(
        f"{folder} holds no {FORMAT_NAMES} images. "
        "Give a video file, or the folder that holds the frames themselves."
    )


def _single(image: Path) -> tuple[Path, ...]:
    if has_several_pages(image):
        raise MediaError(f"{image} has several pages. Save them as a folder of images first.")
    return (image,)
