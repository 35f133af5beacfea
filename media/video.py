"""Open a video file or a folder of images, and read a range of its frames."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from c2f.media.arrays import Picture, Size
from c2f.media.errors import MediaError
from c2f.media.limits import check_rate
from c2f.media.reading.source import Source

FOLDER_RATE = 30


@dataclass(frozen=True, eq=False)
class Video:
    """A range of a source. Frames always go by their numbers in the whole source."""

    path: Path
    source: Source
    frames: range

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file whose bytes make up the video, in order."""
        return self.source.files

    @property
    def size(self) -> Size:
        """Width and height as displayed."""
        return self.source.size

    @property
    def rate(self) -> float:
        """The source's usual frames a second."""
        return float(self.source.timeline.rate)

    def times(self, frames: range) -> NDArray[np.float64]:
        """When each frame appears, in seconds from the source's first frame."""
        return self.source.timeline.seconds(frames)

    def seek_point_before(self, frame: int) -> int:
        """The last frame, at or before this one, that decodes without earlier frames."""
        return self.source.seek_point_before(frame)

    def read(self, frames: range, size: Size | None = None) -> Iterator[Picture]:
        """Upright, tone-mapped (H, W, 3) RGB in front of black, scaled to `size`. Thread-safe."""
        return self.source.read(frames, size or self.size)

    def part(self, start: str | int | None = None, end: str | int | None = None) -> Video:
        """Narrow the range. The end is included, and may lie past the last frame."""
        timeline, frames = self.source.timeline, self.frames
        first = frames[0] if start is None else timeline.locate(start, "--start")
        last = frames[-1] if end is None else timeline.locate(end, "--end")
        if first not in frames:
            since, until = self.times(frames)[[0, -1]]
            raise MediaError(
                f"--start {start} is outside frames {frames[0]} to {frames[-1]} of {self.path} "
                f"({since:.2f}s to {until:.2f}s). Give a frame or a time between them."
            )
        if last < first:
            raise MediaError(
                f"--end {end} comes before the start, frame {first}. Give a later end."
            )
        return replace(self, frames=range(first, min(last + 1, frames.stop)))

    def close(self) -> None:
        """Release the open decoders. A later `read` opens new ones."""
        self.source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open_video(
    path: Path,
    *,
    start: str | int | None = None,
    end: str | int | None = None,
    fps: float | None = None,
) -> Video:
    """Index a video file, or a folder of images shown at `fps`. A file keeps its own times.

    `start` and `end` are frames counted from 0 (`120`) or times (`"4.0s"`, `"1:05"`).
    """
    if fps is not None:
        check_rate(fps)
    source = _open_source(path, fps or FOLDER_RATE)
    timeline = source.timeline
    if source.truncated and (end is None or timeline.locate(end, "--end") >= len(timeline)):
        raise MediaError(
            f"{path} is truncated or damaged: it breaks off at frame {len(timeline)} "
            f"({timeline.duration:.2f}s). Use --end {len(timeline) - 1} for the good part."
        )
    return Video(path, source, range(len(timeline))).part(start, end)


def _open_source(path: Path, fps: float) -> Source:
    """Import the readers here, so that naming `Video` costs neither OpenCV nor Pillow."""
    from c2f.media.reading.sniffing import is_still

    try:
        if not path.is_dir() and not path.stat().st_size:
            raise MediaError(f"{path} is empty or not an ordinary file. Give a video file.")
        if path.is_dir() or is_still(path):
            from c2f.media.reading.sequence import SequenceSource

            return SequenceSource(path, fps)
    except OSError as error:
        raise MediaError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    from c2f.media.reading.file import FileSource

    return FileSource(path)
