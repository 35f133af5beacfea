"""Run a video through a workflow."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from c2f.errors import BAD_INPUT
from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.execution.cluster import connect
from c2f.pipeline.execution.execute import StageReport, forecast
from c2f.pipeline.plan import Plan
from c2f.results.publishing import CorrectionsChanged, publish
from c2f.results.result import Result
from c2f.runs.computing import OnProgress, compute, leased, worker_count
from c2f.runs.job import AnyPath, Job
from c2f.runs.repairing import repairing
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
        except CorrectionsChanged as changed:
            return self._again(changed.job, report, until)
        except (*BAD_INPUT, DamagedClip, OSError) as error:
            job.errors.append(error)
            return error
        finally:
            job.video.close()
        return result

    def _again(
        self, job: Job, earlier: dict[str, StageReport], until: str | None
    ) -> Result | Exception:
        """Run a job whose corrections are newer, and report the earlier work as part of it."""
        log.info("The corrections changed during the run; applying them.")
        [outcome] = self.run_all([job], until)
        if isinstance(outcome, Result):
            for name in earlier.keys() & outcome.report.keys():
                stage = outcome.report[name]
                stage.include(earlier[name])
                stage.cached = max(stage.cached, 0)  # Some clips were computed both times.
        return outcome
