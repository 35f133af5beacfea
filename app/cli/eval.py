"""`c2f eval`."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from c2f.cli import options
from c2f.cli.display import console, print_table, stage_bars

if TYPE_CHECKING:
    from c2f.scoring.datasets import Annotated as AnnotatedSequence
    from c2f.scoring.tables import Row, Table

Benchmark = Literal["davis", "segtrack", "folders", "hopkins155"]
DECIMALS = {"frames": 0, "motions": 0, "objects": 0, "wrong_pixels": 0, "misclassified": 2}


def evaluate(
    benchmark: Annotated[Benchmark, typer.Argument(help="How DIR is laid out and scored.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The benchmark's folder.")],
    workflow: options.WorkflowOption = "default",
    settings: options.SetOption = None,
    sequences: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Score only these sequences.", show_default="the split's"),
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(
            help="A split of davis. For segtrack, v1 (the paper's five sequences) or all.",
            show_default="val or v1, if it is there",
        ),
    ] = None,
    truth: Annotated[
        Path | None, typer.Option(help="For folders, the truth if it lies outside DIR.")
    ] = None,
    corrections: Annotated[
        int, typer.Option(metavar="N", help="Choices, picks or strokes of a simulated user.")
    ] = 0,
    objects: Annotated[
        bool, typer.Option("--objects", help="Score each object by itself, as DAVIS 2017 does.")
    ] = False,
    given: Annotated[
        Literal["mask", "clicks"] | None,
        typer.Option(help="With --objects, pick each by its first true mask or by three clicks."),
    ] = None,
    masks: Annotated[
        Path | None, typer.Option(help="Score the masks in this folder, and compute none.")
    ] = None,
    to: Annotated[Path | None, typer.Option(help="Save the masks in this folder.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace masks in --to.")] = False,
    cache: Annotated[
        Path | None, typer.Option(help="Keep the cache in this folder.", show_default="none kept")
    ] = None,
    workers: options.WorkersOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Score a workflow, or another method's masks, against a benchmark's truth."""
    from c2f.errors import InputError

    started, values = time.perf_counter(), options.parse_settings(settings)
    names = [name for given in sequences or () for name in given.replace(",", " ").split()]
    is_hopkins = benchmark == "hopkins155"
    computing = {"--to": to, "--corrections": corrections, "--given": given}
    unusable = {
        **({} if benchmark in ("davis", "segtrack") else {"--split": split}),
        **({} if benchmark == "folders" else {"--truth": truth}),
        **({**computing, "--masks": masks, "--objects": objects} if is_hopkins else {}),
        **({"--corrections": corrections} if objects else {}),
        **({**computing, "--set": values, "--workflow": workflow != "default"} if masks else {}),
    }
    if option := next((name for name, value in unusable.items() if value), None):
        mode = " --masks" * bool(masks) + " --objects" * (objects and not is_hopkins)
        raise InputError(f"{option} does nothing in `eval {benchmark}{mode}`. Leave it out.")
    if given and not objects:
        raise InputError("--given picks objects, which are scored by themselves. Add --objects.")
    if is_hopkins:
        table = _hopkins(folder, values, names)
    else:
        from c2f.scoring import datasets, evaluation, scores, tables
        from c2f.scoring.objects import score_saved_objects

        finders: dict[str, Callable[[], list[AnnotatedSequence]]] = {
            "davis": lambda: datasets.davis(folder, split),
            "segtrack": lambda: datasets.segtrack(folder, split or ("all" if names else None)),
            "folders": lambda: datasets.folders(folder, truth),
        }
        chosen = datasets.select(finders[benchmark](), names)
        of_masks = tables.segtrack_table if benchmark == "segtrack" else tables.davis_table
        with stage_bars() as on_progress:
            how: dict[str, Any] = {"workers": workers, "on_progress": on_progress}
            if masks and objects:
                table = tables.objects_table(score_saved_objects(chosen, masks, **how))
            elif masks:
                table = of_masks(scores.score_saved(chosen, masks, **how))
            else:
                how |= {"cache": cache, "to": to, "overwrite": overwrite}
                run = chosen, workflow, values
                if objects:
                    table = tables.objects_table(
                        evaluation.evaluate_objects(*run, given=given, **how)
                    )
                else:
                    table = of_masks(evaluation.evaluate(*run, corrections=corrections, **how))
    if as_json:
        figures = {"mean": table.mean, **table.others, "seconds": time.perf_counter() - started}
        parts = {"means": table.means, "sequences": table.sequences, "objects": table.objects}
        print(json.dumps(figures | {name: part for name, part in parts.items() if part}))
    else:
        _print(table)


def _hopkins(folder: Path, settings: dict[str, object], names: list[str]) -> Table:
    from c2f.scoring.hopkins import score_hopkins
    from c2f.scoring.tables import hopkins_table
    from c2f.stages.subspaces import SubspaceParams
    from c2f.workflows.errors import unknown
    from c2f.workflows.stage import validated

    known = {f"ssc.{key}": key for key in SubspaceParams.model_fields}
    for name in settings.keys() - known:
        raise unknown("parameter", name, known)
    params = validated(SubspaceParams, {known[name]: settings[name] for name in settings}, "ssc")
    with console.status("Clustering"):
        scores = list(score_hopkins(folder, params, names))
    return hopkins_table(scores)


def _print(table: Table) -> None:
    columns = list(next(iter(table.sequences.values())))
    header = [column.replace("_", " ") for column in columns]

    def cell(row: Row, column: str) -> str:
        figure = f"{row[column]:z.{DECIMALS.get(column, 3)}f}" if column in row else ""
        return figure.rjust(len(column))

    rows = (*table.sequences.items(), ("mean", table.means))
    print_table(["sequence", *header], ([n, *(cell(row, c) for c in columns)] for n, row in rows))
    for name, value in table.others.items():
        print(f"{name.replace('_', ' ')}: {value:z.3f}")
