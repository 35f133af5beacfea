"""Whole runs, each in a process of its own."""

import shlex
import sys
from collections.abc import Iterator

import dask.order

from benchmarks.bench import Bench, Row, measure, timed
from c2f import Job
from c2f.demo.scenes import RATE
from c2f.media.video import open_video
from c2f.pipeline.clips import LENGTH as CLIP
from c2f.pipeline.execution.execute import TASKS_AT_ONCE
from c2f.pipeline.execution.tasks import dask_graphs

BASELINE = (sys.executable, "-m", "benchmarks.baseline", "{video}", "{frames}")


def sizes(bench: Bench) -> Iterator[Row]:
    """short videos from 240p to 4K"""
    for size, seconds in ("240p", 1), ("480p", 12), ("1080p", 12), ("4K", 2):
        yield {"video": size, **bench.run(bench.generated(size, seconds * RATE)).row()}


def long(bench: Bench) -> Iterator[Row]:
    """five minutes of 1080p, times --scale"""
    yield bench.run(bench.generated("1080p", 5 * 60 * RATE)).row()


def baseline(bench: Bench) -> Iterator[Row]:
    """the whole video by c2f, and its first clip by the baseline"""
    video = bench.video(20 * CLIP)
    frames = min(bench.frames(CLIP), len(open_video(video).frames))
    words = shlex.split(bench.baseline) or BASELINE
    command = [w.replace("{video}", str(video)).replace("{frames}", str(frames)) for w in words]
    theirs, ours = measure(command), bench.run(video)
    speed = frames / theirs.seconds
    yield {"": "c2f", **ours.row(), "times as fast": ours.frames / ours.usage.seconds / speed}
    yield {"": "baseline", "frames": frames, "seconds": theirs.seconds, "frames/s": speed} | {
        "cores busy": theirs.cpu_seconds / theirs.seconds,
        "peak MB": theirs.peak_bytes / 1e6,
    }


def workers(bench: Bench) -> Iterator[Row]:
    """one worker against two, on 20 clips"""
    video, end = bench.video(20 * CLIP), bench.frames(20 * CLIP) - 1
    one, two = (bench.run(video, "--end", end, "--workers", count) for count in (1, 2))
    yield {"workers": 1, **one.row()}
    yield {"workers": 2, **two.row(), "times as fast": one.usage.seconds / two.usage.seconds}


def length(bench: Bench) -> Iterator[Row]:
    """ten times the length, at 480p"""
    video, frames = bench.generated("480p", 90 * CLIP), bench.frames(9 * CLIP)
    short, tenfold = (bench.run(video, "--end", count - 1) for count in (frames, 10 * frames))
    yield short.row()
    yield tenfold.row() | {
        "times the time": tenfold.usage.seconds / short.usage.seconds,
        "times the memory": tenfold.usage.peak_bytes / short.usage.peak_bytes,
    }


def plan(bench: Bench) -> Iterator[Row]:
    """planning an hour of video"""
    video = bench.generated("240p", 3600 * RATE)
    dry = bench.run(video, "--dry-run")
    yield {"step": f"c2f graph run --dry-run, {dry.frames} frames", "seconds": dry.usage.seconds}
    job = Job.open(video, bench.workflow, out=bench.folder / "plan.c2f")
    yield {"step": "of which digests and the plan", "seconds": timed(job.plan)}
    parts = map(dask.order.order, dask_graphs([job.plan()], TASKS_AT_ONCE, {}))
    yield {"step": "build and order the first tasks", "seconds": timed(lambda: next(parts))}
    yield {"step": "the other tasks, spread over the run", "seconds": timed(lambda: list(parts))}
