"""Read from the cache, and compute again whatever turns out to be damaged."""

import logging
from collections.abc import Callable

from c2f.pipeline.errors import DamagedClip
from c2f.results.result import Result

log = logging.getLogger(__name__)


def repairing[T](result: Result, read: Callable[[], T], restore: Callable[[], object]) -> T:
    """Call `read` until it meets no damaged clip, with `restore` to compute each one again."""
    repaired: list[DamagedClip] = []
    while True:
        try:
            return read()
        except DamagedClip as damage:
            if damage in repaired:
                raise
            log.warning("%s; restoring it.", damage)
            repaired.append(damage)
            result.entry(damage.stage).forget(damage.clip)
        restore()
