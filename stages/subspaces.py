"""Group trajectories by motion: Elhamifar and Vidal's sparse subspace clustering."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.parameters import Parameters

type Floats = NDArray[np.float64]
type Labels = NDArray[np.intp]


class SubspaceParams(Parameters):
    """How trajectories are written in terms of each other, and how that becomes a graph."""

    solver: Literal["fast", "exact"] = Field(
        default="fast",
        description="Newton's method on the dual, or the same program in cvxpy (very slow).",
    )
    alpha: float = Field(
        default=4000.0,
        gt=0,
        le=1e7,
        description="Weight of the fit against sparsity, relative to the data's size; "
        "higher treats less as noise. Published: 800.",
    )
    noise: float = Field(
        default=0.0,
        ge=0,
        le=1000,
        description="Tracking noise in pixels. Above 0 it replaces alpha: "
        "the weight of the fit is 1/noise².",
    )
    ridge: float = Field(
        default=5.0,
        ge=0,
        le=1e4,
        description="Weight of the coefficients' squared norm; higher links each point to "
        "more others. Published: 0.",
    )
    outliers: float = Field(
        default=0.0,
        ge=0,
        le=1000,
        description="An error beyond this many times the noise is a sparse outlier, and costs "
        "its size instead of its square. 0 allows none, as published for motion.",
    )
    dimensions: int = Field(
        default=12,
        ge=0,
        le=1000,
        description="Principal components of the trajectories to keep; fewer is faster. "
        "0 keeps all, as published, and so does allowing outliers.",
    )
    keep: float = Field(
        default=0.7,
        gt=0,
        le=1,
        description="Share of each point's coefficients, by weight and largest first, that "
        "become edges of the graph. Published: 0.7.",
    )


def cluster(
    trajectories: NDArray[np.float32] | Floats, groups: int, params: SubspaceParams
) -> Labels:
    """Label each trajectory with one of at most `groups` motions.

    trajectories: (N, F, 2) in pixels, NaN where a point was not seen. Returns (N,) from 0.
    """
    if trajectories.ndim != 3 or trajectories.shape[2] != 2:
        raise ValueError(f"Need trajectories of shape (N, F, 2), got {trajectories.shape}")
    if groups < 1:
        raise ValueError(f"Need at least one group, got {groups}")
    count = len(trajectories)
    if groups == 1 or count <= groups:
        return np.arange(count) % groups
    return _spectral_labels(_affinity(self_expression(trajectories, params), params.keep), groups)


def self_expression(trajectories: NDArray[np.float32] | Floats, params: SubspaceParams) -> Floats:
    """Return (N, N) coefficients whose row i writes trajectory i in terms of the others."""
    if params.solver == "exact":
        from c2f.stages.subspaces_exact import express
    else:
        from c2f.stages.kernels.subspaces import express

    count = len(trajectories)
    points = trajectories.reshape(count, -1).astype(np.float64)
    seen = np.isfinite(points)
    points[~seen] = 0
    points /= params.noise or _published_noise(points, params.alpha)
    coefficients = np.zeros((count, count))
    patterns = {row.tobytes(): row for row in seen}
    for pattern in patterns.values():
        sources = np.flatnonzero(seen[:, pattern].all(axis=1))
        if len(sources) < 2 or not pattern.any():
            continue
        targets = np.flatnonzero((seen[sources] == pattern).all(axis=1))
        data = points[sources][:, pattern]
        data -= data.mean(axis=0)
        if params.dimensions and not params.outliers:
            data = data @ np.linalg.eigh(data.T @ data)[1][:, -params.dimensions :]
        costs = np.ones((len(targets), len(sources)))
        coefficients[np.ix_(sources[targets], sources)] = express(
            data.T, targets, costs, params.ridge, params.outliers
        )
    return coefficients


def _published_noise(points: Floats, alpha: float) -> float:
    products = np.abs(points @ points.T)
    np.fill_diagonal(products, 0)
    largest = products.max(axis=1)
    return float(np.sqrt(largest[largest > 0].min() / alpha)) if largest.any() else 1.0


def _affinity(coefficients: Floats, keep: float) -> NDArray[np.float32]:
    weights = np.abs(coefficients, dtype=np.float32)
    ranked = np.sort(weights, axis=1)[:, ::-1]
    total = ranked.cumsum(axis=1)
    last = (total >= keep * total[:, -1:]).argmax(axis=1, keepdims=True)
    weights *= weights >= np.take_along_axis(ranked, last, axis=1)
    weights /= ranked[:, :1] + 1e-12
    return weights + weights.T


def _spectral_labels(affinity: NDArray[np.float32], groups: int) -> Labels:
    from scipy.linalg import eigh, qr
    from sklearn.cluster import KMeans

    count = len(affinity)
    affinity += 1e-6
    scale = affinity.sum(axis=1) ** -0.5
    _, vectors = eigh(
        affinity * scale * scale[:, None], subset_by_index=(count - groups, count - 1)
    )
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    seeds = qr(vectors.T, mode="r", pivoting=True)[1][:groups]
    return np.asarray(KMeans(groups, init=vectors[seeds]).fit_predict(vectors), dtype=np.intp)
