"""What can go wrong with a cache."""

from dataclasses import dataclass


class CacheError(ValueError):
    """The cache or the cluster cannot be used as asked. The message names the fix."""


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
