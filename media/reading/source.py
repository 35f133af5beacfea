"""What a video file and a folder of images have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from c2f.media.arrays import Picture, Size
from c2f.media.colour.spaces import STANDARD, Colour
from c2f.media.timeline import Timeline


class Source(ABC):
    """All the frames that can be read, by number. Reading is thread-safe."""

    files: tuple[Path, ...]
    size: Size
    timeline: Timeline
    colour: Colour = STANDARD
    truncated: bool = False
    timecode: str | None = None
    sound_origin: float | None = None
    """The first frame's time on the sound's clock; None where there can be no sound."""

    @abstractmethod
    def seek_point_before(self, frame: int) -> int: ...

    @abstractmethod
    def read(self, frames: range, size: Size) -> Iterator[Picture]: ...

    @abstractmethod
    def read_deep(self, frames: range) -> Iterator[NDArray[np.uint16]]: ...

    @abstractmethod
    def close(self) -> None: ...
