"""What rendering needs of a run's result."""

from pathlib import Path
from typing import Protocol

import numpy as np

from c2f.media.arrays import Picture, Plane
from c2f.media.errors import MediaError
from c2f.media.video import Video
from c2f.results.record import Record


class Masked(Protocol):
    @property
    def video(self) -> Video:
        """Narrowed to the range to render."""

    @property
    def folder(self) -> Path: ...

    @property
    def cache(self) -> Path: ...

    @property
    def record(self) -> Record: ...

    def mask(self, frame: int) -> Plane:
        """0 or 255, at the displayed size, by source frame number. Thread-safe."""


def one_frame(video: Video, frame: int) -> range:
    """The range of this frame alone, which must be one of the video's."""
    if frame not in video.frames:
        raise MediaError(
            f"There is no frame {frame}. Choose from {video.frames[0]} to {video.frames[-1]}."
        )
    return range(frame, frame + 1)


def read_frame(video: Video, frame: int) -> Picture:
    """8-bit RGB, or RGBA if the source is partly clear."""
    return np.asarray(next(video.source.read_whole(one_frame(video, frame))), np.uint8)
