"""The result folder. Its masks, settings and record change together, or not at all."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock

from c2f.errors import InputError
from c2f.pipeline.storage.cache import is_vacant
from c2f.pipeline.storage.files import atomically
from c2f.results import names, swap
from c2f.results.record import Record

log = logging.getLogger(__name__)

MEDIA_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mts", ".gif"),
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp"),
}


def default_name(video: Path) -> str:
    return f"{video.resolve().name if video.is_dir() else video.stem}.c2f"


def refuse_media_name(out: Path) -> None:
    if out.suffix.lower() in MEDIA_SUFFIXES and not out.is_dir():
        raise InputError(
            f"--out names the result folder, but {out.name} looks like a media file. "
            "Use --to, with export or compose, to write one."
        )


@dataclass(frozen=True)
class ResultFolder:
    path: Path

    @classmethod
    def of(cls, video: Path, out: Path | None) -> Self:
        """The folder for a video, once it is sure to hold nothing but c2f's results."""
        folder = cls((out or Path(default_name(video))).absolute())
        path = folder.path
        refuse_media_name(path)
        if not (blocker := next(p for p in (path, *path.parents) if p.exists())).is_dir():
            raise InputError(f"{blocker} is a file. Give --out a folder.")
        if not (folder.record() or (path / names.WORK).is_dir() or folder._is_new()):
            raise InputError(f"{path} holds other files. Give --out a new or empty folder.")
        if folder.would_replace(video):
            raise InputError(f"A run would replace {video} itself. Choose another --out.")
        return folder

    def would_replace(self, path: Path) -> bool:
        """Whether a path leads to, or into, something that each run replaces."""
        real = path.resolve()
        return any(real.is_relative_to((self.path / name).resolve()) for name in names.PUBLISHED)

    def record(self) -> Record | None:
        """The last complete run."""
        if swap.is_unfinished(self.path):
            # Reading does not depend on it: what cannot move in yet is read where it waits.
            with suppress(OSError), self.lock():
                self._swap()
        return Record.read(self.file(names.RECORD))

    def partial_record(self) -> Record | None:
        """A later run that stopped before the masks."""
        return Record.read(self.path / names.PARTIAL_RECORD)

    def records(self) -> list[Record]:
        """Both of the above that exist, the later first."""
        return [record for record in (self.partial_record(), self.record()) if record]

    def file(self, name: str) -> Path:
        """Where to read one of the last run's files."""
        return swap.newest(self.path, name)

    def cache_of(self, record: Record) -> Path:
        """Where a run kept its cache or, if that is gone, where a new one belongs."""
        recorded = self.path / record.cache
        return recorded if recorded.is_dir() else self.path / names.CACHE

    def claim(self) -> None:
        (self.path / names.WORK).mkdir(parents=True, exist_ok=True)

    def lock(self) -> FileLock:
        """Held while a run is published."""
        return FileLock(self.path / names.WORK / "lock", is_singleton=True)

    def corrections_lock(self) -> FileLock:
        """Held while the corrections or the masks change. Never take `lock` while holding it."""
        return FileLock(self.path / names.WORK / "corrections", is_singleton=True)

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield a folder to fill with everything in PUBLISHED, which then takes its place."""
        for sequence in (self.path / name for name in names.SEQUENCES):
            if sequence.exists(follow_symlinks=False) and not sequence.is_dir():
                raise InputError(
                    f"{sequence} is not a folder, or links to one that is gone. "
                    "Connect its disk, or move it away."
                )
        with self.lock():
            with atomically(self.path / swap.READY, is_large=True) as draft:
                for name in names.SEQUENCES:
                    (draft / name).mkdir(parents=True)
                yield draft
            self._swap()
        for name in swap.OPENED_BY_OTHERS:
            if self.file(name) != self.path / name:
                log.warning(
                    "%s still shows the run before, because another program holds it open. "
                    "Close it, and the next command will replace it.",
                    self.path / name,
                )

    def _swap(self) -> None:
        with self.corrections_lock():
            swap.swap(self.path)

    def _is_new(self) -> bool:
        """Whether it holds no more than a user would put there for a first run."""
        brought = {name for name in names.SEQUENCES if is_vacant(self.path / name)}
        if (self.path / names.CORRECTIONS).is_file():
            brought |= {names.CORRECTIONS, names.SETTINGS}
        return brought.issuperset(path.name for path in self.path.glob("[!.]*"))
