"""`c2f graph sweep`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from c2f.cli import options
from c2f.cli.display import console, print_table, stage_bars

if TYPE_CHECKING:
    from c2f.tuning.sweeping import Trial


def sweep(
    video: options.VideoOption,
    settings: Annotated[
        list[str],
        typer.Option(
            "--set",
            metavar="STAGE.PARAM=A,B,C",
            help="Values to try. Repeat it to try every combination.",
            autocompletion=options.complete_setting,
        ),
    ],
    truth: Annotated[
        Path | None, typer.Option(help="A folder of true masks to score each setting against.")
    ] = None,
    until: Annotated[
        str,
        typer.Option(
            metavar="STAGE", help="The stage to draw.", autocompletion=options.complete_stage
        ),
    ] = "masks",
    frame: Annotated[
        list[int] | None,
        typer.Option(
            metavar="<int>", help="A frame to draw. Repeatable.", show_default="four, evenly spread"
        ),
    ] = None,
    to: Annotated[
        Path | None,
        typer.Option(help="The contact sheet.", show_default="sweep.png in the result folder"),
    ] = None,
    overwrite: options.ReplaceOption = False,
    workflow: options.LastWorkflowOption = None,
    start: options.StartOption = None,
    end: options.EndOption = None,
    fps: options.FpsOption = None,
    out: options.OutOption = None,
    cache: options.CacheOption = None,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Try several values of parameters, and draw them side by side.

    It starts from the last run's settings, and leaves that run's masks alone.
    """
    from c2f.runs.last import last_job
    from c2f.runs.runner import Runner
    from c2f.tuning import sweeping

    values: dict[str, list[object]] = {}
    for assignment in settings:
        for name, value in options.parse_settings([assignment]).items():
            listed = [each.strip() for each in value.split(",")] if type(value) is str else [value]
            values.setdefault(name, []).extend(listed)
    job = last_job(video, out=out, cache=cache, workflow=workflow, start=start, end=end, fps=fps)
    sheet = to or job.folder.path / sweeping.SHEET
    with stage_bars() as on_progress, job.video:
        runner = Runner(workers, scheduler, on_progress)
        trials = sweeping.sweep(
            job,
            values,
            truth=truth,
            stage=until,
            frames=frame or (),
            to=to,
            overwrite=overwrite,
            runner=runner,
        )
    if as_json:
        print(json.dumps({"sheet": str(sheet), "settings": [_document(each) for each in trials]}))
    else:
        rows = [
            [*trial.settings.values(), *(f"{mean:.3f}" for mean in _means(trial).values())]
            for trial in trials
        ]
        print_table([*trials[0].settings, *_means(trials[0])], rows)
    console.print(f"Wrote {options.shortened(sheet)}, using {job.folder.path}.")


def _means(trial: Trial) -> dict[str, float]:
    score = trial.score
    scores = {"J": float(score.j.mean()), "F": float(score.f.mean())} if score else {}
    means = {**scores, "area": trial.area, "confidence": trial.confidence}
    return {name: mean for name, mean in means.items() if mean is not None}


def _document(trial: Trial) -> dict[str, object]:
    stages = {name: asdict(stage) for name, stage in trial.result.report.items()}
    return {"set": trial.settings, **_means(trial), "stages": stages}
