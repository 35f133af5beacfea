"""Pick an object by clicks, a box or a mask, and take a pick back."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.corrections.checks import check_pick
from c2f.corrections.file import editing_steps
from c2f.errors import InputError
from c2f.media.reading.labels import ids_in, read_ids
from c2f.media.reading.masks import binarise, read_mask
from c2f.objects.choosing import checked_name, dropping_all, with_step
from c2f.objects.history import Name, Step, reference_to
from c2f.objects.listing import Object
from c2f.results.result import Result
from c2f.runs.computing import OnProgress, compute, leased, worker_count
from c2f.runs.job import AnyPath, Job
from c2f.runs.last import last_job
from c2f.runs.runner import Runner
from c2f.stages.contract.objects import LAST_ID, MOST_OBJECTS, Pick, needs_finding
from c2f.stages.contract.strokes import run_lengths
from c2f.stages.contract.types import Bools, Bytes, Size
from c2f.stages.labelling.maps import areas, stretched
from c2f.stages.labelling.places import replaced
from c2f.stages.pick_count import PICK_COUNT
from c2f.workflows.workflow import Workflow

log = logging.getLogger(__name__)

type Numbers = Sequence[float]


@dataclass(frozen=True)
class Picked:
    ids: tuple[int, ...]
    result: Result


def pick(
    video: AnyPath,
    frame: int,
    *,
    at: Iterable[Numbers] = (),
    not_at: Iterable[Numbers] = (),
    box: Numbers | None = None,
    mask: AnyPath | NDArray[Any] | None = None,
    name: str | None = None,
    only: bool = False,
    workflow: Workflow | AnyPath | None = None,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
) -> Picked:
    """Save a pick, and repeat the last run with it. A pick on an object replaces that object.

    `at` and `not_at` are clicks (x, y), and `box` is (left, top, right, bottom), in the displayed
    frame's pixels. `mask` is an image or an (H, W) array; each index of an indexed one becomes an
    object with that id. `only` drops every other object.
    """
    runner = Runner(worker_count(workers), on_progress=on_progress)
    job = last_job(video, out=out, cache=cache, workflow=workflow)
    step = pick_step(
        job, frame, runner, at=at, not_at=not_at, box=box, mask=mask, name=name, only=only
    )
    with editing_steps(job.folder, job.video, job.footage.digest) as steps:
        steps.append(step)
    return Picked(
        tuple(each.id for each in step.picks), runner.run(replace(job, steps=tuple(steps)))
    )


def pick_step(
    job: Job,
    frame: int,
    runner: Runner,
    *,
    at: Iterable[Numbers] = (),
    not_at: Iterable[Numbers] = (),
    box: Numbers | None = None,
    mask: AnyPath | NDArray[Any] | None = None,
    name: str | None = None,
    only: bool = False,
) -> Step:
    """What `pick` would save. This computes the job's objects, and the pick on its own frame."""
    picks, has_ids = _picks(job, frame, at, not_at, box, mask)
    if name is not None and len(picks) > 1:
        raise InputError("The mask holds several objects. Name each with `c2f objects --rename`.")
    name = None if name is None else checked_name(name)
    last = job.folder.record()
    is_first = last is None or last.workflow != job.workflow.base
    step = Step(choices=dropping_all(job.decisions, unseen=is_first) if only else ())
    step = _placed(job, step, picks, has_ids, name, runner)
    _check_count(with_step(job, step), runner)
    return step


def undo_pick(
    video: AnyPath,
    *,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Take back the newest pick, with all that it replaced or dropped, and repeat the last run."""
    runner = Runner(worker_count(workers), on_progress=on_progress)
    job = last_job(video, out=out, cache=cache)
    if not job.decisions.picks:
        raise InputError(f"{job.folder.path} has no pick to undo. Is it the right --out?")
    with editing_steps(job.folder, job.video, job.footage.digest) as steps:
        for index in [i for i, step in enumerate(steps) if step.picks][-1:]:
            log.info("Undid the pick on frame %d.", steps[index].picks[0].frame)
            gone = {reference_to(each) for each in steps[index].picks}
            later = (step.without(gone) for step in steps[index + 1 :])
            steps[index:] = [step for step in later if step != Step()]
    return runner.run(replace(job, steps=tuple(steps)))


def preview_pick(
    job: Job,
    frame: int,
    *,
    at: Iterable[Numbers] = (),
    not_at: Iterable[Numbers] = (),
    box: Numbers | None = None,
) -> Bytes:
    """What a pick would take on its own frame: 255 on it, at the displayed size. It is not saved.

    This computes one clip of the stage `picks`, and whatever that lacks.
    """
    [trial], _ = _picks(job, frame, at, not_at, box, None)
    trial = trial.model_copy(update={"id": _fresh_id(each.id for each in job.decisions.picks)})
    outlines = _outlines(with_step(job, Step(picks=(trial,))), frame, Runner())
    return stretched((outlines == trial.id) * np.uint8(255), job.video.size)


def _picks(
    job: Job,
    frame: int,
    at: Iterable[Numbers],
    not_at: Iterable[Numbers],
    box: Numbers | None,
    mask: AnyPath | NDArray[Any] | None,
) -> tuple[list[Pick], bool]:
    """The picks that the arguments describe, and whether a mask gave them their ids."""
    job.result().row(frame)
    on, off = ([_pixels(point, 2) for point in points] for points in (at, not_at))
    if mask is not None:
        if on or off or box is not None:
            raise InputError("A mask is a whole pick. Give it without clicks or a box.")
        masks, has_ids = _masks(mask, job.video.size)
        return [Pick(id=n, frame=frame, mask=run_lengths(masks[n])) for n in masks], has_ids
    corners = None if box is None else _corners(_pixels(box, 4), job.video.size)
    described = Pick.model_validate({"id": 1, "frame": frame, "on": on, "off": off, "box": corners})
    check_pick(described, job.video)
    return [described], False


def _placed(
    job: Job, step: Step, picks: list[Pick], has_ids: bool, name: str | None, runner: Runner
) -> Step:
    """The step with the picks, given the ids and names of the objects that they replace."""
    frame, base = picks[0].frame, with_step(job, step)
    listed, ids = _objects_so_far(base, frame, runner)
    taken = [each.id for each in job.decisions.picks]
    if not has_ids:
        picks = [picks[0].model_copy(update={"id": _fresh_id([*taken, *(o.id for o in listed)])})]
    outlines = _outlines(with_step(base, Step(picks=tuple(picks))), frame, runner)
    gone: list[Object] = []
    placed, names = [], []
    for each in picks:
        if not (outline := outlines == each.id).any():
            raise InputError("The pick takes nothing. Click nearer the middle, or give a box.")
        under = _under(outline, ids, [thing for thing in listed if frame in thing.shot])
        if not has_ids and under and (under[0].pick or under[0].id not in taken):
            each = each.model_copy(update={"id": under[0].id})
        placed.append(each)
        gone += [*under, *(o for o in listed if o.id == each.id and frame in o.shot)]
        if given := name or next((o.name for o in under if o.name != o.kind), None):
            names.append(Name(name=given, of=reference_to(each)))
    replaces = tuple(dict.fromkeys(each.pick for each in gone if each.pick))
    additions = {"replaces": replaces, "picks": tuple(placed), "names": tuple(names)}
    return step.without(replaces).model_copy(update=additions)


def _check_count(job: Job, runner: Runner) -> None:
    """Refuse more picks in a shot than the workflow follows, before any is saved."""
    for name, stage in job.workflow.stages.items():
        if stage.product is PICK_COUNT and len(job.decisions.picks) > MOST_OBJECTS:
            with leased([job]):
                runner.fill([job], name)


def _objects_so_far(
    job: Job, frame: int, runner: Runner
) -> tuple[tuple[Object, ...], Bytes | None]:
    """The job's objects, and their ids on a frame."""
    has_picks = any(each.frame in job.video.frames for each in job.decisions.picks)
    if not (has_picks or needs_finding(job.decisions.choices)):
        return (), None
    with leased([job]):
        runner.fill([job], "objects")
        result = job.result()
        return result.objects, result.at("objects", frame)


def _outlines(job: Job, frame: int, runner: Runner) -> Bytes:
    """The ids of the job's picks on one frame, at the working size."""
    with leased([job]):
        [outcome] = compute(
            [(job, job.plan("picks", frame))], runner.workers, None, runner.on_progress
        )
        if outcome.error:
            raise outcome.error
        return job.result().at("picks", frame)


def _under(outline: Bools, ids: Bytes | None, listed: list[Object]) -> list[Object]:
    """The objects that a pick replaces, the one that shares most with it first."""
    if ids is None:
        return []
    is_replaced, shared = replaced(ids, outline), areas(ids * outline)
    return sorted((o for o in listed if is_replaced[o.id]), key=lambda o: -shared[o.id])


def _fresh_id(taken: Iterable[int]) -> int:
    used = set(taken)
    after = max(used, default=0)
    for number in chain(range(after + 1, LAST_ID + 1), range(1, after)):
        if number not in used:
            return number
    raise InputError(f"All {LAST_ID} ids are in use. Run a part of the video with its own --out.")


def _pixels(numbers: Numbers, count: int) -> list[int]:
    if np.shape(numbers) != (count,) or not np.isfinite(numbers).all():
        form = "a list of points, each (x, y)" if count == 2 else "(left, top, right, bottom)"
        raise InputError(f"Cannot pick by {numbers!r}. Give {form}.")
    return [int(number // 1) for number in numbers]


def _corners(box: list[int], size: Size) -> list[int]:
    """A box may be dragged in any direction, and over the frame's edge."""
    corners = np.clip(np.sort(np.reshape(box, (2, 2)), axis=0), 0, np.subtract(size, 1))
    return [int(each) for each in corners.ravel()]


def _masks(mask: AnyPath | NDArray[Any], size: Size) -> tuple[dict[int, Bools], bool]:
    """Each object's mask by its id, and whether the ids are the mask's own."""
    if isinstance(mask, str | PathLike):
        name, subject, ids = str(mask), read_mask(Path(mask)), read_ids(Path(mask))
    else:
        name, levels = "The mask", np.asarray(mask)
        subject, ids = binarise(levels, name), ids_in(levels)
    if subject.shape != size[::-1]:
        found = "x".join(map(str, subject.shape[::-1]))
        raise InputError(f"{name} is {found}. Give one of the frame's size, {size[0]}x{size[1]}.")
    numbered = subject.view(np.uint8) if ids is None else ids
    if not numbered.any():
        raise InputError(f"{name} is empty. Paint the object white on black.")
    return {n: numbered == n for n in np.flatnonzero(areas(numbered)).tolist()}, ids is not None
