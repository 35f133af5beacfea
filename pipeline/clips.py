"""How a video's frames are divided into clips. No other module knows their length."""

from collections.abc import Iterator
from dataclasses import dataclass

LENGTH = 30


@dataclass(frozen=True)
class Clips:
    """A run's `frames` frames, divided into clips that are numbered from 0.

    A row is a frame's position in the run, and so in its arrays: row 0 is the run's first frame.
    """

    frames: int
    length: int = LENGTH

    def __len__(self) -> int:
        return self.spanning(self.frames)

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def of(self, row: int) -> int:
        """The clip that holds a row."""
        return row // self.length

    def rows(self, clip: int, margin: int = 0) -> range:
        """A clip's rows, and `margin` more on either side where the video has them."""
        start = clip * self.length
        return range(max(start - margin, 0), min(start + self.length + margin, self.frames))

    def covering(self, rows: range) -> range:
        """The clips that hold any of these rows."""
        return range(self.of(rows.start), self.spanning(rows.stop))

    def spanning(self, frames: int) -> int:
        """How many clips it takes to hold this many frames."""
        return -(-frames // self.length)
