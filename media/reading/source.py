"""What a video file and a folder of images have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from c2f.media.arrays import AnyPicture, Picture, Size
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
    clock_jumps: tuple[float, ...] = ()
    """By how many seconds the file's clock jumps forward, each time that it does."""

    @abstractmethod
    def seek_point_before(self, frame: int) -> int: ...

    @abstractmethod
    def read(self, frames: range, size: Size) -> Iterator[Picture]:
        """8-bit BT.709 RGB. What is clear in the source is black."""

    @abstractmethod
    def read_whole(self, frames: range, *, deep: bool = False) -> Iterator[AnyPicture]:
        """RGB at full size, or straight RGBA for a frame that is partly clear.

        With `deep`, it has 16 bits and is in the source's own `colour`.
        """

    @abstractmethod
    def close(self) -> None: ...
