"""Digests of values and files."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from c2f.pipeline.storage.files import write_atomically

ALWAYS_HASHED_BYTES = 256 * 2**20


def digest(value: object) -> str:
    """Return 128 bits that identify a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def hash_files(files: tuple[Path, ...]) -> str:
    """Digest the files' content and order, but not their names."""
    hashes = []
    for file in files:
        with file.open("rb") as stream:
            hashes.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return digest(hashes)


class Content:
    """The digest of some files. That of large ones is remembered in the folder `memory`."""

    def __init__(self, files: tuple[Path, ...], memory: Path) -> None:
        self._files = files
        self._state = self._read_state()
        is_large = sum(size for size, *_ in self._state) > ALWAYS_HASHED_BYTES
        self._note = memory / digest(self._state) if is_large else None
        self.digest = self._recall() or hash_files(files)

    def remember(self) -> None:
        if self._note and not self._recall():
            write_atomically(self._note, self.digest.encode())

    def has_changed(self) -> bool:
        """Whether the files now hold something else than when they were hashed."""
        try:
            return self._read_state() != self._state and hash_files(self._files) != self.digest
        except FileNotFoundError:
            return True

    def _recall(self) -> str:
        with suppress(FileNotFoundError):
            return self._note.read_text(encoding="ascii", errors="ignore") if self._note else ""
        return ""

    def _read_state(self) -> list[tuple[int, ...]]:
        stats = (file.stat() for file in self._files)
        return [(s.st_size, s.st_dev, s.st_ino, s.st_mtime_ns, s.st_ctime_ns) for s in stats]
