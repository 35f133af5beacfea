"""What goes behind the subject."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor

from c2f.media.arrays import Picture, Plane, Size
from c2f.media.errors import MediaError
from c2f.media.reading.images import read_image
from c2f.media.reading.sniffing import is_still
from c2f.media.video import Video, open_video
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.matting import local_colours

type Background = str | PathLike[str]
"""`blur`, `original`, a colour, or the path of an image, a video or a folder of frames."""

type Backdrop = Callable[[Picture, Plane], Picture]
"""Makes one frame's background from the source's picture and the subject's alpha."""

_BLURRED_SIDE, _BLUR = 90, 2.0  # The shorter side while blurring, and the deviation there.


def background_path(background: Background) -> Path | None:
    """The file or folder that is meant, if any. Words and colours come before files."""
    if isinstance(background, str) and (background in _OF_THE_SOURCE or _colour(background)):
        return None
    if not Path(background).exists():
        raise MediaError(
            f"--background {background} is neither a file nor a colour. Give an image, a video, "
            "blur, original, or a colour such as white, '#00b140' or 0,177,64."
        )
    return Path(background)


@contextmanager
def open_background(background: Background, size: Size) -> Iterator[Callable[[float], Backdrop]]:
    """Yield a function from the output's time in seconds to the backdrop. Call it in order."""
    path = background_path(background)
    if path is None and background in _OF_THE_SOURCE:
        yield lambda seconds: _OF_THE_SOURCE[str(background)]
    elif path is None:
        flat = np.full((*size[::-1], 3), _colour(str(background)), np.uint8)
        yield lambda seconds: _fixed(flat)
    elif path.is_file() and os.access(path, os.R_OK) and is_still(path):
        image = _cover(read_image(path), size)
        yield lambda seconds: _fixed(image)
    else:
        with open_video(path) as video:
            yield _looped(video, size)


def _colour(text: str) -> tuple[int, ...] | None:
    """CSS colours, also without the `#` or `rgb()` that a shell would trip over."""
    for spelling in text, f"rgb({text})", f"#{text}" * bool(re.fullmatch(r"\w{6}", text)):
        with suppress(ValueError):
            if len(colour := ImageColor.getrgb(spelling)) == 3 and max(colour) < 256:
                return colour
    return None


def _fixed(background: Picture) -> Backdrop:
    return lambda picture, alpha: background


def _looped(video: Video, size: Size) -> Callable[[float], Backdrop]:
    timeline = video.source.timeline
    scale = min(1, max(size[0] / video.size[0], size[1] / video.size[1]))
    read_size = max(1, round(video.size[0] * scale)), max(1, round(video.size[1] * scale))

    @lru_cache(maxsize=1)
    def read(frame: int) -> Picture:
        return _cover(next(video.read(range(frame, frame + 1), read_size)), size)

    def at(seconds: float) -> Backdrop:
        frame = timeline.shown_at(np.array([seconds % timeline.duration]))[0]
        return _fixed(read(int(frame) % len(timeline)))

    return at


def _cover(picture: Picture, size: Size) -> Picture:
    """Fill `size` without stretching, by cropping equally from two sides."""
    width, height = size_of(picture)
    scale = max(size[0] / width, size[1] / height)
    left, top = int((width - size[0] / scale) / 2), int((height - size[1] / scale) / 2)
    middle = picture[top : height - top, left : width - left]
    method = cv2.INTER_AREA if scale <= 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(middle, size, interpolation=method), np.uint8)


def _blurred(picture: Picture, alpha: Plane) -> Picture:
    """The subject is left out first, or it would glow around itself."""
    width, height = (max(1, side * _BLURRED_SIDE // min(alpha.shape)) for side in size_of(alpha))
    small, covered = (
        cv2.pyrDown(cv2.resize(each, (2 * width, 2 * height))) for each in (picture, alpha)
    )
    weight = (covered < 4).astype(np.float32)[..., None]
    sums = cv2.GaussianBlur(np.dstack([weight, small * weight]), (0, 0), _BLUR)
    colours = cv2.convertScaleAbs(local_colours(np.asarray(sums, np.float32)))
    return np.asarray(cv2.resize(colours, size_of(picture)), np.uint8)


_OF_THE_SOURCE: dict[object, Backdrop] = {
    "blur": _blurred,
    "original": lambda picture, alpha: picture,
}
