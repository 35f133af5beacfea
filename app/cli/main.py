"""The `c2f` command: its verbs, and how errors become exit statuses."""

import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence

import typer

from c2f.cli.cache import cache_app
from c2f.cli.compose import compose
from c2f.cli.correct import correct
from c2f.cli.demo import demo
from c2f.cli.display import Messages, console, spell_out_missing_characters
from c2f.cli.eval import evaluate
from c2f.cli.export import export
from c2f.cli.failure import complain
from c2f.cli.inspect import inspect
from c2f.cli.objects import objects
from c2f.cli.pick import pick
from c2f.cli.repeats import refuse_repeats
from c2f.cli.run import run
from c2f.cli.show import show
from c2f.cli.status import status
from c2f.cli.sweep import sweep
from c2f.cli.view import view

INTERRUPTED = 130
SECONDS_TO_TIDY = 1
OBJECTS_A_COLLECTION = 50_000

# Plain help, because rich's takes longer to import than all the rest.
app = typer.Typer(help="Cut the moving subject out of a video.", rich_markup_mode=None)
graph = typer.Typer(help="Run, examine and tune the graph of stages.")
app.add_typer(graph, name="graph")
graph.command()(run)
graph.command()(status)
graph.command()(show)
graph.command()(sweep)
app.add_typer(cache_app, name="cache")
app.command()(inspect)
app.command()(export)
app.command()(compose)
app.command()(objects)
app.command()(pick)
app.command()(correct)
app.command()(view)
app.command("eval")(evaluate)
app.command()(demo)
refuse_repeats(app)


def main() -> None:
    signal.signal(signal.SIGINT, _interrupt)
    spell_out_missing_characters()
    # Dask supplies the threads; BLAS would start its own on import, and they spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching the libraries' objects for garbage, as they load and at exit, slows short commands.
    gc.set_threshold(OBJECTS_A_COLLECTION)
    code = execute(sys.argv[1:])
    gc.freeze()
    if code == INTERRUPTED:
        console.print("Stopped. Finished clips stay in the cache.")
        # sys.exit would wait for the tasks that are running.
        os._exit(code)
    sys.exit(code)


def execute(arguments: Sequence[str]) -> int:
    """Carry out a command line, and return its exit status."""
    log, messages = logging.getLogger("c2f"), Messages()
    log.setLevel(logging.INFO)
    log.addHandler(messages)
    try:
        command = typer.main.get_command(app)
        return command.main(arguments or ["--help"], "c2f", standalone_mode=False) or 0
    except Exception as error:
        return complain(error)
    finally:
        log.removeHandler(messages)


def _interrupt(*_: object) -> None:
    """Let the command remove its half-written files, but not wait for anything."""
    deadline = threading.Timer(SECONDS_TO_TIDY, os._exit, [INTERRUPTED])
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt
