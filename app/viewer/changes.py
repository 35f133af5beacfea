"""Tell a waiting page that there is something new."""

import logging
from threading import Condition

from c2f.errors import BAD_INPUT
from c2f.pipeline.errors import DamagedClip

log = logging.getLogger(__name__)


class Changes:
    """A counter that goes up with each change, and that requests can wait on."""

    def __init__(self) -> None:
        self.revision = 0
        self._condition = Condition()

    def announce(self) -> None:
        with self._condition:
            self.revision += 1
            self._condition.notify_all()

    def wait(self, seen: int, seconds: float) -> bool:
        """Wait for a revision other than `seen`, and say whether one came in time."""
        with self._condition:
            return self._condition.wait_for(lambda: self.revision != seen, seconds)


def message_for(error: Exception) -> str:
    """One line for the page to show. An unexpected error is also logged in full."""
    if isinstance(error, (*BAD_INPUT, OSError)):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Close other programs, and try again."
    if isinstance(error, DamagedClip):
        return f"Cannot go on: {error}. Update the masks."
    log.error("Unexpected error", exc_info=error)
    return f"{type(error).__name__}: {error}. The terminal has the details."
