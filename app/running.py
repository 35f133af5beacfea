"""Run a video through a workflow, or pick up its last run."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from c2f.computing import OnProgress, compute, leased, worker_count
from c2f.errors import BAD_INPUT
from c2f.folder import PARTIAL_SETTINGS, SETTINGS, ResultFolder
from c2f.job import AnyPath, Job, check_same_video
from c2f.media.errors import MediaError
from c2f.media.video import open_video
from c2f.pipeline.cache import BOOKS, Cache
from c2f.pipeline.cluster import connect
from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.execute import StageReport, forecast
from c2f.pipeline.files import Content
from c2f.pipeline.plan import Plan
from c2f.publishing import publish
from c2f.record import Record
from c2f.result import Result
from c2f.workflows.workflow import Workflow

log = logging.getLogger(__name__)


def run(
    video: AnyPath,
    workflow: Workflow | AnyPath = "default",
    settings: Mapping[str, object] | None = None,
    *,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    start: str | int | None = None,
    end: str | int | None = None,
    fps: float | None = None,
    until: str | None = None,
    force: Collection[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Do what `c2f graph run` does. `settings` are those of `--set`."""
    job = Job.open(video, workflow, settings, out=out, cache=cache, start=start, end=end, fps=fps)
    return Runner(workers, scheduler, on_progress).run(job, until, force)


@dataclass(frozen=True)
class Runner:
    """Runs jobs on `workers` threads, or on the cluster whose address is `scheduler`."""

    workers: int | None = None
    scheduler: str | None = None
    on_progress: OnProgress | None = None

    def check(self) -> None:
        """Refuse a wrong count of workers or an absent cluster, before anything is written."""
        worker_count(self.workers)
        if self.scheduler is not None:
            connect(self.scheduler).close()

    def run(self, job: Job, until: str | None = None, force: Collection[str] = ()) -> Result:
        [result] = self.run_all([job], until, force)
        if isinstance(result, Exception):
            raise result
        return result

    def run_all(
        self, jobs: Sequence[Job], until: str | None = None, force: Collection[str] = ()
    ) -> list[Result | Exception]:
        """Run the jobs as one graph. One that fails gives its error, and stops no other."""
        jobs = self._checked(jobs, until, force)
        self.check()
        with leased(jobs):
            for job in jobs:
                job.keep_salts(force)
            work = [(job, job.plan(until)) for job in jobs]
            outcomes = compute(work, self.workers, self.scheduler, self.on_progress)
            return [
                outcome.error or self._finish(job, plan, outcome.stages, until)
                for (job, plan), outcome in zip(work, outcomes, strict=True)
            ]

    def forecast(
        self, jobs: Sequence[Job], until: str | None = None, force: Collection[str] = ()
    ) -> list[dict[str, StageReport]]:
        """The counts that `run_all` would report. This changes nothing on disk."""
        return [forecast(job.plan(until)) for job in self._checked(jobs, until, force)]

    def fill(self, jobs: Sequence[Job], until: str | None = None) -> list[dict[str, StageReport]]:
        """Compute what the cache lacks, under `leased`, and leave the result folders alone."""
        work = [(job, job.plan(until)) for job in jobs]
        outcomes = compute(work, self.workers, self.scheduler, self.on_progress)
        for outcome in outcomes:
            if outcome.error:
                raise outcome.error
        return [outcome.stages for outcome in outcomes]

    def _checked(self, jobs: Sequence[Job], until: str | None, force: Collection[str]) -> list[Job]:
        worker_count(self.workers)
        for job in jobs if until is not None else ():
            job.workflow.stage(str(until))
        return [job.forcing(force) for job in jobs]

    def _finish(
        self, job: Job, plan: Plan, report: dict[str, StageReport], until: str | None
    ) -> Result | Exception:
        def restore() -> None:
            for name, again in self.fill([job], until)[0].items():
                report[name].include(again)

        result = replace(job.result(plan.steps), report=report)
        try:
            repairing(result, lambda: publish(job, plan, worker_count(self.workers)), restore)
        except (*BAD_INPUT, DamagedClip, OSError) as error:
            return error
        finally:
            job.video.close()
        return result


def repairing[T](result: Result, read: Callable[[], T], restore: Callable[[], object]) -> T:
    """Call `read` until it meets no damaged clip, with `restore` to compute each one again."""
    repaired: list[DamagedClip] = []
    while True:
        try:
            return read()
        except DamagedClip as damage:
            if damage in repaired:
                raise
            log.warning("%s; restoring it.", damage)
            repaired.append(damage)
            result.entry(damage.stage).forget(damage.clip)
        restore()


def load(
    video: AnyPath,
    *,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    stage: str = "masks",
    on_progress: OnProgress | None = None,
) -> Result:
    """The last run that reached `stage`, as it was. If there is none, compute one."""
    if result := last_result(video, out=out, cache=cache, stage=stage):
        log.info("Using %s.", result.folder)
        return result
    job = last_job(video, out=out, cache=cache)
    job.workflow.stage(stage)
    log.info("%s holds no such run of this video yet; computing one.", job.folder.path)
    return Runner(on_progress=on_progress).run(job, None if stage == "masks" else stage)


def last_result(
    video: AnyPath,
    *,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    stage: str = "masks",
) -> Result | None:
    """Like `load`, but None where that would compute."""
    folder = ResultFolder.of(Path(video), Path(out) if out else None)
    for record in folder.records():
        if stage not in record.stages:
            continue
        root = Path(cache).absolute() if cache else folder.cache_of(record)
        try:
            opened = open_video(Path(video), **_range_of(record))
        except MediaError:
            # The range may be wrong only because the file is now another.
            opened = open_video(Path(video))
        digest = Content(opened.files, Cache(root).remembered_digests).digest
        check_same_video(folder, opened.path, digest)
        if digest == record.video.digest:
            if (root / BOOKS).is_dir():
                with suppress(OSError):  # A cache that cannot be written cannot be pruned.
                    Cache(root).add_user(folder.path)  # The folder may have been moved.
            return Result(opened, folder.path, root, record)
    return None


def last_job(
    video: AnyPath,
    *,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    record: Record | None = None,
    **changes: Any,
) -> Job:
    """The job that repeats a run with its settings, range and cache, or else a default one.

    The run is the folder's `record`, by default its last complete one. `changes` that are not
    None replace arguments of `Job.open`.
    """
    folder = ResultFolder.of(Path(video), Path(out) if out else None)
    arguments: dict[str, Any] = {}
    if record := record or folder.record() or folder.partial_record():
        arguments = _range_of(record)
        if changes.get("workflow") is None:
            arguments["workflow"] = _workflow_of(record, folder)
        cache = cache or folder.cache_of(record)
    arguments |= {name: value for name, value in changes.items() if value is not None}
    return Job.open(video, out=out, cache=cache, **arguments)


def _workflow_of(record: Record, folder: ResultFolder) -> Workflow:
    """The run's settings file, which the user may have edited and an earlier c2f written."""
    settings = folder.path / (SETTINGS if "masks" in record.stages else PARTIAL_SETTINGS)
    used = [f"{name}.{key}" for name, stage in record.stages.items() for key in stage.params]
    return Workflow.load(settings if settings.exists() else record.workflow, once_valid=used)


def _range_of(record: Record) -> dict[str, Any]:
    video = record.video
    return {"start": video.start, "end": None if video.is_whole else video.end, "fps": video.fps}
