"""`c2f graph run`."""

import json
import time
from dataclasses import asdict

from c2f.cli import options
from c2f.cli.display import stage_bars


def run(
    video: options.VideoOption,
    workflow: options.WorkflowOption = "default",
    settings: options.SetOption = None,
    out: options.OutOption = None,
    cache: options.CacheOption = None,
    workers: options.WorkersOption = None,
) -> None:
    """Find the moving subject, and write a mask for each frame."""
    import c2f

    started = time.perf_counter()
    with stage_bars() as on_progress:
        values = options.parse_settings(settings)
        result = c2f.run(
            video, workflow, values, out=out, cache=cache, workers=workers, on_progress=on_progress
        )
    stages = {name: asdict(stage) for name, stage in result.report.items()}
    seconds = time.perf_counter() - started
    print(json.dumps({"frames": len(result.video.frames), "seconds": seconds, "stages": stages}))
