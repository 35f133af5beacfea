"""Each stage's time, beside the time that merely decoding and copying its arrays takes."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

import c2f
from benchmarks.bench import Bench, Row, timed
from c2f.pipeline.clips import LENGTH as CLIP
from c2f.pipeline.storage.store import Entry, folder_size


def stages(bench: Bench) -> Iterator[Row]:
    """milliseconds a frame on one worker; the limit is decoding and one copy of the arrays"""
    video, out = bench.video(6 * CLIP), bench.folder / "stages.c2f"
    # Untimed, so that no stage pays for importing a library.
    c2f.run(video, bench.workflow, out=bench.folder / "first.c2f", end=9, workers=1)
    job = c2f.Job.open(video, bench.workflow, out=out, end=bench.frames(6 * CLIP) - 1)
    result, frames = c2f.Runner(workers=1).run(job), job.video.frames
    decoding = timed(lambda: deque(job.video.read(frames), maxlen=0))
    names = [name for name, stage in result.report.items() if stage.computed]
    costs = {name: _array_costs(result.entry(name), bench) for name in names}
    rows = {}
    for name in names:
        stage, (_, storing) = job.workflow.stage(name), costs[name]
        copying = sum(costs[each][0] for each in {name, *job.workflow.inputs(name)} & {*names})
        limit = copying + decoding * ("video" in stage.arguments)
        size = folder_size(result.entry(name).path)
        rows[name] = np.array([result.report[name].seconds, storing, limit, size / 1e6])
    for name, row in (*rows.items(), ("all", np.sum(list(rows.values()), axis=0))):
        columns = "ms", "of which storing", "plain limit", "cache kB"
        yield {"stage": name, **dict(zip(columns, row * 1000 / len(frames), strict=True))}


def _array_costs(entry: Entry, bench: Bench) -> tuple[float, float]:
    """The seconds to copy a stage's product in memory, and to store it."""
    twin, copying, storing = replace(entry, root=bench.folder / "twin"), 0.0, 0.0
    for clip in entry.clips:
        product = {
            array: entry.read(array, clip)[... if per == "frame" else (0, ...)]
            for array, per in entry.arrays.items()
        }
        copying += sum(timed(array.copy) for array in product.values())
        storing += timed(partial(twin.write, clip, product))
    return copying, storing
