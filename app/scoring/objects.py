"""Score each object of a sequence by itself, as DAVIS 2017 does, and pick them as a user would."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from c2f.errors import InputError
from c2f.objects.history import Step
from c2f.runs.computing import OnProgress
from c2f.scoring.datasets import Annotated
from c2f.scoring.scores import Values, check_size, on_all_cores, saved_files
from c2f.scoring.truth import read_labels
from c2f.scoring.user import clicks_on
from c2f.stages.contract.objects import IDS, Choice, Pick
from c2f.stages.contract.strokes import run_lengths
from c2f.stages.contract.types import Bytes
from c2f.stages.labelling.maps import areas

type Given = Literal["mask", "clicks"]


@dataclass(frozen=True)
class ObjectScores:
    name: str
    j: dict[int, Values]
    """For each true object's id, its J on each annotated frame."""


def picking(sequence: Annotated, given: Given) -> Step:
    """What `pick --only` would save for each true object, on the first frame that shows it."""
    whole, picks = replace(sequence, scores_ends=True), dict[int, Pick]()
    for frame in whole.truth_files:
        truth = whole.labels(frame)
        for number in sorted({*np.flatnonzero(areas(truth)).tolist()} - picks.keys()):
            picks[number] = (
                Pick(id=number, frame=frame, mask=run_lengths(truth == number))
                if given == "mask"
                else Pick(id=number, frame=frame, on=clicks_on(truth == number))
            )
    return Step(picks=tuple(picks.values()), choices=(Choice(keep=False, unseen=True),))


def score_objects(
    sequence: Annotated, labels: Iterable[tuple[int, Bytes]], has_true_ids: bool
) -> ObjectScores:
    """Score (frame, ids) pairs. Frames without truth are passed over.

    Unless the objects have their true ids, each true one is matched with one of them at most, so
    that the sum of J is greatest (the Hungarian method). One without a match is scored as empty.
    """
    from scipy.optimize import linear_sum_assignment

    ours, theirs, shared = [], [], []
    for frame, ids in labels:
        if frame in sequence.truth_files:
            truth = sequence.labels(frame)
            check_size(sequence, frame, truth.shape, ids.shape)
            known = ids * ~sequence.void(frame)
            ours.append(areas(known))
            theirs.append(areas(truth))
            shared.append({n: areas(known * (truth == n)) for n in np.flatnonzero(theirs[-1])})
    true_ids = np.flatnonzero(np.any(theirs, axis=0))
    if not true_ids.size:
        raise InputError(f"The truth of {sequence.name} shows no object. Leave that sequence out.")
    # By frame, true object and our id. No pixel counts for id 0, so it stands for no match.
    both = np.array([[each.get(n, np.zeros(IDS)) for n in true_ids] for each in shared])
    either = np.array(theirs)[:, true_ids, None] + np.array(ours)[:, None] - both
    j = np.divide(both, either, out=np.ones_like(both, np.float64), where=either > 0)
    matches = true_ids if has_true_ids else linear_sum_assignment(j.mean(axis=0), maximize=True)[1]
    pairs = enumerate(zip(true_ids.tolist(), matches, strict=True))
    return ObjectScores(sequence.name, {number: j[:, row, own] for row, (number, own) in pairs})


def score_saved_objects(
    sequences: Sequence[Annotated],
    folder: Path,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
) -> list[ObjectScores]:
    """Score the indexed masks that another method saved in a folder, whatever their ids."""

    def one(sequence: Annotated) -> ObjectScores:
        files = saved_files(sequence, folder, len(sequences)).items()
        return score_objects(sequence, ((at, read_labels(file)) for at, file in files), False)

    return on_all_cores(one, sequences, workers, on_progress)
