"""The `c2f` command: its verbs, and how errors become exit statuses."""

import logging
import sys

import typer

from c2f.cli.compose import compose
from c2f.cli.display import Messages, console
from c2f.cli.export import export
from c2f.cli.run import run

app = typer.Typer(help="Cut the moving subject out of a video.", pretty_exceptions_enable=False)
graph = typer.Typer(help="Run, examine and tune the graph of stages.")
app.add_typer(graph, name="graph")
graph.command()(run)
app.command()(export)
app.command()(compose)


def main() -> None:
    log = logging.getLogger("c2f")
    log.setLevel(logging.INFO)
    log.addHandler(Messages())
    try:
        app()
    except ValueError as error:
        from c2f.errors import BAD_INPUT

        if not isinstance(error, BAD_INPUT):
            raise
        console.print(str(error))
        sys.exit(2)
