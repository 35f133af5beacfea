"""Score sparse subspace clustering on the Hopkins155 trajectory sets."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from c2f.errors import InputError
from c2f.stages.subspaces import SubspaceParams, cluster

SUFFIX = "_truth.mat"


@dataclass(frozen=True)
class HopkinsScore:
    """One set's result. `misclassified` is in percent of its points."""

    name: str
    motions: int
    misclassified: float
    seconds: float


def score_hopkins(
    folder: Path, params: SubspaceParams, sequences: Collection[str] = ()
) -> Iterator[HopkinsScore]:
    """Cluster the named sets in the folder, or all of them, given their numbers of motions."""
    from threadpoolctl import threadpool_limits

    files = {path.name.removesuffix(SUFFIX): path for path in sorted(folder.glob(f"*/*{SUFFIX}"))}
    if not files:
        raise InputError(f"{folder} has no NAME/NAME{SUFFIX}; pass the folder of Hopkins155")
    if unknown := sorted(set(sequences) - files.keys()):
        raise InputError(f"{folder} has no set {', '.join(unknown)}; use its folders' names")
    for name, path in files.items():
        if sequences and name not in sequences:
            continue
        trajectories, truth = _read(path)
        motions = len(np.unique(truth))
        # Load and compile first, untimed. Threads can be limited only in loaded libraries.
        cluster(trajectories[: motions + 1], motions, params)
        with threadpool_limits(1):
            start = time.perf_counter()
            labels = cluster(trajectories, motions, params)
            seconds = time.perf_counter() - start
        yield HopkinsScore(name, motions, misclassified(labels, truth), seconds)


def misclassified(labels: NDArray[np.intp], truth: NDArray[np.intp]) -> float:
    """Percent of points in the wrong group, under the best pairing of the groups."""
    from scipy.optimize import linear_sum_assignment

    shared = np.zeros((labels.max() + 1, truth.max() + 1), dtype=np.intp)
    np.add.at(shared, (labels, truth), 1)
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return float(100 * (1 - right / len(truth)))


def _read(path: Path) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Read (N, F, 2) trajectories, in the benchmark's normalised coordinates, and (N,) labels."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        content = loadmat(path, variable_names=("x", "s"))
        return content["x"][:2].transpose(1, 2, 0), content["s"].ravel().astype(np.intp)
    except (KeyError, MatReadError, OSError, ValueError) as error:
        raise InputError(f"{path} is not a Hopkins155 set; replace or remove it") from error
