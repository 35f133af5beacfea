"""Add and undo corrections, and bring the masks up to date."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from c2f.corrections.adopting import within
from c2f.corrections.assigning import assigned
from c2f.corrections.checks import check
from c2f.corrections.converting import converted
from c2f.corrections.file import editing
from c2f.errors import InputError
from c2f.media.reading.masks import binarise, read_mask
from c2f.objects.listing import Selector
from c2f.results.changes import Change, changes_in
from c2f.results.result import Result
from c2f.runs.computing import OnProgress, leased, worker_count
from c2f.runs.job import AnyPath, Job
from c2f.runs.last import last_job
from c2f.runs.runner import Runner
from c2f.stages.contract.products import MAIN
from c2f.stages.contract.strokes import Correction, Stroke, run_lengths
from c2f.stages.contract.types import Size
from c2f.workflows.stage import validated

log = logging.getLogger(__name__)

DOTS_ACROSS = 40
"""How many dots of the usual size fit along the frame's shorter side."""

type Point = Sequence[float]
type Line = Sequence[Point]


def correct(
    video: AnyPath,
    frame: int | str,
    *,
    keep: Iterable[Point | Line] = (),
    drop: Iterable[Point | Line] = (),
    radius: int | None = None,
    strokes: Iterable[Stroke] = (),
    mask: AnyPath | NDArray[Any] | None = None,
    object: Selector | None = None,
    reach: int | str = "shot",
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Save one correction, and repeat the last run with it. `Result.changes` says what it did.

    `frame` is a number, or a time such as "4.0s". `keep` and `drop` hold dots (x, y) and lines
    [(x, y), ...] of `radius`, in the displayed frame's pixels. `mask` is an image or an (H, W)
    array for the whole frame, and the strokes lie on top of it. `object` is the id, name or
    "FRAME:x:y" of the object that the strokes correct. `reach` is the number of frames for which
    the correction is followed each way.
    """
    job = last_job(video, out=out, cache=cache)
    frame = _frame(job, frame)
    radius = usual_radius(job.video.size) if radius is None else radius
    drawn = [*strokes, *(_stroke("keep", each, radius) for each in keep)]
    drawn += [_stroke("drop", each, radius) for each in drop]
    runs = "" if mask is None else _runs(mask, job.video.size)
    correction = Correction(frame=frame, strokes=tuple(drawn), mask=runs, reach=_reach(reach))
    check(correction, job.video)
    if object is not None and runs:
        raise InputError("A mask shows every object. Leave the object out, or use `c2f pick`.")
    _warn_if_changed(job)
    runner = Runner(worker_count(workers), on_progress=on_progress)
    with leased([job]):
        [for_the_objects] = runner.fill([job], "objects")
        correction = within(job.result().shot(frame), job.video.frames, correction)
        correction = assigned(correction, job.result(), object)
        before = converted(job)
        after = added(before, correction)
        log.info("Saved correction %d in %s.", len(after.corrections), job.folder.path)
        result = _compared(before, after, runner)
    for name, earlier in for_the_objects.items():
        result.report[name].include(earlier)
    return result


def undo(
    video: AnyPath,
    number: int | None = None,
    *,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Delete a correction, and repeat the last run without it. `Result.changes` says what it did.

    `number` is its place in `list_corrections`, from 1. By default it is the newest.
    """
    job = last_job(video, out=out, cache=cache)
    if not (count := len(job.corrections)):
        raise InputError(f"{job.folder.path} has no correction to undo. Is it the right --out?")
    number = count if number is None else number
    if number not in range(1, count + 1):
        raise InputError(f"There is no correction {number}. Choose from 1 to {count}.")
    runner, gone = (
        Runner(worker_count(workers), on_progress=on_progress),
        job.corrections[number - 1],
    )
    _warn_if_changed(job)
    with leased([job]):
        after = removed(job, gone, later=job.corrections[number:].count(gone))
        log.info("Undid the correction on frame %d in %s.", gone.frame, job.folder.path)
        return _compared(job, after, runner)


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


def removed(job: Job, correction: Correction, later: int = 0) -> Job:
    """Delete a correction that `later` equal ones follow, and give the job without it."""
    with editing(job.folder, job.video, job.footage.digest) as corrections:
        equal = [index for index, each in enumerate(corrections) if each == correction]
        for index in equal[::-1][later : later + 1]:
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
    return "; ".join(parts) + f" (reach {correction.reach})" * (correction.reach is not None)


def _compared(before: Job, after: Job, runner: Runner) -> Result:
    """Run the later job, and compare the clips whose labels may differ from the earlier one's."""
    result, changes = runner.run(after), dict[int, Change]()
    Runner(runner.workers).fill([before], "labels")
    old, new = before.result().entry("labels"), result.entry("labels")
    for clip, key in before.graph.digests["labels"].items():
        if key != after.graph.digests["labels"][clip]:
            frames = (result.video.frames[row] for row in result.clips.rows(clip))
            changes |= changes_in(frames, old.read(MAIN, clip), new.read(MAIN, clip))
    return replace(result, changes=changes)


def _warn_if_changed(job: Job) -> None:
    if not repeats_last_run(job):
        log.warning(
            "The video, settings, corrections or c2f changed after the last run, "
            "so masks far from this correction may change too."
        )


def _frame(job: Job, position: int | str) -> int:
    """The frame of the job's range that a number or a time names."""
    if isinstance(position, str):
        is_negative = position.startswith("-") and position[1:].isdecimal()
        timeline = job.video.source.timeline
        position = int(position) if is_negative else timeline.locate(position, "--frame")
    job.result().row(position)
    return position


def _reach(reach: int | str) -> int | None:
    if reach == "shot":
        return None
    if not re.fullmatch("[0-9]{1,9}", str(reach)):
        raise InputError(f'Cannot read the reach {reach!r}. Give a number of frames, or "shot".')
    return int(reach)


def _stroke(kind: Literal["keep", "drop"], given: Point | Line, radius: int) -> Stroke:
    try:
        line = np.floor(np.array(given, float, ndmin=2))
    except TypeError, ValueError:
        line = np.empty(0)
    if line.shape[1:] != (2,) or not np.isfinite(line).all():
        raise InputError(f"Cannot {kind} {given!r}. Give a list of points, each (x, y), or lines.")
    points = [(int(x), int(y)) for x, y in line]
    return validated(Stroke, {"kind": kind, "points": points, "radius": radius}, kind)


def _runs(mask: AnyPath | NDArray[Any], size: Size) -> str:
    if isinstance(mask, str | PathLike):
        name, subject = str(mask), read_mask(Path(mask))
    else:
        name, subject = "The mask", binarise(np.asarray(mask), "The mask")
    if subject.shape != size[::-1]:
        found = "x".join(map(str, subject.shape[::-1]))
        raise InputError(f"{name} is {found}. Give one of the frame's size, {size[0]}x{size[1]}.")
    return run_lengths(subject)
