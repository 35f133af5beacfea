"""Run a workflow on annotated sequences, in one graph, and score its masks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from c2f.errors import InputError
from c2f.media.writing.labels import encode_labels
from c2f.pipeline.storage.cache import is_vacant
from c2f.pipeline.storage.files import write_atomically
from c2f.results.result import Result
from c2f.runs.computing import OnProgress, leased, worker_count
from c2f.runs.job import AnyPath, Job
from c2f.runs.repairing import repairing
from c2f.runs.runner import Runner
from c2f.scoring.datasets import Annotated
from c2f.scoring.mending import Attempt, User
from c2f.scoring.objects import Given, ObjectScores, picking, score_objects
from c2f.scoring.scores import Score, check_size, on_all_cores, score
from c2f.stages.contract.types import Bools, Bytes
from c2f.workflows.workflow import Workflow


def evaluate(
    sequences: Sequence[Annotated],
    workflow: Workflow | AnyPath = "default",
    settings: Mapping[str, object] | None = None,
    *,
    cache: Path | None = None,
    to: Path | None = None,
    overwrite: bool = False,
    corrections: int = 0,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
) -> list[Score]:
    """Score each sequence, after a simulated user has had `corrections` acts on it.

    Nothing stays on disk but the `cache` and the masks saved in `to`, if those are given.
    """
    chosen, workers = Workflow.load(workflow).set(settings or {}), worker_count(workers)
    if corrections < 0:
        raise InputError(f"--corrections cannot be {corrections}. Give 0 or more.")
    with _opened(sequences, chosen, cache, to, overwrite) as runs:
        users = [User(run.sequence, run.job) for run in runs]
        for _ in range(corrections):
            users = _after_an_act(users, workers, on_progress)
        runs = [SequenceRun(user.sequence, user.job) for user in users]
        jobs = [run.job for run in runs]
        with leased(jobs):
            Runner(workers, on_progress=on_progress).fill(jobs)
            if to:
                for run in runs:
                    run.save(to / run.sequence.name)
            return on_all_cores(SequenceRun.score, runs, workers, on_progress)


def _after_an_act(users: list[User], workers: int, on_progress: OnProgress | None) -> list[User]:
    """Let each user act once, and take that back if it made things worse."""
    runner, jobs = Runner(workers, on_progress=on_progress), [user.job for user in users]
    with leased(jobs):
        runner.fill(jobs)
        attempts = on_all_cores(User.attempt, users, workers, on_progress)
        with leased(tried := [each.job for each in attempts]):
            runner.fill(tried)
            return on_all_cores(Attempt.judged, attempts, workers, on_progress)


def evaluate_objects(
    sequences: Sequence[Annotated],
    workflow: Workflow | AnyPath = "default",
    settings: Mapping[str, object] | None = None,
    *,
    given: Given | None = None,
    cache: Path | None = None,
    to: Path | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
) -> list[ObjectScores]:
    """Score each object of each sequence: those that the workflow finds, or those `given` to it."""
    chosen, workers = Workflow.load(workflow).set(settings or {}), worker_count(workers)
    with _opened(sequences, chosen, cache, to, overwrite) as runs:
        runs = [run.picked(given) for run in runs] if given else runs
        jobs = [run.job for run in runs]
        with leased(jobs):
            Runner(workers, on_progress=on_progress).fill(jobs)
            if to:
                for run in runs:
                    run.save_labels(to / run.sequence.name)
            return on_all_cores(SequenceRun.score_objects, runs, workers, on_progress)


@contextmanager
def _opened(
    sequences: Sequence[Annotated],
    workflow: Workflow,
    cache: Path | None,
    to: Path | None,
    overwrite: bool,
) -> Iterator[list[SequenceRun]]:
    for sequence in sequences:
        _check(sequence, to, overwrite)
    with TemporaryDirectory(prefix="c2f-", ignore_cleanup_errors=True) as scratch:
        out, store = Path(scratch, "out"), cache or Path(scratch, "cache")
        yield [
            SequenceRun(s, Job.open(s.folder, workflow, out=out, cache=store)) for s in sequences
        ]


@dataclass(frozen=True)
class SequenceRun:
    """A sequence and the job that makes its masks, which are read straight from the cache."""

    sequence: Annotated
    job: Job

    def score(self) -> Score:
        def read(result: Result) -> Score:
            scored = score(self.sequence, _masks(result))
            confidence = [result.at("masks", frame, "confidence") for frame in scored.frames]
            return replace(scored, confidence=np.array(confidence, np.float64))

        return replace(self._reading(read), corrections=self.job.corrections, steps=self.job.steps)

    def score_objects(self) -> ObjectScores:
        has_true_ids = bool(self.job.steps)
        return self._reading(lambda run: score_objects(self.sequence, _labels(run), has_true_ids))

    def picked(self, given: Given) -> SequenceRun:
        """The same run with every true object picked, and no others wanted."""
        sequence, size = self.sequence, self.job.video.size
        first = next(iter(sequence.truth_files))
        check_size(sequence, first, sequence.truth(first).shape, size[::-1])
        return replace(self, job=replace(self.job, steps=(picking(sequence, given),)))

    def save(self, folder: Path) -> None:
        for frame, mask in _masks(self.job.result()):
            self._write(folder, frame, cv2.imencode(".png", mask * np.uint8(255))[1].tobytes())

    def save_labels(self, folder: Path) -> None:
        for frame, ids in _labels(self.job.result()):
            self._write(folder, frame, encode_labels(ids))

    def _write(self, folder: Path, frame: int, png: bytes) -> None:
        write_atomically(folder / f"{self.sequence.frames[frame].stem}.png", png)

    def _reading[T](self, read: Callable[[Result], T]) -> T:
        result = self.job.result()
        return repairing(result, lambda: read(result), lambda: Runner(1).fill([self.job]))


def _masks(result: Result) -> Iterator[tuple[int, Bools]]:
    return ((frame, result.at("masks", frame) > 0) for frame in result.video.frames)


def _labels(result: Result) -> Iterator[tuple[int, Bytes]]:
    return ((frame, result.at("labels", frame)) for frame in result.video.frames)


def _check(sequence: Annotated, to: Path | None, overwrite: bool) -> None:
    """Refuse missing truth or an unusable `to` now, rather than after the masks are computed."""
    inputs = {file.parent.resolve() for files in sequence.truth_files.values() for file in files}
    if to is None:
        return
    folder = to / sequence.name
    if folder.resolve() in {*inputs, sequence.folder.resolve()}:
        raise InputError(f"{folder} holds the frames or their truth. Choose another --to.")
    if (blocker := next(p for p in (folder, *folder.absolute().parents) if p.exists())).is_file():
        raise InputError(f"{blocker} is a file. Give --to a folder.")
    if not (overwrite or is_vacant(folder)):
        raise InputError(f"{folder} holds files. Choose another --to, or pass --overwrite.")
