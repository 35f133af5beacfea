"""Run a workflow on annotated sequences, in one graph, and score its masks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from c2f.computing import OnProgress, compute, leased, worker_count
from c2f.errors import InputError
from c2f.job import AnyPath, Job
from c2f.pipeline.cache import is_vacant
from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.files import write_atomically
from c2f.pipeline.graph import CLIP, clip_count
from c2f.pipeline.plan import entry_of
from c2f.result import Result
from c2f.scoring.datasets import Annotated
from c2f.scoring.scores import Score, on_all_cores, score
from c2f.scoring.user import stroke_for
from c2f.stages.arrays import Bools
from c2f.stages.strokes import Correction
from c2f.workflows.products import MAIN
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
    """Score each sequence, after a simulated user has drawn `corrections` strokes on it.

    Nothing stays on disk but the `cache` and the masks saved in `to`, if those are given.
    """
    chosen, workers = Workflow.load(workflow).set(settings or {}), worker_count(workers)
    if corrections < 0:
        raise InputError(f"--corrections cannot be {corrections}. Give 0 or more.")
    for sequence in sequences:
        _check(sequence, to, overwrite)
    with TemporaryDirectory(prefix="c2f-", ignore_cleanup_errors=True) as scratch:
        out, store = Path(scratch, "out"), cache or Path(scratch, "cache")
        trials = [Trial(s, Job.open(s.folder, chosen, out=out, cache=store)) for s in sequences]
        for strokes_left in range(corrections, -1, -1):
            with leased([trial.job for trial in trials]):
                scores = _scores(trials, workers, on_progress)
                if strokes_left:
                    trials = list(map(Trial.corrected, trials, scores, strict=True))
                elif to:
                    for trial in trials:
                        trial.save(to / trial.sequence.name)
    return scores


@dataclass(frozen=True)
class Trial:
    """A sequence and the job that makes its masks, which are read straight from the cache."""

    sequence: Annotated
    job: Job

    def masks(self) -> Iterator[tuple[int, Bools]]:
        for clip in range(clip_count(len(self.sequence.frames))):
            for frame, mask in enumerate(self._read(MAIN, clip), clip * CLIP):
                yield frame, mask > 0

    def score(self) -> Score:
        scored = score(self.sequence, self.masks())
        clips = range(clip_count(len(self.sequence.frames)))
        confidence = np.concatenate([self._read("confidence", clip) for clip in clips], dtype=float)
        return replace(
            scored, confidence=confidence[list(scored.frames)], corrections=self.job.corrections
        )

    def corrected(self, scored: Score) -> Trial:
        """With one more stroke, on the worst frame."""
        job, frame = self.job, scored.frames[scored.j.argmin()]
        mask = self._read(MAIN, frame // CLIP)[frame % CLIP] > 0
        if not (stroke := stroke_for(mask, self.sequence.truth(frame))):
            return self
        result = Result(job.video, job.folder.path, job.cache.root, job.record(job.graph.nodes))
        shot = result.shot(frame)
        new = Correction(frame=frame, strokes=(stroke,), first=shot[0], last=shot[-1])
        return replace(self, job=replace(job, corrections=(*job.corrections, new)))

    def save(self, folder: Path) -> None:
        for frame, mask in self.masks():
            _, png = cv2.imencode(".png", mask * np.uint8(255))
            write_atomically(folder / f"{self.sequence.frames[frame].stem}.png", png.tobytes())

    def _read(self, array: str, clip: int) -> np.ndarray:
        entry = entry_of(self.job.graph, "masks", self.job.cache.root)
        try:
            return entry.read(array, clip)
        except DamagedClip:
            entry.forget(clip)
            _compute([self.job], 1, None)
            return entry.read(array, clip)


def _scores(trials: list[Trial], workers: int, on_progress: OnProgress | None) -> list[Score]:
    _compute([trial.job for trial in trials], workers, on_progress)
    return on_all_cores(Trial.score, trials, workers, on_progress)


def _compute(jobs: list[Job], workers: int, on_progress: OnProgress | None) -> None:
    for outcome in compute([(job, job.plan()) for job in jobs], workers, None, on_progress):
        if outcome.error:
            raise outcome.error


def _check(sequence: Annotated, to: Path | None, overwrite: bool) -> None:
    """Find what would go wrong after the long part, before it."""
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
