"""Run the named cases, and print a table for each."""

import os
import platform
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks import runs, stages, verbs
from benchmarks.bench import Bench
from c2f.cli.display import print_table

CASES = {
    "stages": stages.stages,
    "verbs": verbs.verbs,
    "sizes": runs.sizes,
    "long": runs.long,
    "baseline": runs.baseline,
    "workers": runs.workers,
    "length": runs.length,
    "plan": runs.plan,
}
Case = StrEnum("Case", list(CASES))  # type: ignore[misc]


def main(
    cases: Annotated[list[Case], typer.Argument(help="What to measure.")],
    workflow: str = "default",
    scale: Annotated[float, typer.Option(min=0, help="Multiplies the videos' lengths.")] = 1,
    video: Annotated[
        Path | None,
        typer.Option(
            exists=True, help="The video for the cases stages, verbs, baseline and workers."
        ),
    ] = None,
    davis: Annotated[
        Path | None,
        typer.Option(
            exists=True, help="A DAVIS folder, whose sequences are joined to serve as --video."
        ),
    ] = None,
    baseline: Annotated[
        str,
        typer.Option(
            help="Another command to compare with; {video} and {frames} are filled in.",
            show_default="benchmarks/baseline.py",
        ),
    ] = "",
) -> None:
    """Measure c2f. Videos are generated, unless --video or --davis gives one."""
    print(f"{platform.platform()}, {os.process_cpu_count()} cores, workflow {workflow}")
    for case in cases:
        with TemporaryDirectory(prefix="c2f-bench-") as folder:
            bench = Bench(Path(folder), workflow, scale, video, davis, baseline)
            bench.warm_up()
            rows = list(CASES[case](bench))
        header = list(dict.fromkeys(column for row in rows for column in row))
        print(f"\n{case}: {CASES[case].__doc__}")
        print_table(header, ([_text(row.get(column, "")) for column in header] for row in rows))


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value >= 100 else f"{value:.2f}"
    return str(value)


typer.run(main)
