"""The video as tasks see it, on this machine or on a cluster's worker."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from c2f.media.video import Video, open_video
from c2f.pipeline.identity.digests import ALL_FILES, Content, Stamp
from c2f.stages.contract.types import Bytes, Size


class Footage:
    """A video, and the content that its files had when the keys were made."""

    def __init__(self, video: Video, content: Content) -> None:
        self.video, self.content = video, content
        self.shared_copy: tuple[Path, Content] | None = None
        """The copy that workers on other machines read."""
        self._opened_with = content.stamps

    @property
    def digest(self) -> str:
        return self.content.digest

    def files_of(self, frames: range) -> slice:
        """Which of the video's files hold these frames."""
        return ALL_FILES if self._is_one_file else slice(frames.start, frames.stop)

    def read(self, frames: range, size: Size) -> Iterator[Bytes]:
        if self._is_one_file and (stamps := self.content.stamps) != self._opened_with:
            # A decoder that is still open may be reading a file that stood here in the meantime.
            self.video.close()
            self.video = _open(self.video.path, self.video.frames, self.video.rate)
            self._opened_with = stamps
        return self.video.read(frames, size)

    @property
    def _is_one_file(self) -> bool:
        return self.video.files == (self.video.path,)

    def __reduce__(self) -> tuple[Any, ...]:
        path, content = self.shared_copy or (self.video.path, self.content)
        return _on_worker, (path, self.video.frames, self.video.rate, content.stamps, self.digest)


@lru_cache(maxsize=8)
def _on_worker(
    path: Path, frames: range, rate: float, stamps: tuple[Stamp, ...], digest: str
) -> Footage:
    video = _open(path, frames, rate)
    return Footage(video, Content.known(video.files, stamps, digest))


def _open(path: Path, frames: range, rate: float) -> Video:
    return open_video(path, start=frames[0], end=frames[-1], fps=rate)
