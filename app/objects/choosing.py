"""Choose which objects are kept, name them, and bring the result up to date."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from c2f.corrections.file import editing_steps
from c2f.errors import InputError
from c2f.objects.history import Decisions, Name, Step, reference_to
from c2f.objects.listing import PLACE, Object, Selector, reference_of, select
from c2f.pipeline.errors import DamagedClip
from c2f.results.result import Result
from c2f.runs.computing import OnProgress, worker_count
from c2f.runs.job import AnyPath, Job
from c2f.runs.last import last_job, load
from c2f.runs.runner import Runner
from c2f.stages.contract.objects import Choice, needs_finding

log = logging.getLogger(__name__)

type Selectors = Iterable[Selector] | Selector


def choose(
    video: AnyPath,
    *,
    keep: Selectors = (),
    drop: Selectors = (),
    also: Selectors = (),
    rename: Mapping[Selector, str] | None = None,
    reset: bool = False,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Save choices and names, and repeat the last run with them. With none, only load that run.

    keep: keep these, and drop all others. drop: drop these. also: keep these too.
    reset: first forget every earlier choice. Picks and names stay.
    """
    runner = Runner(worker_count(workers), on_progress=on_progress)
    names = {selector: checked_name(name) for selector, name in (rename or {}).items()}

    def planned(result: Result) -> tuple[list[Object], Step]:
        kept, dropped, more = (select(result, each) for each in (keep, drop, also))
        if both := [each for each in dropped if each in (*kept, *more)]:
            raise InputError(f"Cannot both keep and drop object {both[0].id}. Leave one out.")
        choices = (
            Choice(keep=each not in dropped, of=reference_of(result, each))
            for each in (*kept, *more, *dropped)
        )
        named = (
            Name(name=name, of=reference_of(result, each))
            for selector, name in names.items()
            for each in select(result, selector)
        )
        return kept, Step(choices=tuple(choices), names=tuple(named))

    result = load(video, out=out, cache=cache, on_progress=on_progress)
    result, (kept, step) = with_objects(result, planned, runner)
    if not (reset or step.choices or step.names):
        return result
    result.video.close()
    job = last_job(video, out=out, cache=cache)
    _ = job.graph  # Now, so that nothing is saved for a workflow that cannot run.
    with editing_steps(job.folder, job.video, job.footage.digest) as steps:
        if reset:
            cleared = (each.model_copy(update={"choices": ()}) for each in steps)
            steps[:] = [each for each in cleared if each != Step()]
        others = dropping_all(Decisions.after(steps)) if kept else ()
        if step != Step():
            steps.append(step.model_copy(update={"choices": (*others, *step.choices)}))
    return runner.run(replace(job, steps=tuple(steps)))


def with_objects[T](
    result: Result, read: Callable[[Result], T], runner: Runner
) -> tuple[Result, T]:
    """Read a run's objects. A run that has none, or has lost them, is repeated first."""
    try:
        if "objects" in result.record.stages:
            _ = result.objects
            return result, read(result)
    except DamagedClip:
        log.warning("%s has lost the objects; restoring them.", result.cache)
    result = runner.run(last_job(result.video.path, out=result.folder, cache=result.cache))
    return result, read(result)


def dropping_all(decisions: Decisions, unseen: bool = False) -> tuple[Choice, ...]:
    """Choices that drop every object, whether found or picked."""
    found = Choice(keep=False, unseen=unseen or not needs_finding(decisions.choices))
    return found, *(Choice(keep=False, of=reference_to(pick)) for pick in decisions.picks)


def with_step(job: Job, step: Step) -> Job:
    """The job with one more step, which is not saved."""
    return replace(job, steps=(*job.steps, step))


def checked_name(name: str) -> str:
    name = name.strip()
    if not name or name.isdecimal() or PLACE.fullmatch(name) or not name.isprintable():
        raise InputError(f"Cannot name an object {name!r}. Give a line of text that is no id.")
    return name
