"""Each benchmark's figures: a row for each sequence, their means, and the one to quote."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean

import numpy as np

from c2f.scoring.hopkins import HopkinsScore
from c2f.scoring.measures import Statistics
from c2f.scoring.objects import ObjectScores
from c2f.scoring.scores import Score, Values, rank_correlation

type Row = dict[str, float]


@dataclass(frozen=True)
class Table:
    mean: float
    """The benchmark's own headline figure."""
    means: Row
    sequences: dict[str, Row]
    others: Row = field(default_factory=dict)
    """Figures of the whole set that no single sequence has."""
    objects: dict[str, dict[int, float]] = field(default_factory=dict)
    """If objects were scored by themselves: for each sequence, the J of each true id."""


def davis_table(scores: Sequence[Score]) -> Table:
    """J and F, with every sequence counting the same."""
    rows: dict[str, Row] = {}
    for score in scores:
        measures = _statistics("J", score.j) | _statistics("F", score.f)
        rows[score.name] = {"frames": len(score.frames), **measures}
    means, correlation = _means(rows.values()), rank_correlation(scores)
    others = {} if correlation is None else {"confidence_spearman": correlation}
    return Table(means["J"], means, rows, others)


def objects_table(scores: Sequence[ObjectScores]) -> Table:
    """J, with every object counting the same, as in DAVIS 2017."""
    own = {s.name: [_statistics("J", j) for j in s.j.values()] for s in scores}
    rows = {name: {"objects": len(some), **_means(some)} for name, some in own.items()}
    means = _means(row for some in own.values() for row in some)
    each = {s.name: {number: fmean(j) for number, j in s.j.items()} for s in scores}
    return Table(means["J"], means, rows, objects=each)


def segtrack_table(scores: Sequence[Score]) -> Table:
    """Wrong pixels with every frame counting the same, as in the paper, and J."""
    rows: dict[str, Row] = {
        s.name: {"frames": len(s.frames), "wrong_pixels": fmean(s.wrong_pixels), "J": fmean(s.j)}
        for s in scores
    }
    mean = fmean(np.concatenate([score.wrong_pixels for score in scores]))
    return Table(mean, _means(rows.values()) | {"wrong_pixels": mean}, rows)


def hopkins_table(scores: Sequence[HopkinsScore]) -> Table:
    """Percent misclassified: the mean and median of all sets, and the mean by motions."""
    rows: dict[str, Row] = {
        s.name: {"motions": s.motions, "misclassified": s.misclassified, "seconds": s.seconds}
        for s in scores
    }
    others = {"median": float(np.median([score.misclassified for score in scores]))}
    for motions in sorted({score.motions for score in scores}):
        own = [score.misclassified for score in scores if score.motions == motions]
        others[f"mean_of_{motions}_motions"] = fmean(own)
    means = _means(rows.values())
    return Table(means["misclassified"], means, rows, others)


def _statistics(measure: str, values: Values) -> Row:
    statistics = asdict(Statistics.of(values)).items()
    return {f"{measure}_{name}".removesuffix("_mean"): value for name, value in statistics}


def _means(rows: Iterable[Row]) -> Row:
    """The mean of each measure over the rows. Counts, such as the frames, are left out."""
    first, *_ = rows = list(rows)
    measures = (key for key, value in first.items() if isinstance(value, float))
    return {key: fmean(row[key] for row in rows) for key in measures}
