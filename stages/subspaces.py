"""Group trajectories by motion: Elhamifar and Vidal's sparse subspace clustering."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.parameters import Parameters

type Floats = NDArray[np.float64]
type Matrix = NDArray[np.float32]
type Labels = NDArray[np.intp]

# The least noise, as a share of the largest coordinate. With less, the solver can diverge.
LEAST_NOISE = 1e-5
# Joins every pair of points, so that one with no other edge does not become a group.
FAINT_EDGE = 1e-6
# Eigenvectors iterated beyond those wanted, which makes the wanted ones converge sooner.
SPARE_VECTORS = 20
# Iterated eigenvectors with a larger error than this are computed again by a dense solver.
MOST_RESIDUAL = 1e-3


class SubspaceParams(Parameters):
    """How trajectories are written in terms of each other, and how that becomes a graph."""

    solver: Literal["fast", "exact"] = Field(
        default="fast",
        description="How to solve for each trajectory as a sum of the others: fast is Newton's "
        "method, and exact is cvxpy, which gives the same and is very slow. Published: ADMM.",
    )
    alpha: float = Field(
        default=10000.0,
        gt=0,
        le=1e7,
        description="How closely each trajectory must be matched by a sum of a few others; "
        "higher treats less as noise. Published: 800.",
    )
    noise: float = Field(
        default=0.0,
        ge=0,
        le=1000,
        description="Tracking noise in pixels. Above 0 it replaces alpha: "
        "the weight of the fit is 1/noise². Published: 0.",
    )
    ridge: float = Field(
        default=5.0,
        ge=0,
        le=1e4,
        description="A penalty on large weights in each trajectory's sum; higher links each point "
        "to more others. Published: 0.",
    )
    outliers: float = Field(
        default=0.0,
        ge=0,
        le=1000,
        description="A tracking error beyond this many times the noise is an outlier, and costs "
        "its size instead of its square. 0 allows none. Published for motion: 0.",
    )
    dimensions: int = Field(
        default=10,
        ge=0,
        le=1000,
        description="Principal components of the trajectories to keep; fewer is faster. "
        "0 keeps all, and so does allowing outliers. Published: 0.",
    )
    sharpness: int = Field(
        default=4,
        ge=0,
        le=16,
        description="Two points are linked by how far their trajectories are sums of the same "
        "others, to this power; higher weakens loose links. Published: 0, which links each point "
        "directly to those in its sum.",
    )
    keep: float = Field(
        default=0.7,
        gt=0,
        le=1,
        description="Used only with sharpness 0: each point is linked to the largest terms of its "
        "sum, until they make up this share of its weight. Published: 0.7.",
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
    coefficients = self_expression(trajectories, params)
    if params.sharpness:
        return _spectral_labels(_shared_affinity(coefficients, params.sharpness), groups)
    return _spectral_labels(_published_affinity(coefficients, params.keep), groups)


def self_expression(trajectories: NDArray[np.float32] | Floats, params: SubspaceParams) -> Matrix:
    """Return (N, N) coefficients whose row i writes trajectory i in terms of the others."""
    if params.solver == "exact":
        from c2f.stages.kernels.subspaces_exact import express
    else:
        from c2f.stages.kernels.subspaces import express

    count = len(trajectories)
    points = trajectories.reshape(count, -1).astype(np.float64)
    seen = np.isfinite(points)
    points[~seen] = 0
    noise = params.noise or _published_noise(points, params.alpha)
    points /= max(noise, LEAST_NOISE * np.abs(points).max())
    coefficients = np.zeros((count, count), np.float32)
    # Points seen in the same frames are written in terms of all that were seen in those frames.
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
        block = express(data.T, targets, params.ridge, params.outliers)
        if block.shape == coefficients.shape:
            return block
        coefficients[np.ix_(sources[targets], sources)] = block
    return coefficients


def _published_noise(points: Floats, alpha: float) -> float:
    """The noise that gives the fit the published weight, alpha/mu.

    Each point has a largest dot product with another point, and mu is the smallest of those.
    """
    products = np.abs(points @ points.T)
    np.fill_diagonal(products, 0)
    largest = products.max(axis=1)
    return float(np.sqrt(largest[largest > 0].min() / alpha)) if largest.any() else 1.0


def _shared_affinity(coefficients: Matrix, sharpness: int) -> Matrix:
    """Link points by the cosine between their coefficients, which one stray one hardly changes."""
    weights = np.maximum(coefficients, 0)
    weights /= np.sqrt(np.vecdot(weights, weights))[:, None] + 1e-12
    cosines: Matrix = weights @ weights.T
    np.fill_diagonal(cosines, 0)
    # Smaller powers would not count, and arithmetic on subnormal numbers is very slow.
    np.maximum(cosines, 1e-12 ** (1 / sharpness), out=cosines)
    cosines **= sharpness
    return cosines


def _published_affinity(coefficients: Matrix, keep: float) -> Matrix:
    """Link each point to those with its largest coefficients."""
    weights = np.abs(coefficients)
    ranked = np.sort(weights, axis=1)[:, ::-1]
    total = ranked.cumsum(axis=1)
    last = (total >= keep * total[:, -1:]).argmax(axis=1, keepdims=True)
    weights *= weights >= np.take_along_axis(ranked, last, axis=1)
    weights /= ranked[:, :1] + 1e-12
    return weights + weights.T


def _spectral_labels(affinity: Matrix, groups: int) -> Labels:
    """Ng, Jordan and Weiss's spectral clustering. Overwrites the affinity."""
    from scipy.linalg import qr
    from sklearn.cluster import KMeans

    affinity += FAINT_EDGE
    scale = affinity.sum(axis=1) ** -0.5
    affinity *= scale
    affinity *= scale[:, None]
    vectors = _leading_eigenvectors(affinity, groups)
    # Seeds are picked while the rows differ in length, or rounding would pick the first.
    seeds = qr(vectors.T, mode="r", pivoting=True)[1][:groups]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    return np.asarray(KMeans(groups, init=vectors[seeds]).fit_predict(vectors), dtype=np.intp)


def _leading_eigenvectors(matrix: Matrix, count: int) -> Matrix:
    from scipy.linalg import eigh
    from sklearn.utils.extmath import randomized_range_finder

    # Well separated groups have equal eigenvalues, of which ARPACK can miss all but one.
    size = len(matrix)
    basis = randomized_range_finder(
        matrix, size=min(count + SPARE_VECTORS, size), n_iter=7, random_state=0
    )
    values, rotation = np.linalg.eigh(basis.T @ (matrix @ basis))
    vectors: Matrix = basis @ rotation[:, -count:]
    residuals = np.linalg.norm(matrix @ vectors - values[-count:] * vectors, axis=0)
    # A graph with few edges has many eigenvalues near 1, which iteration cannot tell apart.
    if residuals.max() > MOST_RESIDUAL:
        vectors = eigh(matrix, subset_by_index=(size - count, size - 1))[1]
    return vectors
