"""Tell a waiting page that there is something new."""

from threading import Condition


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
