"""The program of sparse subspace clustering, written in cvxpy: slow, and the reference."""

import numpy as np
from numpy.typing import NDArray


def express(
    points: NDArray[np.float64],
    targets: NDArray[np.intp],
    costs: NDArray[np.float64],
    ridge: float,
    outlier_cost: float,
) -> NDArray[np.float64]:
    """Write each target as an affine combination of the other points.

    points: (D, N), scaled so that the weight of the noise is 1. targets: (T,) column numbers.
    costs: (T, N) weights of the l1 norm. outlier_cost: 0 allows no outliers. Returns (T, N).
    """
    import cvxpy as cp

    size, count = points.shape
    offsets, cost = cp.Parameter((size, count - 1)), cp.Parameter(count - 1, nonneg=True)
    weights, noise = cp.Variable(count - 1), cp.Variable(size)
    objective = cost @ cp.abs(weights) + ridge / 2 * cp.sum_squares(weights)
    objective += cp.sum_squares(noise) / 2
    error: cp.Expression = noise
    if outlier_cost:
        outliers = cp.Variable(size)
        objective += outlier_cost * cp.norm1(outliers)
        error += outliers
    program = cp.Problem(cp.Minimize(objective), [offsets @ weights == error, cp.sum(weights) == 1])

    coefficients = np.zeros(costs.shape)
    for row, target in enumerate(targets):
        others = np.arange(count) != target
        offsets.value = points[:, others] - points[:, [target]]
        cost.value = costs[row, others]
        program.solve(solver=cp.CLARABEL)
        coefficients[row, others] = weights.value
    return coefficients
