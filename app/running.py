"""Run a video through a workflow, or pick up its last run."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from c2f.computing import OnProgress, compute, leased, worker_count
from c2f.folder import SETTINGS, ResultFolder
from c2f.job import AnyPath, Job, check_same_video
from c2f.media.video import open_video
from c2f.pipeline.cache import Cache
from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.execute import Outcome, StageReport, forecast
from c2f.pipeline.files import Content
from c2f.pipeline.plan import Plan
from c2f.publishing import publish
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

    def run(self, job: Job, until: str | None = None, force: Collection[str] = ()) -> Result:
        [result] = self.run_all([job], until, force)
        if isinstance(result, Exception):
            raise result
        return result

    def run_all(
        self, jobs: Sequence[Job], until: str | None = None, force: Collection[str] = ()
    ) -> list[Result | Exception]:
        """Run the jobs as one graph. One that fails gives its error, and stops no other."""
        worker_count(self.workers)
        for job in jobs:
            for name in filter(None, [until, *force]):
                job.workflow.stage(name)
        with leased(jobs):
            work = [(job, job.plan(until, force)) for job in jobs]
            outcomes = compute(work, self.workers, self.scheduler, self.on_progress)
            return [
                self._finish(job, plan, outcome, until)
                for (job, plan), outcome in zip(work, outcomes, strict=True)
            ]

    def forecast(
        self, jobs: Sequence[Job], until: str | None = None, force: Collection[str] = ()
    ) -> list[dict[str, StageReport]]:
        """The counts that `run_all` would report. This changes nothing on disk."""
        worker_count(self.workers)
        return [forecast(job.plan(until, force)) for job in jobs]

    def _finish(
        self, job: Job, plan: Plan, outcome: Outcome, until: str | None
    ) -> Result | Exception:
        """Publish a job, computing again any clip that turns out damaged on the way."""
        repaired: list[DamagedClip] = []
        report = outcome.stages
        try:
            while not outcome.error:
                try:
                    record = publish(job, plan, worker_count(self.workers))
                    return Result(job.video, job.folder.path, job.cache.root, record, report)
                except DamagedClip as damage:
                    if damage in repaired:
                        raise
                    log.warning("%s; restoring it.", damage)
                    repaired.append(damage)
                    plan.steps[damage.stage].entry.forget(damage.clip)
                plan = job.plan(until)
                [outcome] = compute([(job, plan)], self.workers, self.scheduler, self.on_progress)
                for name, again in outcome.stages.items():
                    report[name].computed += again.computed
                    report[name].cached -= again.computed
            return outcome.error
        finally:
            job.video.close()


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
    records = (folder.partial_record(), folder.record())
    record = next((each for each in records if each and stage in each.stages), None)
    if record is None:
        return None
    root, recorded = Path(cache).absolute() if cache else folder.path / record.cache, record.video
    try:
        opened = open_video(Path(video), start=recorded.start, end=recorded.end, fps=recorded.fps)
    except ValueError:
        # The range may be wrong only because the file is now another.
        opened = open_video(Path(video))
    digest = Content(opened.files, Cache(root).remembered_digests).digest
    check_same_video(folder, opened.path, digest)
    return Result(opened, folder.path, root, record) if digest == recorded.digest else None


def last_job(video: AnyPath, *, out: AnyPath | None = None, cache: AnyPath | None = None) -> Job:
    """The job that repeats the last run, with its settings, range and cache, or a default one."""
    folder = ResultFolder.of(Path(video), Path(out) if out else None)
    record = folder.record() or folder.partial_record()
    if record is None:
        return Job.open(video, out=out, cache=cache)
    settings, recorded = folder.path / SETTINGS, record.video
    return Job.open(
        video,
        settings if settings.exists() else record.workflow,
        out=out,
        cache=cache or folder.path / record.cache,
        start=recorded.start,
        end=None if recorded.is_whole else recorded.end,
        fps=recorded.fps,
    )
