"""`c2f graph run`."""

import json
import time
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from c2f.cli import batch, options, rendering
from c2f.cli.display import console, counted, size_text, stage_bars
from c2f.cli.failure import complain

if TYPE_CHECKING:
    from c2f.pipeline.execution.execute import StageReport
    from c2f.results.result import Result
    from c2f.runs.job import Job

LARGE_CACHE = 10**9
STRETCHES_SHOWN = 5

type Report = Mapping[str, StageReport]


def run(
    video: options.VideosOption,
    workflow: options.WorkflowOption = "default",
    settings: options.SetOption = None,
    start: options.StartOption = None,
    end: options.EndOption = None,
    fps: options.FpsOption = None,
    until: Annotated[
        str | None,
        typer.Option(
            metavar="STAGE", help="Stop after this stage.", autocompletion=options.complete_stage
        ),
    ] = None,
    force: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STAGE",
            help="Compute this stage afresh, and all that depends on it. Repeatable.",
            autocompletion=options.complete_stage,
        ),
    ] = None,
    to: Annotated[
        Path | None,
        typer.Option(help="Also write this, as `c2f export` would. {name} is the video's name."),
    ] = None,
    overwrite: rendering.OverwriteOption = False,
    out: options.OutsOption = None,
    cache: options.CacheOption = None,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count what would be computed, and change no result.")
    ] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Find the moving subject, and write a mask for each frame."""
    started = time.perf_counter()
    from c2f.runs.job import open_jobs
    from c2f.runs.runner import Runner

    values = options.parse_settings(settings)
    outputs = _outputs(video, to, out, until, overwrite) if to else {}
    opened = open_jobs(video, workflow, values, out=out, cache=cache, start=start, end=end, fps=fps)
    failures = {path: job for path, job in opened.items() if isinstance(job, Exception)}
    jobs = {path: job for path, job in opened.items() if not isinstance(job, Exception)}
    is_batch = len(video) > 1
    statuses = [complain(error, f"{path}: " * is_batch) for path, error in failures.items()]

    with stage_bars() as on_progress:
        runner = Runner(workers, scheduler, on_progress)
        act = runner.forecast if dry_run else runner.run_all
        outcomes = act([*jobs.values()], until, force or ()) if jobs else []
    seconds = time.perf_counter() - started

    documents: dict[Path, dict[str, object]] = {}
    for (path, job), outcome in zip(jobs.items(), outcomes, strict=True):
        if isinstance(outcome, Exception):
            failures[path] = outcome
            statuses.append(complain(outcome, f"{path}: " * is_batch))
            continue
        report = outcome if isinstance(outcome, Mapping) else outcome.report
        _summarise_counts(job, report, None if dry_run else seconds)
        if not isinstance(outcome, Mapping):
            _summarise_result(outcome)
            try:
                if path in outputs:
                    _export(outcome, outputs[path], overwrite)
            except Exception as error:
                failures[path] = error
                statuses.append(complain(error, f"{path}: " * is_batch))
        stages = {name: asdict(stage) for name, stage in report.items()}
        documents[path] = {"frames": len(job.video.frames), "seconds": seconds, "stages": stages}

    if as_json and is_batch:
        documents |= {path: {"error": str(error)} for path, error in failures.items()}
        videos = {str(path): documents[path] for path in opened}
        print(json.dumps({"seconds": seconds, "videos": videos}))
    elif as_json and documents:
        print(json.dumps(documents[video[0]]))
    raise typer.Exit(min(statuses, default=0))


def _outputs(
    videos: list[Path], to: Path, out: Path | None, until: str | None, overwrite: bool
) -> dict[Path, Path]:
    """Where each video's export goes. What would stop one is refused before anything runs."""
    from c2f.errors import InputError
    from c2f.render.export import formats_for
    from c2f.render.output import Output
    from c2f.render.settings import Cutout

    if until is not None:
        raise InputError("--to needs a whole run. Leave out --until.")
    outputs = {item.video: item.to for item in batch.items_of(videos, to, out)}
    for each in outputs.values():
        Output(each, formats_for(Cutout(), each), overwrite=overwrite).check()
    return outputs


def _export(result: Result, to: Path, overwrite: bool) -> None:
    from c2f.render.export import export

    with rendering.writing(result, to) as show:
        export(result, to, overwrite=overwrite, on_progress=show)


def _summarise_counts(job: Job, report: Report, seconds: float | None) -> None:
    computed = {name: stage.computed for name, stage in report.items() if stage.computed}
    cached = sum(stage.cached for stage in report.values())
    what = ", ".join(f"{name} {clips}" for name, clips in computed.items())
    work = f"{counted(sum(computed.values()), 'clip')} ({what})" if computed else "nothing"
    frames = counted(len(job.video.frames), "frame")
    timed = ". Would compute" if seconds is None else f" in {seconds:.1f} s. Computed"
    console.print(f"{job.video.path}: {frames}{timed} {work}; {cached} cached.")


def _summarise_result(result: Result) -> None:
    from c2f.objects.remarks import remarks
    from c2f.pipeline.storage.store import folder_size
    from c2f.results.names import MASKS, PREVIEW

    folder = options.shortened(result.folder)
    if "masks" not in result.record.stages:
        console.print(
            f"Stopped before the masks. Look at the stages in {folder} with `c2f inspect`."
        )
    else:
        console.print(f"Masks: {folder / MASKS}  Preview: {folder / PREVIEW}")
        for remark in remarks(result):
            console.print(remark)
        if result.area.any() and (stretches := result.doubtful()):
            shown = [f"{s[0]}-{s[-1]}" if len(s) > 1 else f"{s[0]}" for s in stretches]
            more = len(shown) - STRETCHES_SHOWN
            listed = ", ".join(shown[:STRETCHES_SHOWN]) + f" and {more} more" * (more > 0)
            console.print(f"Worth a look with `c2f view`: frames {listed}.")
    rendering.remark_on_range(result)
    size, cache = folder_size(result.cache), options.shortened(result.cache)
    advice = f' Free what no result needs with `c2f cache prune --cache "{cache}"`.'
    console.print(f"Cache: {size_text(size)} in {cache}.{advice * (size >= LARGE_CACHE)}")
