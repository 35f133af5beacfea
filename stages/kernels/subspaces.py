"""Solve the program of sparse subspace clustering by Newton's method on its dual.

With the points as the columns of A, a last row of ones for the affine constraint, and a
target b that is one of those columns, the dual has one unknown per row, however many points
there are:

    minimise  |t[:-1]|²/2 - b·t + |shrink(A't, 1)|²/(2·ridge)
              + |shrink(t[:-1], outlier_cost)|²/(2·LEAST_RIDGE)

It is convex and piecewise quadratic, so Newton steps with a line search end at the optimum,
where the coefficients are shrink(A't, 1)/ridge. The target's own score, in A't, is held at 0.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Floats = NDArray[np.float64]

# The dual is smooth only with some ridge. This much moves the objective by about a millionth.
LEAST_RIDGE = 1e-6
# A ridge below this is reached in stages, each of which starts from the solution of the last.
EASY_RIDGE = 1.0
# Outweighs rounding, which can make a nearly singular Hessian indefinite.
DAMPING = 1e-14
TOLERANCE = 1e-9
MOST_STEPS = 200

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def express(
    points: Floats, targets: NDArray[np.intp], ridge: float, outlier_cost: float
) -> NDArray[np.float32]:
    """Write each target as an affine combination of the other points.

    points: (D, N), scaled so that the weight of the noise is 1. targets: (T,) column numbers.
    outlier_cost: 0 allows no outliers. Returns (T, N).
    """
    atoms = np.ascontiguousarray(np.vstack([points, np.ones(points.shape[1])]))
    ridges = [max(ridge, EASY_RIDGE)]
    while ridges[-1] > max(ridge, LEAST_RIDGE):
        ridges.append(max(ridges[-1] / 10, ridge, LEAST_RIDGE))
    coefficients = np.empty((len(targets), points.shape[1]), np.float32)
    _express(atoms, targets, np.array(ridges, float), float(outlier_cost or 1e30), coefficients)
    return coefficients


@kernel
def _express(
    atoms: Floats,
    targets: NDArray[np.intp],
    ridges: Floats,
    bound: float,
    coefficients: NDArray[np.float32],
) -> None:
    size, count = atoms.shape
    dual, gradient, step = np.empty(size), np.empty(size), np.empty(size)
    scores, change = np.empty(count), np.empty(count)
    hessian, packed = np.empty((size, size)), np.empty((size + 1, count))
    support = np.empty(count, np.uint32)
    # Where a target may begin: at equal coefficients, or at an earlier target's solution.
    starts, start_costs = np.empty((size, count + 1)), np.empty(count + 1)
    for d in range(size):
        starts[d, 0] = 0.0
    starts[-1, 0] = 1.0 + ridges[0] / count
    start_costs[0] = ridges[0] / count / 2
    for row in range(targets.size):
        target = targets[row]
        for d in range(size):
            step[d] = atoms[d, target]
        best = _best_start(starts, start_costs, row + 1, step, ridges[0], scores)
        for d in range(size):
            dual[d] = starts[d, best]
        _project(atoms, dual, count, scores)
        scores[target] = 0.0
        for stage in range(ridges.size):
            ridge = ridges[stage]
            for _ in range(MOST_STEPS):
                _linearise(atoms, scores, ridge, support, packed, gradient, hessian)
                for d in range(size):
                    gradient[d] -= atoms[d, target]
                for d in range(size - 1):
                    gradient[d] += dual[d] + _shrink(dual[d], bound) / LEAST_RIDGE
                    hessian[d, d] += 1.0 + (abs(dual[d]) > bound) / LEAST_RIDGE
                hessian[-1, -1] += 1e-6
                decrease = _newton_step(hessian, gradient, step)
                if decrease < TOLERANCE * ridge:
                    break
                _project(atoms, step, count, change)
                change[target] = 0.0
                length, slope = _line_search(scores, change, ridge, dual, step, bound, decrease)
                for d in range(size):
                    dual[d] += length * step[d]
                for j in range(count):
                    scores[j] += length * change[j]
                # A full step that meets no kink lands on the optimum.
                if length == 1.0 and abs(slope) < TOLERANCE * ridge:
                    break
            if stage == 0:
                start_costs[row + 1] = _shared_cost(atoms, target, dual, scores, ridge, bound)
                for d in range(size):
                    starts[d, row + 1] = dual[d]
        for j in range(count):
            coefficients[row, j] = _shrink(scores[j], 1.0) / ridges[-1]


@kernel
def _shared_cost(
    atoms: Floats, target: int, dual: Floats, scores: Floats, ridge: float, bound: float
) -> float:
    """The part of the dual objective that is the same for every target, with no point left out."""
    own = total = 0.0
    for d in range(dual.size):
        own += atoms[d, target] * dual[d]
    for j in range(scores.size):
        shrunk = _shrink(scores[j], 1.0)
        total += shrunk * shrunk
    own = _shrink(own, 1.0)
    total = (total + own * own) / ridge
    for d in range(dual.size - 1):
        shrunk = _shrink(dual[d], bound)
        total += dual[d] * dual[d] + shrunk * shrunk / LEAST_RIDGE
    return total / 2


@kernel
def _best_start(
    starts: Floats, costs: Floats, known: int, target: Floats, ridge: float, own: Floats
) -> int:
    """Find which of the solutions so far has the least dual objective for this target."""
    _project(starts, target, known, own)
    best, least = 0, 1e300
    for k in range(known):
        shrunk = _shrink(own[k], 1.0)
        objective = costs[k] - own[k] - shrunk * shrunk / (2 * ridge)
        if objective < least:
            best, least = k, objective
    return best


@kernel
def _shrink(value: float, amount: float) -> float:
    return value - min(max(value, -amount), amount)


@kernel
def _project(columns: Floats, vector: Floats, count: int, out: Floats) -> None:
    for j in range(count):
        out[j] = 0.0
    for d in range(vector.size):
        weight = vector[d]
        for j in range(count):
            out[j] += weight * columns[d, j]


@kernel
def _linearise(
    atoms: Floats,
    scores: Floats,
    ridge: float,
    support: NDArray[np.uint32],
    packed: Floats,
    gradient: Floats,
    hessian: Floats,
) -> None:
    """Write the coefficients' share of the gradient and of the Hessian's lower triangle."""
    size, used = atoms.shape[0], 0
    for j in range(scores.size):
        support[used] = j
        used += abs(scores[j]) > 1.0
    for k in range(used):
        packed[size, k] = _shrink(scores[support[k]], 1.0)
    for d in range(size):
        for k in range(used):
            packed[d, k] = atoms[d, support[k]]
        gradient[d] = _dot(packed, d, size, used) / ridge
        for e in range(d + 1):
            hessian[d, e] = _dot(packed, d, e, used) / ridge


@kernel
def _dot(rows: Floats, first: int, second: int, length: int) -> float:
    total = 0.0
    for k in range(length):
        total += rows[first, k] * rows[second, k]
    return total


@kernel
def _newton_step(hessian: Floats, gradient: Floats, step: Floats) -> float:
    """Solve hessian·step = -gradient by Cholesky, in place, and return -gradient·step."""
    decrease = 0.0
    for d in range(step.size):
        for e in range(d):
            hessian[d, e] = (hessian[d, e] - _dot(hessian, d, e, e)) / hessian[e, e]
        pivot = (1 + DAMPING) * hessian[d, d] - _dot(hessian, d, d, d)
        hessian[d, d] = np.sqrt(max(pivot, DAMPING * hessian[d, d]))
        rest = -gradient[d]
        for e in range(d):
            rest -= hessian[d, e] * step[e]
        step[d] = rest / hessian[d, d]
        decrease += step[d] * step[d]
    for d in range(step.size - 1, -1, -1):
        step[d] /= hessian[d, d]
        for e in range(d):
            step[e] -= hessian[d, e] * step[d]
    return decrease


@kernel
def _line_search(
    scores: Floats,
    change: Floats,
    ridge: float,
    dual: Floats,
    step: Floats,
    bound: float,
    decrease: float,
) -> tuple[float, float]:
    """Find how far along the step the slope, which starts at -decrease, comes near zero."""
    low, high, length = 0.0, 1e30, 1.0
    for _ in range(MOST_STEPS):
        slope, curvature = _bend(scores, change, length, ridge)
        for d in range(step.size - 1):
            moved = dual[d] + length * step[d]
            slope += (
                length * step[d] + (_shrink(moved, bound) - _shrink(dual[d], bound)) / LEAST_RIDGE
            ) * step[d]
            curvature += step[d] * step[d] * (1.0 + (abs(moved) > bound) / LEAST_RIDGE)
        slope -= decrease
        if abs(slope) < 0.01 * decrease:
            break
        if slope < 0.0:
            low = length
        else:
            high = length
        length -= slope / (curvature + 1e-9 * decrease)
        if not low < length < high:
            length = (low + high) / 2
    return length, slope


@kernel
def _bend(scores: Floats, change: Floats, length: float, ridge: float) -> tuple[float, float]:
    slope = curvature = 0.0
    for j in range(scores.size):
        shrunk = _shrink(scores[j] + length * change[j], 1.0)
        slope += (shrunk - _shrink(scores[j], 1.0)) * change[j]
        curvature += change[j] * change[j] * (shrunk != 0.0)
    return slope / ridge, curvature / ridge
