"""The small kernels, each against a plain reference."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

from c2f.stages.kernels.barrier import barrier_distance
from c2f.stages.kernels.change import add_view
from c2f.stages.kernels.regions import add_frame, random_forest, vote
from c2f.stages.kernels.upsampling import upsample


def exact_barrier(plane):
    """Try every range of levels, narrowest last, and flood it from the border."""
    border, distance = np.ones(plane.shape, bool), np.zeros(plane.shape)
    border[1:-1, 1:-1] = False
    for width in reversed(range(plane.max() + 1)):
        for low in range(plane.max() + 1 - width):
            within = (plane >= low) & (plane <= low + width)
            distance[ndimage.binary_propagation(border & within, mask=within)] = width
    return distance


@pytest.mark.parametrize(
    ("seed", "shape"), list(enumerate([(1, 1), (2, 5), (3, 3), (20, 30), (31, 17)]))
)
def test_the_barrier_distance_bounds_the_exact_one_closely(seed, shape):
    coarse = np.random.default_rng(seed).integers(0, 16, (5, 5), np.uint8)
    plane = cv2.resize(coarse, shape[::-1])
    excess = barrier_distance(plane) - exact_barrier(plane)
    assert excess.min() == 0
    assert excess.mean() < 0.2


def test_a_handicap_keeps_what_touches_the_border():
    plane = np.float32([[0, 0, 0, 0, 0], [0, 8, 8, 0, 0], [0, 8, 8, 0, 0]])
    assert barrier_distance(plane)[1].tolist() == [0, 0, 0, 0, 0]
    assert barrier_distance(plane, plane / 2)[1].tolist() == [0, 4, 4, 0, 0]


def test_sums_by_label_are_scipys():
    random = np.random.default_rng(0)
    labels, lab = (
        random.integers(0, 7, (6, 8), np.uint16),
        random.integers(0, 256, (6, 8, 3), np.uint8),
    )
    coarse, sums = random.random((3, 4, 2), np.float32), np.zeros((7, 9), np.float32)
    y, x = np.indices(labels.shape)
    add_frame(labels, 5, lab, coarse, sums)
    planes = np.dstack([0 * x + 1, 0 * x + 5, x, y, lab, coarse[y // 2, x // 2]]).transpose(2, 0, 1)
    expected = [ndimage.sum_labels(plane, labels, range(7)) for plane in planes]
    np.testing.assert_allclose(sums.T, expected, rtol=1e-5)


def test_a_forests_vote_is_like_the_nearest_neighbours():
    points = np.random.default_rng(0).random((3000, 4), np.float32)
    values = np.sin(5 * points).sum(axis=1)
    leaves = random_forest(points, 10, 16)
    assert max(np.bincount(tree).max() for tree in leaves) <= 16
    expected = values[KDTree(points).query(points, 16)[1]].mean(axis=1)
    assert np.corrcoef(vote(leaves, values, np.ones_like(values)), expected)[0, 1] > 0.98


def test_a_vote_is_a_weighted_mean_and_equal_points_stay_together():
    assert random_forest(np.zeros((50, 2), np.float32), 2, 4).tolist() == [[0] * 50] * 2
    leaves = np.int32([[0, 0, 2], [0, 1, 1]])
    assert vote(leaves, np.float32([0, 4, 8]), np.float32([3, 1, 1])).tolist() == [0.5, 3.5, 7]


def test_a_views_difference_is_as_numpy_computes_it():
    random = np.random.default_rng(0)
    frame, view = (random.integers(0, 256, (9, 7, channels), np.uint8) for channels in (3, 4))
    sums = np.zeros((2, 9, 7), np.float32)
    add_view(frame, view, sums)
    colours, weight = view[..., :3].astype(int), (view[..., 3] / 255) ** 2 + 0.01
    low, high = (f(colours, (3, 3, 1)) for f in (ndimage.minimum_filter, ndimage.maximum_filter))
    total = (np.abs(frame - colours) + 3 * np.abs(frame - frame.clip(low, high))).sum(axis=2)
    np.testing.assert_allclose(sums, [weight * np.log1p(total / 12), weight], rtol=1e-5)


@pytest.mark.parametrize("size", [(20, 20), (47, 61), (160, 160)])
def test_upsampling_finds_the_edge_of_the_large_picture(size):
    y, x = np.mgrid[: size[1], : size[0]]
    truth = np.hypot(x / size[0] - 0.5, y / size[1] - 0.5) < 0.3
    full = np.where(truth[..., None], np.uint8([200, 40, 40]), np.uint8([30, 90, 200]))
    small = cv2.resize(full, (20, 20), interpolation=cv2.INTER_AREA)
    mask = (small[..., 0] > 115) * np.uint8(255)
    assert np.array_equal(upsample(mask, small, full, 1, 10) > 0, truth)
