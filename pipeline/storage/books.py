"""The cache's bookkeeping: small files in `_books/`, outside the Zarr hierarchy.

A power cut can leave any of them empty. One that cannot be understood counts as absent.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from c2f.pipeline.identity.digests import digest
from c2f.pipeline.storage.files import write_atomically

BOOKS = "_books"
VIDEOS = f"{BOOKS}/videos"

type Name = tuple[str, str]
"""An entry's stage and key, or VIDEOS and the digest of a video that was copied for a cluster."""


@dataclass(frozen=True)
class Notes:
    """A folder that keeps digests by name, each in a file of its own."""

    folder: Path

    def get(self, name: str) -> str | None:
        with suppress(FileNotFoundError):
            if whole := re.fullmatch(rb"[0-9a-f]{32}", (self.folder / name).read_bytes()):
                return whole[0].decode()
        return None

    def put(self, name: str, value: str) -> None:
        write_atomically(self.folder / name, value.encode())

    def as_dict(self) -> dict[str, str]:
        return {f.name: value for f in self.folder.glob("[!.]*") if (value := self.get(f.name))}


@dataclass(frozen=True)
class Users:
    """The result folders that use a cache. Pruning keeps the last run of each."""

    folder: Path

    def add(self, user: Path) -> None:
        uri = user.as_uri()  # Unlike the path's text, this is the same in every locale.
        file = self.folder / f"{digest(uri)}.uri"
        if not (file.exists() and file.read_bytes() == uri.encode()):
            write_atomically(file, uri.encode())

    def __iter__(self) -> Iterator[Path]:
        for file in self.folder.glob("*.uri"):
            with suppress(ValueError):
                yield Path.from_uri(file.read_bytes().decode())


@dataclass(frozen=True)
class UnfinishedRuns:
    """The runs that have begun and not ended well. Pruning keeps the clips that they finished."""

    root: Path
    """The cache."""

    def add(self, user: Path, names: Iterable[Name]) -> Callable[[], None]:
        """Note that a run begins. Returns a function that leaves the notes as they were before."""
        # A folder that holds the cache is not named, so that the two can be moved together.
        run = [None if user == self.root.parent else user.as_uri(), sorted(names)]
        file = self._folder / f"{digest(run)}.json"
        is_resumed = file.exists()
        write_atomically(file, json.dumps(run).encode())
        return lambda: None if is_resumed else file.unlink(missing_ok=True)

    def clear(self, user: Path) -> None:
        """Forget all the runs of a result folder."""
        for file, its_user, _ in self._read():
            if its_user.resolve() == user.resolve():
                file.unlink(missing_ok=True)

    def __iter__(self) -> Iterator[tuple[Path, set[Name]]]:
        """Each run's result folder, and the entries that it wanted."""
        return ((user, names) for _, user, names in self._read())

    @property
    def _folder(self) -> Path:
        return self.root / BOOKS / "unfinished"

    def _read(self) -> Iterator[tuple[Path, Path, set[Name]]]:
        for file in self._folder.glob("*.json"):
            with suppress(FileNotFoundError, ValueError, TypeError):
                uri, names = json.loads(file.read_bytes())
                user = self.root.parent if uri is None else Path.from_uri(uri)
                yield file, user, {(stage, key) for stage, key in names}
