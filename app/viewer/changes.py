"""Tell a waiting page that there is something new."""

import logging
from threading import Condition

from c2f.errors import BAD_INPUT
from c2f.pipeline.errors import DamagedClip

log = logging.getLogger(__name__)


class Changes:
    def __init__(self) -> None:
        self.revision = 0
        self._condition = Condition()

    def announce(self) -> None:
        with self._condition:
            self.revision += 1
            self._condition.notify_all()

    def wait(self, seen: int, seconds: float) -> bool:
        """Whether a revision other than `seen` came in time."""
        with self._condition:
            return self._condition.wait_for(lambda: self.revision != seen, seconds)


def message_for(error: Exception) -> str:
    """A line for the page. What may be a bug also goes to the terminal."""
    if isinstance(error, (*BAD_INPUT, OSError)):
        return str(error)
    if isinstance(error, DamagedClip):
        return f"Cannot go on: {error}. Update the masks."
    log.error("Unexpected error", exc_info=error)
    return f"{type(error).__name__}: {error}. The terminal has the details."
