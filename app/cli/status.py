"""`c2f graph status`."""

import json
from dataclasses import asdict

from c2f.cli import options
from c2f.cli.display import console, print_table, size_text


def status(
    video: options.VideoOption,
    workflow: options.LastWorkflowOption = None,
    settings: options.SetOption = None,
    start: options.StartOption = None,
    end: options.EndOption = None,
    fps: options.FpsOption = None,
    out: options.OutOption = None,
    cache: options.CacheOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Show what is cached, and why the rest would run.

    Given a workflow, settings or a range, it describes `graph run` with the same arguments.
    Otherwise it describes a repeat of the last run.
    """
    from c2f.results.folder import ResultFolder
    from c2f.runs.job import Job
    from c2f.runs.last import last_job
    from c2f.tuning.status import stage_status

    if any(each is not None for each in (workflow, settings, start, end, fps)):
        chosen = workflow or "default", options.parse_settings(settings)
        job = Job.open(video, *chosen, out=out, cache=cache, start=start, end=end, fps=fps)
        console.print(f"Comparing these arguments with {job.folder.path}.")
    else:
        latest = next(iter(ResultFolder.of(video, out).records()), None)
        job = last_job(video, out=out, cache=cache, record=latest)
        basis = "Using the last run's settings in" if latest else "There is no run yet in"
        console.print(f"{basis} {job.folder.path}.")
    stages = stage_status(job)
    if as_json:
        documents = {name: asdict(stage) for name, stage in stages.items()}
        print(json.dumps({"frames": len(job.video.frames), "stages": documents}))
        return
    print_table(
        ["stage", "clips cached", "size", "why the rest would run"],
        [(name, f"{s.cached}/{s.clips}", size_text(s.bytes), s.why) for name, s in stages.items()],
    )
