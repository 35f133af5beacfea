"""Fill the cache for some jobs, in one Dask graph."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from c2f.errors import InputError
from c2f.pipeline.execution.cluster import cluster
from c2f.pipeline.execution.execute import Outcome, Progress, Scheduler, execute, threads
from c2f.pipeline.identity.code import code_digest
from c2f.pipeline.plan import Plan
from c2f.pipeline.storage.cache import VIDEOS
from c2f.runs.job import Job

BYTES_A_FRAME = 400_000

type OnProgress = Callable[[Progress], None]


@contextmanager
def leased(jobs: Sequence[Job]) -> Iterator[None]:
    """Keep the jobs' products from being pruned. Plan, compute and read them within this."""
    names = [[*job.graph.keys.items(), (VIDEOS, job.footage.digest)] for job in jobs]
    with ExitStack() as stack:
        for job in jobs:
            if job.cache.root.is_relative_to(job.folder.path):
                job.folder.claim()
        for cache in {job.cache for job in jobs}:
            own = (each for job, each in zip(jobs, names, strict=True) if job.cache == cache)
            stack.enter_context(cache.lease(name for each in own for name in each))
        yield


def compute(
    work: Sequence[tuple[Job, Plan]],
    workers: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress | None = None,
) -> list[Outcome]:
    """Carry out each job's plan, under `leased`. A failure is in that job's outcome."""
    _check_space(work)
    jobs, plans = [job for job, _ in work], [plan for _, plan in work]
    try:
        with _scheduler(jobs, workers, scheduler) as schedule:
            outcomes = execute(plans, schedule, on_progress)
    finally:
        errors = [_disown_if_changed(job, plan) for job, plan in work]
    for outcome, error in zip(outcomes, errors, strict=True):
        outcome.error = error or outcome.error
    return outcomes


def worker_count(workers: int | None) -> int:
    if workers is not None and workers < 1:
        raise InputError(f"--workers cannot be {workers}. Give 1 or more.")
    return workers or os.process_cpu_count() or 1


@contextmanager
def _scheduler(jobs: list[Job], workers: int | None, address: str | None) -> Iterator[Scheduler]:
    if address is None:
        yield threads(worker_count(workers))
        return
    stages = (stage for job in jobs for stage in job.workflow.stages.values())
    modules = {"c2f.workflows.binding.calls", "c2f.pipeline.execution.tasks"}.union(
        *(stage.modules for stage in stages)
    )
    caches = {job.cache.root for job in jobs}
    with cluster(address, caches, partial(code_digest, *sorted(modules))) as schedule:
        for job in jobs:
            video = job.video
            job.footage.shared_copy = job.cache.share(video.path, video.files, job.footage.digest)
        yield schedule


def _check_space(work: Sequence[tuple[Job, Plan]]) -> None:
    for root in {job.cache.root for job, _ in work}:
        steps = {
            step.entry.key: sum(len(step.entry.clips.rows(clip)) for clip in step.missing)
            for job, plan in work
            if job.cache.root == root and (step := plan.steps.get("frames"))
        }
        needed, free = sum(steps.values()) * BYTES_A_FRAME, shutil.disk_usage(root).free
        if needed > free:
            raise OSError(
                errno.ENOSPC,
                f"The cache needs about {needed / 1e6:.0f} MB, and {free / 1e6:.0f} MB are free",
                str(root),
            )


def _disown_if_changed(job: Job, plan: Plan) -> InputError | None:
    """Clips made while an input file changed may not be what their digests say."""
    for files, content in job.contents.items():
        if content.has_changed():
            for step in plan.steps.values():
                for clip in step.missing:
                    step.entry.forget(clip)
            return InputError(f"{files[0]} changed during the run. Run it again.")
        content.remember()
    return None
