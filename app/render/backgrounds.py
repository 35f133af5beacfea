"""What goes behind the subject."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor

from c2f.media.arrays import Picture, Plane, Size
from c2f.media.errors import MediaError
from c2f.media.reading.images import read_image
from c2f.media.reading.sniffing import is_still
from c2f.media.video import open_video
from c2f.render.inserts import cover, looped
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.matting import local_colours

type Background = str | PathLike[str]
"""`blur`, `original`, a colour, or the path of an image, a video or a folder of frames."""

type Backdrop = Callable[[Picture, Plane], Picture]
"""Makes one frame's background from the source's picture and the subject's alpha."""

_OF_THE_SOURCE = "blur", "original"
_BLURS_A_SIDE = 45  # The frame's shorter side is this many deviations of the usual blur.
_SMALL_BLUR = 2.0  # A picture is shrunk until its blur has this deviation, which is far quicker.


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
def open_background(
    background: Background, size: Size, blur: float | None = None
) -> Iterator[Callable[[float], Backdrop]]:
    """Yield a function from the output's time in seconds to the backdrop. Call it in order.

    `blur` is a Gaussian's deviation in pixels. Without it, only the background `blur` is blurred.
    """
    path = background_path(background)
    if path is None and background in _OF_THE_SOURCE:
        if blur is None and background == "blur":
            blur = min(size) / _BLURS_A_SIDE
        backdrop = partial(_blurred, deviation=blur) if blur else original
        yield lambda seconds: backdrop
    elif path is None:
        flat = np.full((*size[::-1], 3), _colour(str(background)), np.uint8)
        yield lambda seconds: _fixed(flat)
    elif path.is_file() and os.access(path, os.R_OK) and is_still(path):
        image = _fitted(read_image(path), size, blur)
        yield lambda seconds: image
    else:
        with open_video(path) as video:
            scale = min(1, max(size[0] / video.size[0], size[1] / video.size[1]))
            width, height = (max(1, round(side * scale)) for side in video.size)

            def read(frame: int) -> Backdrop:
                [picture] = video.read(range(frame, frame + 1), (width, height))
                return _fitted(picture, size, blur)

            yield looped(video, read)


def original(picture: Picture, alpha: Plane) -> Picture:
    """The backdrop that is the source itself."""
    return picture


def _colour(text: str) -> tuple[int, ...] | None:
    """CSS colours, also without the `#` or `rgb()` that a shell would trip over."""
    for spelling in text, f"rgb({text})", f"#{text}" * bool(re.fullmatch(r"\w{6}", text)):
        with suppress(ValueError):
            if len(colour := ImageColor.getrgb(spelling)) == 3 and max(colour) < 256:
                return colour
    return None


def _fixed(background: Picture) -> Backdrop:
    return lambda picture, alpha: background


def _fitted(picture: Picture, size: Size, blur: float | None) -> Backdrop:
    picture, nobody = cover(picture, size), np.zeros(size[::-1], np.uint8)
    return _fixed(_blurred(picture, nobody, blur) if blur else picture)


def _blurred(picture: Picture, alpha: Plane, deviation: float) -> Picture:
    """The subject is left out first, or it would glow around itself."""
    shrink = max(1, deviation / _SMALL_BLUR)
    small, covered = (_shrunk(each, shrink) for each in (picture, alpha))
    weight = (covered < 4).astype(np.float32)[..., None]
    sums = cv2.GaussianBlur(np.dstack([weight, small * weight]), (0, 0), deviation / shrink)
    colours = cv2.convertScaleAbs(local_colours(np.asarray(sums, np.float32)))
    return np.asarray(cv2.resize(colours, size_of(picture)), np.uint8)


def _shrunk(picture: Picture, times: float) -> Picture:
    if times == 1:
        return picture
    width, height = (max(1, round(side / times)) for side in size_of(picture))
    while picture.shape[1] > 8 * width:  # One long step would skip pixels, and so shimmer.
        picture = np.asarray(cv2.pyrDown(picture), np.uint8)
    return np.asarray(cv2.pyrDown(cv2.resize(picture, (2 * width, 2 * height))), np.uint8)
