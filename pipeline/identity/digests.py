"""Digests of values and of files, and a watch on files that may change after they are hashed."""

import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from c2f.pipeline.errors import FileChanged

ALWAYS_HASHED_BYTES = 256 * 2**20
TRIES = 3
"""How often to read files that keep being touched, before giving up."""
ALL_FILES = slice(None)


def digest(value: object) -> str:
    """Return 128 bits, in hexadecimal, that identify a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def hash_files(files: Iterable[Path]) -> str:
    """Digest the files' content and order, but not their names."""
    hashes = []
    for file in files:
        with file.open("rb") as stream:
            hashes.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return digest(hashes)


class Stamp(NamedTuple):
    """What the file system says of a file. Writing to the file or replacing it changes this."""

    size: int = -1
    inode: int = 0
    modified: int = 0
    changed: int = 0


def stamps_of(files: Iterable[Path]) -> tuple[Stamp, ...]:
    """A file that cannot be found gets a stamp too, which is no real file's."""

    def stamp(file: Path) -> Stamp:
        try:
            found = file.stat()
        except OSError:
            return Stamp()
        return Stamp(found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns)

    return tuple(map(stamp, files))


class Memory(Protocol):
    """Keeps a digest under a name, from one run to the next."""

    def get(self, name: str) -> str | None: ...

    def put(self, name: str, value: str) -> None: ...


class Content:
    """The digest of some files. That of large ones is kept in `memory`, to save hashing them."""

    def __init__(self, files: tuple[Path, ...], memory: Memory | None = None) -> None:
        self.files, self.stamps = files, stamps_of(files)
        is_large = sum(stamp.size for stamp in self.stamps) > ALWAYS_HASHED_BYTES
        # On Windows, st_ctime is when a file was created, so a rewritten file can keep its stamp.
        self._memory = memory if is_large and sys.platform != "win32" else None
        self.digest = self._recall() or hash_files(files)

    @classmethod
    def known(cls, files: tuple[Path, ...], stamps: tuple[Stamp, ...], hashed: str) -> Self:
        """Files that were hashed elsewhere, when they had these stamps."""
        content = cls(())
        content.files, content.stamps, content.digest = files, stamps, hashed
        return content

    def remember(self) -> None:
        if self._memory and not self._recall():
            self._memory.put(digest(self.stamps), self.digest)

    def has_changed(self) -> bool:
        """Whether the files now hold something else. If they were only touched, update `stamps`."""
        stamps = stamps_of(self.files)
        try:
            if stamps != self.stamps and hash_files(self.files) != self.digest:
                return True
        except FileNotFoundError:
            return True
        self.stamps = stamps
        return False

    def _recall(self) -> str | None:
        return self._memory.get(digest(self.stamps)) if self._memory else None


def undisturbed[T](read: Callable[[], T], watched: Mapping[Content, slice]) -> T:
    """Call `read`, and make sure that it saw the files as they were when they were hashed.

    `watched` says which files of each content it reads. Raises FileChanged if they have changed.
    If they were touched but hold the same, it is called again: they may have been swapped and
    swapped back.
    """
    for _ in range(TRIES):
        before = {content: content.stamps[part] for content, part in watched.items()}
        value = read()
        touched = [c for c, part in watched.items() if stamps_of(c.files[part]) != before[c]]
        if not touched:
            return value
        if changed := [content for content in touched if content.has_changed()]:
            raise FileChanged.of(changed[0].files)
    raise FileChanged.of(touched[0].files)
