"""Messages and progress bars, which all go to standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console

if TYPE_CHECKING:
    from c2f.pipeline.execute import Progress

# Without markup, so that a file called [red].mp4 keeps its name.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Messages(logging.Handler):
    """Prints the library's log above any progress bars."""

    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage())


@contextmanager
def bars() -> Iterator[Callable[[str, int, int], None]]:
    """Yield `show(label, done, total)`, which keeps a bar for each label."""
    from rich import progress

    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    counts = progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(
        *columns, *counts, console=console, transient=True, disable=not console.is_terminal
    ) as display:

        def show(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = display.add_task(label)
            display.update(tasks[label], completed=done, total=total)

        yield show


@contextmanager
def stage_bars() -> Iterator[Callable[[Progress], None]]:
    """Yield an `on_progress` for a run."""
    with bars() as show:
        yield lambda progress: show(progress.stage, progress.done, progress.total)
