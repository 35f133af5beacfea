"""The chunks last read or written, which neighbouring tasks are about to need."""

import threading
import uuid
from collections import OrderedDict
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from numpy.typing import NDArray

from c2f.pipeline.storage.store import Entry

RECENT_BYTES = 96 * 2**20


class RecentChunks:
    def __init__(self) -> None:
        self._chunks: OrderedDict[tuple[str, str, int], NDArray[Any]] = OrderedDict()
        self._bytes, self._run = 0, uuid.uuid4().hex
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Callable[[str], RecentChunks], tuple[str]]:
        return _of_this_worker, (self._run,)

    def read(self, entry: Entry, array: str, clip: int) -> NDArray[Any]:
        """The chunk, which is not the caller's to change."""
        with self._lock:
            chunk = self._chunks.get((entry.key, array, clip))
        if chunk is None:
            chunk = entry.read(array, clip)
        self.keep(entry, array, clip, chunk)
        return chunk

    def keep(self, entry: Entry, array: str, clip: int, chunk: NDArray[Any]) -> None:
        if chunk.nbytes > RECENT_BYTES // 2:
            return
        with self._lock:
            old = self._chunks.pop((entry.key, array, clip), None)
            self._chunks[entry.key, array, clip] = chunk
            self._bytes += chunk.nbytes - (0 if old is None else old.nbytes)
            while self._bytes > RECENT_BYTES:
                self._bytes -= self._chunks.popitem(last=False)[1].nbytes


@lru_cache(maxsize=1)
def _of_this_worker(run: str) -> RecentChunks:
    """On a cluster, each worker has one for all the plans of a run."""
    return RecentChunks()
