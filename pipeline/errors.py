"""What can go wrong with a cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonpath
from pathlib import Path
from typing import Self


class CacheError(ValueError):
    """The cache or the cluster cannot be used as asked. The message names the fix."""


class FileChanged(CacheError):
    """An input no longer holds what it held when the run's keys were made."""

    @classmethod
    def of(cls, files: Sequence[Path]) -> Self:
        """The error for one file, or for the folder that holds several."""
        return cls(f"{commonpath(files) or '.'} changed during the run. Run it again.")


@dataclass
class DamagedClip(Exception):
    """A stored clip is missing or fails its checksum."""

    stage: str
    key: str
    clip: int

    def __reduce__(self) -> tuple[type, tuple[str, str, int]]:
        return DamagedClip, (self.stage, self.key, self.clip)

    def __str__(self) -> str:
        return f"clip {self.clip} of {self.stage} is missing or damaged in the cache"
