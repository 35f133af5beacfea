"""Images and videos that the user adds to a composite, fitted to its frame and looped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from c2f.media.arrays import Picture, Size
from c2f.media.video import Video, open_video
from c2f.render.masked import read_frame
from c2f.stages.imaging.arrays import size_of


def looped[T](video: Video, read: Callable[[int], T]) -> Callable[[float], T]:
    """A function from the output's time in seconds to what `read` makes of the frame due then."""
    timeline, remembered = video.source.timeline, lru_cache(maxsize=1)(read)

    def at(seconds: float) -> T:
        frame = timeline.shown_at(np.array([seconds % timeline.duration]))[0]
        return remembered(int(frame) % len(timeline))

    return at


def cover(picture: Picture, size: Size) -> Picture:
    """Fill `size` without stretching, by cropping equally from two sides."""
    width, height = size_of(picture)
    scale = max(size[0] / width, size[1] / height)
    left, top = int((width - size[0] / scale) / 2), int((height - size[1] / scale) / 2)
    return _resized(picture[top : height - top, left : width - left], size, scale)


@contextmanager
def open_title(
    path: str | PathLike[str] | None, size: Size
) -> Iterator[Callable[[float], Picture | None]]:
    """Yield a function from the output's time in seconds to straight RGBA. Call it in order.

    What starts partly clear is shown whole, in the middle. What starts opaque fills the frame.
    """
    if path is None:
        yield lambda seconds: None
        return
    with open_video(Path(path)) as video:
        fit = _contain if read_frame(video, 0).shape[2] == 4 else cover

        def read(frame: int) -> Picture:
            picture = read_frame(video, frame)
            # Scaling straight colours would mix the black of clear pixels into the letters' edges.
            way = cv2.COLOR_RGBA2mRGBA if picture.shape[2] == 4 else cv2.COLOR_RGB2RGBA
            fitted = fit(np.asarray(cv2.cvtColor(picture, way), np.uint8), size)
            return np.asarray(cv2.cvtColor(fitted, cv2.COLOR_mRGBA2RGBA), np.uint8)

        yield looped(video, read)


def _contain(picture: Picture, size: Size) -> Picture:
    """As large as fits in `size` without stretching, with clear bars on two sides."""
    scale = min(size[0] / picture.shape[1], size[1] / picture.shape[0])
    width, height = (max(1, round(side * scale)) for side in size_of(picture))
    bars = [(spare // 2, spare - spare // 2) for spare in (size[1] - height, size[0] - width, 0)]
    return np.pad(_resized(picture, (width, height), scale), bars)


def _resized(picture: Picture, size: Size, scale: float) -> Picture:
    method = cv2.INTER_AREA if scale <= 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, size, interpolation=method), np.uint8)
