"""Score a sequence's masks, whoever made them."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from c2f.errors import InputError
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
    """What the simulated user drew."""


def score(sequence: Annotated, masks: Iterable[tuple[int, Bools]]) -> Score:
    """Score (frame, mask) pairs, one at a time. Frames without truth are passed over."""
    rows = {}
    for frame, mask in masks:
        if frame not in sequence.truth_files:
            continue
        truth = sequence.truth(frame)
        if truth.shape != mask.shape:
            sizes = ("{1}x{0}".format(*each.shape) for each in (truth, mask))
            raise InputError(
                "{} is {}, but the mask to score is {}. Give both the frames' size.".format(
                    sequence.truth_files[frame][0], *sizes
                )
            )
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
    """Score the masks in `folder`/NAME. Those of a single sequence may lie in `folder` itself."""

    def one(sequence: Annotated) -> Score:
        own = folder / sequence.name
        own = folder if len(sequences) == 1 and not own.is_dir() else own
        files = pair(sequence.frames, own)
        if missing := sequence.truth_files.keys() - files:
            stem = sequence.frames[min(missing)].stem
            raise InputError(f"{own} has no mask {stem}.png. Give one for each annotated frame.")
        return score(sequence, ((at, read_mask(files[at])) for at in sequence.truth_files))

    return on_all_cores(one, sequences, workers, on_progress)


def on_all_cores[T](
    one: Callable[[T], Score], items: Sequence[T], workers: int | None, report: OnProgress | None
) -> list[Score]:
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
