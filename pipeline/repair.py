"""Compute a clip again when reading it shows that it is damaged."""

import logging
from collections.abc import Callable

from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.storage.store import Entry

log = logging.getLogger(__name__)


def with_repairs[T](attempt: Callable[[], T], restore: Callable[[list[DamagedClip]], object]) -> T:
    """Call `attempt` until it raises no DamagedClip, alone or in a group.

    `restore` gets the damaged clips in between. One that is damaged a second time is raised.
    """
    restored: list[DamagedClip] = []
    while True:
        try:
            return attempt()
        except* DamagedClip as group:
            found = [each for each in group.exceptions if isinstance(each, DamagedClip)]
        if not (new := [each for each in found if each not in restored]):
            raise found[0]
        restored += new
        restore(new)


def discard(entry: Entry, clip: int) -> None:
    """Make a damaged clip count as missing, and tell the user."""
    log.warning("%s; restoring it.", DamagedClip(entry.stage, entry.key, clip))
    entry.forget(clip)
