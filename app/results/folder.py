"""The result folder. Its masks, settings and record change together, or not at all."""

import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock

from c2f.errors import InputError
from c2f.pipeline.storage.cache import is_vacant
from c2f.results.record import Record

log = logging.getLogger(__name__)

MASKS, PREVIEW, CONFIDENCE = "masks", "preview.mp4", "confidence.csv"
SETTINGS, PREVIOUS_SETTINGS = "settings.toml", "settings.previous.toml"
RECORD = "run.json"
PARTIAL_RECORD, PARTIAL_SETTINGS = "partial.json", "partial.toml"
CACHE = "cache.zarr"
WORK = ".c2f"
PUBLISHED = (MASKS, PREVIEW, CONFIDENCE, SETTINGS, RECORD)
MEDIA_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mts", ".gif"),
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp"),
}


def mask_name(frame: int) -> str:
    return f"{frame:05}.png"


def is_mask_name(name: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{5,}\.png", name))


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
        if not (folder.record() or is_vacant(path) or (path / WORK).is_dir()):
            raise InputError(f"{path} holds other files. Give --out a new or empty folder.")
        if any(video.resolve().is_relative_to(path.resolve() / name) for name in PUBLISHED):
            raise InputError(f"A run would replace {video} itself. Choose another --out.")
        return folder

    def record(self) -> Record | None:
        """The last complete run."""
        if any((self.path / WORK / step).exists() for step in ("ready", "arriving")):
            with self.lock():
                self._swap()
        return Record.read(self.path / RECORD)

    def partial_record(self) -> Record | None:
        """A later run that stopped before the masks."""
        return Record.read(self.path / PARTIAL_RECORD)

    def records(self) -> list[Record]:
        """Both of the above that exist, the later first."""
        return [record for record in (self.partial_record(), self.record()) if record]

    def cache_of(self, record: Record) -> Path:
        """Where a run kept its cache or, if that is gone, where a new one belongs."""
        recorded = self.path / record.cache
        return recorded if recorded.is_dir() else self.path / CACHE

    def claim(self) -> None:
        (self.path / WORK).mkdir(parents=True, exist_ok=True)

    def lock(self, name: str = "lock") -> FileLock:
        return FileLock(self.path / WORK / name, is_singleton=True)

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield a folder to fill with everything in PUBLISHED, which then takes its place."""
        draft = self.path / WORK / "draft"
        with self.lock():
            self._swap()
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                yield draft
                draft.rename(draft.with_name("ready"))
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            self._swap()

    def _swap(self) -> None:
        """All the old leaves before any of the new arrives. After a crash this can run again."""
        ready, arriving, old = (self.path / WORK / name for name in ("ready", "arriving", "old"))
        if ready.exists():
            self._keep_what_is_the_users(ready)
            old.mkdir(exist_ok=True)
            for name in reversed(PUBLISHED):
                if (self.path / name).exists():
                    (self.path / name).replace(old / name)
            ready.rename(arriving)
        if arriving.exists():
            for name in PUBLISHED:
                if (arriving / name).exists():
                    (arriving / name).replace(self.path / name)
            shutil.rmtree(old, ignore_errors=True)
            arriving.rmdir()

    def _keep_what_is_the_users(self, ready: Path) -> None:
        settings = self.path / SETTINGS
        if settings.exists() and settings.read_bytes() != (ready / SETTINGS).read_bytes():
            shutil.copyfile(settings, self.path / PREVIOUS_SETTINGS)
            log.info("Kept the last run's settings as %s.", PREVIOUS_SETTINGS)
        for file in list((self.path / MASKS).glob("*")):
            if not is_mask_name(file.name):
                file.rename(ready / MASKS / file.name)
