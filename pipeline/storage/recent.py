"""Keep in memory the chunks last read or written, which neighbouring tasks are about to need."""

import threading
import uuid
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter
from typing import Any

from cachetools import LRUCache
from numpy.typing import NDArray

from c2f.pipeline.storage.store import Entry

RECENT_BYTES = 96 * 2**20


class RecentChunks:
    def __init__(self) -> None:
        self._chunks = LRUCache[tuple[str, str, int], NDArray[Any]](
            RECENT_BYTES, getsizeof=attrgetter("nbytes")
        )
        self._lock, self._run = threading.Lock(), uuid.uuid4().hex

    def __reduce__(self) -> tuple[Callable[[str], RecentChunks], tuple[str]]:
        return _of_this_worker, (self._run,)

    def read(self, entry: Entry, array: str, clip: int) -> NDArray[Any]:
        """The chunk, from memory or else from disk. The caller must not change it."""
        with self._lock:
            chunk = self._chunks.get((entry.key, array, clip))
        if chunk is None:
            chunk = entry.read(array, clip)
            self.keep(entry, array, clip, chunk)
        return chunk

    def keep(self, entry: Entry, array: str, clip: int, chunk: NDArray[Any]) -> None:
        if chunk.nbytes <= RECENT_BYTES // 3:  # A larger one would push out too many others.
            with self._lock:
                self._chunks[entry.key, array, clip] = chunk


@lru_cache(maxsize=1)
def _of_this_worker(run: str) -> RecentChunks:
    """On a cluster, each worker keeps one set of chunks for all the plans of a run."""
    return RecentChunks()
