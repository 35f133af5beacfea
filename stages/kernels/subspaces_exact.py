"""The program of sparse subspace clustering, written in cvxpy: slow, and the reference."""

import numpy as np
from numpy.typing import NDArray


def express(
    points: NDArray[np.float64],
    targets: NDArray[np.intp],
    ridge: float,
    outlier_cost: float,
) -> NDArray[np.float32]:
    """Write each target as an affine combination of the other points.

    points: (D, N), scaled so that the weight of the noise is 1. targets: (T,) column numbers.
    outlier_cost: 0 allows no outliers. Returns (T, N).
    """
    import cvxpy as cp
    from cvxpy.atoms.norm1 import norm1
    from cvxpy.atoms.sum_squares import sum_squares

    size, count = points.shape
    offsets = cp.Parameter((size, count - 1))
    weights, noise = cp.Variable(count - 1), cp.Variable(size)
    objective = norm1(weights) + ridge / 2 * sum_squares(weights)
    objective += sum_squares(noise) / 2
    error: cp.Expression = noise
    if outlier_cost:
        outliers = cp.Variable(size)
        objective += outlier_cost * norm1(outliers)
        error += outliers
    program = cp.Problem(cp.Minimize(objective), [offsets @ weights == error, weights.sum() == 1])

    coefficients = np.zeros((len(targets), count), np.float32)
    for row, target in enumerate(targets):
        others = np.arange(count) != target
        offsets.value = points[:, others] - points[:, [target]]
        program.solve(solver=cp.CLARABEL)
        coefficients[row, others] = weights.value
    return coefficients
