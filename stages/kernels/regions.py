"""Sums over labelled regions, and votes among those that are alike."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Ints = NDArray[np.int32]

FEATURES = 8

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def add_frame(
    labels: NDArray[np.uint16], t: int, lab: NDArray[np.uint8], coarse: Floats, sums: Floats
) -> None:
    """Add 1, t, x, y, the colour and two coarse values of each pixel to its label's row of sums.

    labels: (H, W). lab: (H, W, 3). coarse: (H/2, W/2, 2). sums: (N, 9).
    """
    _add_frame(labels, t, lab, coarse, sums)


def random_forest(features: Floats, trees: int, leaf: int) -> Ints:
    """Split (N, up to FEATURES) points at random into groups of at most `leaf` near ones.

    Each split is halfway between two random points. Returns (trees, N) group numbers.
    """
    points = np.zeros((len(features), FEATURES), np.float32)
    points[:, : features.shape[1]] = features
    leaves = np.empty((trees, len(points)), np.int32)
    for seed, found in enumerate(leaves):
        dice = np.random.default_rng(seed).random((len(points) + 1, 2), np.float32)
        _split(points, np.arange(len(points), dtype=np.uint32), leaf, dice, found)
    return leaves


def vote(leaves: Ints, values: Floats, weights: Floats) -> Floats:
    """For each point, the weighted mean of the values in its group, averaged over the trees."""
    means = np.zeros_like(values)
    for groups in leaves:
        _add_means(groups, values, weights, np.zeros((len(values), 2), np.float32), means)
    return means / np.float32(len(leaves))


@kernel
def _add_frame(
    labels: NDArray[np.uint16], t: int, lab: NDArray[np.uint8], coarse: Floats, sums: Floats
) -> None:
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            k = labels[y, x]
            sums[k, 0] += np.float32(1)
            sums[k, 1] += np.float32(t)
            sums[k, 2] += np.float32(x)
            sums[k, 3] += np.float32(y)
            for c in range(3):
                sums[k, 4 + c] += np.float32(lab[y, x, c])
            for c in range(2):
                sums[k, 7 + c] += coarse[y >> 1, x >> 1, c]


@kernel
def _split(points: Floats, order: NDArray[np.uint32], leaf: int, dice: Floats, found: Ints) -> None:
    normal = np.empty(FEATURES, np.float32)
    ends = np.empty(order.size + 1, np.int64)
    ends[0], depth, start, splits = order.size, 1, 0, 0
    while depth:
        stop, middle = ends[depth - 1], start
        if stop - start > leaf:
            first = int(dice[splits, 0] * (stop - start - 1))
            second = (first + 1 + int(dice[splits, 1] * (stop - start - 1))) % (stop - start)
            p, q, offset = order[start + first], order[start + second], np.float32(0)
            for k in range(FEATURES):
                normal[k] = points[p, k] - points[q, k]
                offset += normal[k] * (points[p, k] + points[q, k]) * np.float32(0.5)
            for i in range(start, stop):
                point, side = order[np.uint32(i)], np.float32(0)
                for k in range(FEATURES):
                    side += normal[k] * points[point, k]
                order[np.uint32(i)], order[np.uint32(middle)] = order[np.uint32(middle)], point
                middle += 1 if side > offset else 0
        if start < middle < stop:
            ends[depth], depth, splits = middle, depth + 1, splits + 1
        else:
            for i in range(start, stop):
                found[order[i]] = start
            start, depth = stop, depth - 1


@kernel
def _add_means(groups: Ints, values: Floats, weights: Floats, sums: Floats, means: Floats) -> None:
    for i in range(groups.size):
        sums[np.uint32(groups[i]), 0] += weights[i] * values[i]
        sums[np.uint32(groups[i]), 1] += weights[i]
    for i in range(groups.size):
        means[i] += sums[np.uint32(groups[i]), 0] / (
            sums[np.uint32(groups[i]), 1] + np.float32(1e-9)
        )
