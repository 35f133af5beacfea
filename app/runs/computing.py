"""Fill the cache for some jobs, in one Dask graph."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from c2f.errors import InputError
from c2f.pipeline.errors import FileChanged
from c2f.pipeline.execution.cluster import cluster
from c2f.pipeline.execution.execute import Outcome, Progress, Scheduler, execute, threads
from c2f.pipeline.identity.code import code_digest
from c2f.pipeline.plan import Plan
from c2f.pipeline.storage.books import VIDEOS, Name
from c2f.runs.job import Job
from c2f.runs.trust import remember
from c2f.workflows.binding.recipe import CALLING_CODE
from c2f.workflows.binding.threads import single_threaded_libraries

BYTES_A_FRAME = 400_000
"""About how much the cache grows for each frame."""

type OnProgress = Callable[[Progress], None]


@contextmanager
def leased(jobs: Sequence[Job]) -> Iterator[None]:
    """Keep the jobs' products from being pruned. Plan, compute and read them within this.

    If the block is interrupted or a job fails, they stay protected so that the job can resume,
    until a run in the same result folder finishes.
    """
    work = [(job, _entries(job)) for job in jobs]  # First, so that a bad job writes nothing.
    with ExitStack() as stack:
        for job in jobs:
            job.errors.clear()
            job.folder.claim()
            remember(job.workflow)
        for cache in {job.cache for job in jobs}:
            names = (name for job, own in work if job.cache == cache for name in own)
            stack.enter_context(cache.lease(names))
        endings = [job.cache.unfinished.add(job.folder.path, own) for job, own in work]
        yield
        for job, end in zip(jobs, endings, strict=True):
            if not job.errors:
                end()
                if _is_last_run(job, jobs):
                    job.cache.unfinished.clear(job.folder.path)


def compute(
    work: Sequence[tuple[Job, Plan]],
    workers: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress | None = None,
) -> list[Outcome]:
    """Carry out each job's plan, under `leased`. A failure is in that job's outcome."""
    _check_room(work)
    jobs, plans = [job for job, _ in work], [plan for _, plan in work]
    with _scheduler(jobs, workers, scheduler) as schedule:
        outcomes = execute(plans, schedule, on_progress)
    for job, outcome in zip(jobs, outcomes, strict=True):
        outcome.error = _changed_input(job) or outcome.error
        if outcome.error:
            job.errors.append(outcome.error)
    return outcomes


def worker_count(workers: int | None) -> int:
    if workers is not None and workers < 1:
        raise InputError(f"--workers cannot be {workers}. Give 1 or more.")
    return workers or os.process_cpu_count() or 1


def _entries(job: Job) -> list[Name]:
    return [*job.graph.keys.items(), (VIDEOS, job.footage.digest)]


def _is_last_run(job: Job, jobs: Sequence[Job]) -> bool:
    """Whether the result folder holds this job's masks. A sweep, with several jobs, is no run."""
    record = job.folder.record() if sum(each.folder == job.folder for each in jobs) == 1 else None
    return record is not None and record.stages["masks"].key == job.graph.keys["masks"]


@contextmanager
def _scheduler(jobs: list[Job], workers: int | None, address: str | None) -> Iterator[Scheduler]:
    if address is None:
        # Limited for the whole run, so that the limits are not put back between tasks.
        yield single_threaded_libraries()(threads(worker_count(workers)))
        return
    stages = (stage for job in jobs for stage in job.workflow.stages.values())
    modules = set(CALLING_CODE).union(*(stage.modules for stage in stages))
    caches = {job.cache for job in jobs}
    with cluster(address, caches, partial(code_digest, *sorted(modules))) as schedule:
        for job in jobs:
            job.footage.shared_copy = job.cache.share(job.video.path, job.footage.content)
        yield schedule


def _check_room(work: Sequence[tuple[Job, Plan]]) -> None:
    for cache in {job.cache for job, _ in work}:
        new_frames = {
            step.entry.key: sum(len(step.entry.clips.rows(clip)) for clip in step.missing)
            for job, plan in work
            if job.cache == cache and (step := plan.steps.get("frames"))
        }
        cache.check_room(sum(new_frames.values()) * BYTES_A_FRAME)


def _changed_input(job: Job) -> FileChanged | None:
    """The error for an input file that has changed. The others' digests are remembered."""
    for content in job.contents.values():
        if content.has_changed():
            return FileChanged.of(content.files)
        content.remember()
    return None
