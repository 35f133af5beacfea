"""The video as tasks see it, here or on a cluster's worker."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from c2f.media.video import Video, open_video


@dataclass
class Footage:
    video: Video = field(repr=False)
    digest: str
    """Of the content."""
    shared_copy: Path | None = None
    """Where a worker on another machine finds it."""

    @property
    def identity(self) -> list[object]:
        """All about the video that a result may depend on."""
        return [self.digest, self.video.frames.start, self.video.frames.stop, self.video.rate]

    def __reduce__(self) -> tuple[Any, ...]:
        path = self.shared_copy or self.video.path
        return _reopen, (path, self.digest, self.video.frames, self.video.rate)


@lru_cache(maxsize=8)
def _reopen(path: Path, digest: str, frames: range, rate: float) -> Footage:
    return Footage(open_video(path, start=frames[0], end=frames[-1], fps=rate), digest)
