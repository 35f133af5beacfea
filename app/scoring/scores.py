"""Score a sequence's masks, whoever made them."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from c2f.errors import InputError
from c2f.objects.history import Step
from c2f.pipeline.execution.execute import Progress
from c2f.runs.computing import OnProgress, worker_count
from c2f.scoring.datasets import Annotated
from c2f.scoring.measures import boundary_f, wrong_pixels
from c2f.scoring.truth import pair, read_mask
from c2f.stages.contract.strokes import Correction
from c2f.stages.contract.types import Bools
from c2f.stages.imaging.arrays import overlap

type Values = NDArray[np.float64]


@dataclass(frozen=True)
class Score:
    """One sequence's measures. Each array has an entry for each annotated frame."""

    name: str
    frames: tuple[int, ...]
    j: Values
    f: Values
    wrong_pixels: Values
    confidence: Values | None = None
    """c2f's own confidence in each mask. Masks from another method have none."""
    corrections: tuple[Correction, ...] = ()
    steps: tuple[Step, ...] = ()
    """What the simulated user drew, and what they picked and chose."""


def score(sequence: Annotated, masks: Iterable[tuple[int, Bools]]) -> Score:
    """Score (frame, mask) pairs, one at a time. Frames without truth are passed over."""
    rows = {}
    for frame, mask in masks:
        if frame not in sequence.truth_files:
            continue
        truth = sequence.truth(frame)
        check_size(sequence, frame, truth.shape, mask.shape)
        # As in DAVIS's own scorer, void pixels are cleared in the mask as they are in the truth.
        known = mask & ~sequence.void(frame)
        rows[frame] = [measure(known, truth) for measure in (overlap, boundary_f, wrong_pixels)]
    j, f, wrong = np.array(list(rows.values()), np.float64).T
    return Score(sequence.name, tuple(rows), j, f, wrong)


def score_saved(
    sequences: Sequence[Annotated],
    folder: Path,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
) -> list[Score]:
    """Score the masks that another method saved in a folder."""

    def one(sequence: Annotated) -> Score:
        files = saved_files(sequence, folder, len(sequences))
        return score(sequence, ((at, read_mask(file)) for at, file in files.items()))

    return on_all_cores(one, sequences, workers, on_progress)


def saved_files(sequence: Annotated, folder: Path, sequences: int) -> dict[int, Path]:
    """Each annotated frame's file in `folder`/NAME, or for a single sequence in `folder` itself."""
    own = folder / sequence.name
    own = folder if sequences == 1 and not own.is_dir() else own
    files = pair(sequence.frames, own)
    if missing := sequence.truth_files.keys() - files:
        stem = sequence.frames[min(missing)].stem
        raise InputError(f"{own} has no mask {stem}.png. Give one for each annotated frame.")
    return {frame: files[frame] for frame in sequence.truth_files}


def check_size(sequence: Annotated, frame: int, *shapes: tuple[int, ...]) -> None:
    """Refuse the shapes of a frame's truth and of the mask to score, unless they are equal."""
    truth, mask = ("{1}x{0}".format(*shape) for shape in shapes)
    if truth != mask:
        raise InputError(
            f"{sequence.truth_files[frame][0]} is {truth}, but the mask to score is {mask}. "
            "Give both the frames' size."
        )


def on_all_cores[T, S](
    one: Callable[[T], S], items: Sequence[T], workers: int | None, report: OnProgress | None
) -> list[S]:
    """Score each item on a pool of threads, and report the progress."""
    scores = []
    with ThreadPoolExecutor(worker_count(workers)) as pool:
        for each in pool.map(one, items):
            scores.append(each)
            if report:
                report(Progress("scoring", len(scores), len(items)))
    return scores


def rank_correlation(scores: Iterable[Score]) -> float | None:
    """Spearman's correlation of confidence with J, or None if either is absent or constant."""
    from scipy.stats import spearmanr

    pairs = [(each.confidence, each.j) for each in scores if each.confidence is not None]
    columns = [np.concatenate(column) for column in zip(*pairs, strict=True)]
    if not pairs or not all(map(np.ptp, columns)):
        return None
    return float(spearmanr(*columns).statistic)
