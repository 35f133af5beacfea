"""Read a result from the cache, and compute again whatever turns out to be damaged."""

from collections.abc import Callable

from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.repair import discard, with_repairs
from c2f.results.result import Result


def repairing[T](result: Result, read: Callable[[], T], restore: Callable[[], object]) -> T:
    """Call `read` until it meets no damaged clip. `restore` computes the result's missing clips."""

    def discard_and_restore(damage: list[DamagedClip]) -> None:
        for each in damage:
            discard(result.entry(each.stage), each.clip)
        restore()

    return with_repairs(read, discard_and_restore)
