"""Add and undo corrections, and bring the masks up to date."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from c2f.corrections.adopting import within
from c2f.corrections.checks import check
from c2f.corrections.file import editing
from c2f.errors import InputError
from c2f.media.reading.masks import binarise, read_mask
from c2f.results.result import Result
from c2f.runs.computing import OnProgress, leased, worker_count
from c2f.runs.job import AnyPath, Job
from c2f.runs.last import last_job
from c2f.runs.runner import Runner
from c2f.stages.contract.strokes import Correction, Stroke, run_lengths
from c2f.stages.contract.types import Size
from c2f.workflows.stage import validated

log = logging.getLogger(__name__)

DOTS_ACROSS = 40
"""How many dots of the usual size fit along the frame's shorter side."""

type Point = Sequence[float]


def correct(
    video: AnyPath,
    frame: int,
    *,
    keep: Iterable[Point] = (),
    drop: Iterable[Point] = (),
    radius: int | None = None,
    strokes: Iterable[Stroke] = (),
    mask: AnyPath | NDArray[Any] | None = None,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Save one correction, and repeat the last run with it.

    `keep` and `drop` are dots (x, y) of `radius`, in the displayed frame's pixels. `mask` is
    an image or an (H, W) array for the whole frame. Strokes and dots lie on top of it.
    """
    job = last_job(video, out=out, cache=cache)
    expected = job.result()
    expected.row(frame)
    radius = usual_radius(job.video.size) if radius is None else radius
    dots = [_dot("keep", point, radius) for point in keep]
    dots += [_dot("drop", point, radius) for point in drop]
    runs = "" if mask is None else _runs(mask, job.video.size)
    correction = Correction(frame=frame, strokes=(*strokes, *dots), mask=runs)
    check(correction, job.video)
    _warn_if_changed(job)
    runner = Runner(worker_count(workers), on_progress=on_progress)
    with leased([job]):
        [for_the_shot] = runner.fill([job], "shots")
        job = added(job, within(expected.shot(frame), job.video.frames, correction))
        log.info("Saved correction %d in %s.", len(job.corrections), job.folder.path)
        result = runner.run(job)
    for name, earlier in for_the_shot.items():
        result.report[name].include(earlier)
    return result


def undo(
    video: AnyPath,
    *,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Delete the newest correction, and repeat the last run without it."""
    job = last_job(video, out=out, cache=cache)
    if not job.corrections:
        raise InputError(f"{job.folder.path} has no correction to undo. Is it the right --out?")
    runner, newest = Runner(worker_count(workers), on_progress=on_progress), job.corrections[-1]
    _warn_if_changed(job)
    job = removed(job, newest)
    log.info("Undid the correction on frame %d in %s.", newest.frame, job.folder.path)
    return runner.run(job)


def list_corrections(
    video: AnyPath, *, out: AnyPath | None = None, cache: AnyPath | None = None
) -> tuple[Correction, ...]:
    """The corrections that apply to the video as it is now, oldest first."""
    return listing_job(video, out=out, cache=cache).corrections


def listing_job(video: AnyPath, *, out: AnyPath | None, cache: AnyPath | None) -> Job:
    """A job with the last run's range and corrections, which needs none of that run's code."""
    return last_job(video, out=out, cache=cache, workflow="default")


def added(job: Job, correction: Correction) -> Job:
    """Save a correction, and give the job that includes it."""
    check(correction, job.video)
    with editing(job.folder, job.video, job.footage.digest) as corrections:
        corrections.append(correction)
    return replace(job, corrections=tuple(corrections))


def removed(job: Job, correction: Correction) -> Job:
    """Delete the newest correction that equals this one, and give the job without it."""
    with editing(job.folder, job.video, job.footage.digest) as corrections:
        for index in [i for i, each in enumerate(corrections) if each == correction][-1:]:
            del corrections[index]
    return replace(job, corrections=tuple(corrections))


def repeats_last_run(job: Job) -> bool:
    """Whether the job gives the masks that are in its folder, if there are any."""
    record = job.folder.record()
    return record is None or record.stages["masks"].key == job.graph.keys["masks"]


def usual_radius(size: Size) -> int:
    return max(round(min(size) / DOTS_ACROSS / 2), 2)


def describe(correction: Correction) -> str:
    """For example, `keep 310,220; drop a line from 12,40`."""
    parts = ["a whole mask"] if correction.mask else []
    for stroke in correction.strokes:
        x, y = stroke.points[0]
        parts.append(f"{stroke.kind} {'a line from ' if stroke.points[1:] else ''}{x},{y}")
    return "; ".join(parts)


def _warn_if_changed(job: Job) -> None:
    if not repeats_last_run(job):
        log.warning(
            "The video, settings, corrections or c2f changed after the last run, "
            "so masks far from this correction may change too."
        )


def _dot(kind: Literal["keep", "drop"], point: Point, radius: int) -> Stroke:
    if np.shape(point) != (2,) or not np.isfinite(point).all():
        raise InputError(f"Cannot {kind} {point!r}. Give a list of points, each (x, y).")
    values = {"kind": kind, "points": [[int(value // 1) for value in point]], "radius": radius}
    return validated(Stroke, values, kind)


def _runs(mask: AnyPath | NDArray[Any], size: Size) -> str:
    if isinstance(mask, str | PathLike):
        name, subject = str(mask), read_mask(Path(mask))
    else:
        name, subject = "The mask", binarise(np.asarray(mask), "The mask")
    if subject.shape != size[::-1]:
        found = "x".join(map(str, subject.shape[::-1]))
        raise InputError(f"{name} is {found}. Give one of the frame's size, {size[0]}x{size[1]}.")
    return run_lengths(subject)
