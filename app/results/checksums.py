"""Tell the files that c2f published from those that the user has changed since."""

import hashlib
from collections.abc import Buffer, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from c2f.pipeline.storage.files import write_atomically
from c2f.results.names import CHECKSUMS


class Checksums(BaseModel):
    """Digests of files, by their paths from the result folder."""

    key: str = ""
    """That of the masks of the run that they belong to."""
    written: dict[str, str] = Field(default_factory=dict)
    """The files as the run wrote them."""
    absorbed: dict[str, str] = Field(default_factory=dict)
    """Other files that are safe to replace, because c2f has stored all that they show."""

    @classmethod
    def read(cls, folder: Path, key: str | None = None) -> Self:
        """Those of the folder. They are empty if lost, damaged or of a run with another key."""
        with suppress(FileNotFoundError, ValueError):
            found = cls.model_validate_json((folder / CHECKSUMS).read_bytes())
            if key in (None, found.key):
                return found
        return cls(key=key or "")

    def write(self, folder: Path) -> None:
        write_atomically(folder / CHECKSUMS, self.model_dump_json().encode())

    def knows(self, name: str, checksum: str) -> bool:
        """Whether a file can be replaced without losing anything."""
        return checksum in (self.written.get(name), self.absorbed.get(name))


def checksum(content: Buffer) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def checksums_of(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """The digest of each of these files that exists."""
    found = {}
    for name in names:
        with suppress(FileNotFoundError):
            found[name] = checksum((folder / name).read_bytes())
    return found
