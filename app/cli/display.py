"""Messages and progress bars on standard error, and tables on standard output."""

import codecs
import io
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

from rich.console import Console

if TYPE_CHECKING:
    from c2f.pipeline.execution.execute import Progress

# Without markup, so that a file called [red].mp4 keeps its name.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
output = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


class Messages(logging.Handler):
    """Prints the library's log above any progress bars."""

    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage())


def spell_out_missing_characters() -> None:
    """A pipe on Windows has no arrows, and no letters of most alphabets."""

    def spelt_out(error: UnicodeError) -> tuple[str | bytes, int]:
        assert isinstance(error, UnicodeEncodeError)
        with suppress(UnicodeError):  # A name that the locale could not decode goes out as it came.
            return codecs.lookup_error("surrogateescape")(error)
        text, end = codecs.backslashreplace_errors(error)
        return str(text).replace(r"\u2192", "->"), end

    codecs.register_error("c2f", spelt_out)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="c2f")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Only the last column wraps, and only on a terminal."""
    from rich.table import Column, Table

    *narrow, last = header
    columns = *(Column(name, no_wrap=True) for name in narrow), Column(last, overflow="fold")
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    options = output.options.update_width(output.width if output.is_terminal else 10_000)
    for line in output.render_lines(table, options, pad=False):
        output.print("".join(segment.text for segment in line).rstrip())


def size_text(size: int) -> str:
    if size < 1e6:
        return f"{size / 1e3:.0f} kB"
    return f"{size / 1e6:.1f} MB" if size < 1e9 else f"{size / 1e9:.1f} GB"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


@cache
def announce_compiling() -> None:
    """Say so, once, if numba starts to compile. This imports numba: call it when there is work."""
    from numba.core import event

    class Notice(event.Listener):
        is_due = True

        def on_start(self, _: event.Event) -> None:
            if self.is_due:
                self.is_due = False
                console.print("Compiling for this machine, which happens only once.")

        def on_end(self, _: event.Event) -> None:
            """The bars move again, which says enough."""

    event.register("numba:compile", Notice())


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
            if done < total:
                announce_compiling()
            if label not in tasks:
                tasks[label] = display.add_task(label)
            display.update(tasks[label], completed=done, total=total)

        yield show


@contextmanager
def stage_bars() -> Iterator[Callable[[Progress], None]]:
    """Yield an `on_progress` for a run."""
    with bars() as show:
        yield lambda progress: show(progress.stage, progress.done, progress.total)
