"""The measures against literal answers and plain definitions, and the simulated user."""

import math

import numpy as np
import pytest
from scipy import ndimage

from c2f.scoring.measures import Statistics, boundary_f, wrong_pixels
from c2f.scoring.user import stroke_for
from c2f.stages.contract.strokes import Correction, paint
from c2f.stages.imaging.arrays import overlap

EMPTY = np.zeros((120, 200), bool)


def blobs(seed):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=EMPTY.shape), 8) > 0.01


def box(top, bottom, left, right):
    mask = EMPTY.copy()
    mask[top:bottom, left:right] = True
    return mask


def plain_f(mask, truth):
    def outline(image):
        wide = np.pad(image, (0, 1), mode="edge")
        return (image ^ wide[:-1, 1:]) | (image ^ wide[1:, :-1]) | (image ^ wide[1:, 1:])

    ours, theirs, radius = outline(mask), outline(truth), math.ceil(0.008 * math.hypot(*mask.shape))
    precision = np.mean(ndimage.distance_transform_edt(~theirs)[ours] <= radius)
    recall = np.mean(ndimage.distance_transform_edt(~ours)[theirs] <= radius)
    return 2 * precision * recall / (precision + recall)


def test_overlap_and_wrong_pixels():
    mask, truth = box(0, 10, 0, 20), box(0, 10, 10, 30)
    assert (overlap(mask, truth), wrong_pixels(mask, truth)) == (1 / 3, 200)


@pytest.mark.parametrize("measure", [overlap, boundary_f])
def test_empty_and_distant_masks(measure):
    one, other = box(5, 20, 5, 20), box(80, 90, 80, 90)
    pairs = (EMPTY, EMPTY), (EMPTY, one), (one, EMPTY), (one, other), (one, one)
    assert [measure(*pair) for pair in pairs] == [1, 0, 0, 0, 1]


@pytest.mark.parametrize("seed", range(4))
def test_f_follows_its_definition(seed):
    mask, truth = blobs(seed), np.roll(blobs(seed), (seed, 3), (0, 1))
    assert boundary_f(mask, truth) == pytest.approx(plain_f(mask, truth))


def test_recall_and_decay():
    assert Statistics.of(np.array([0.75])) == Statistics(0.75, 1, 0)
    # The quarters of seven frames are 0-2, 2-3, 3-5 and 5-6.
    falling = Statistics.of(np.array([1, 0.75, 0.5, 0.5, 0.25, 0.5, 0]))
    assert falling == Statistics(0.5, 2 / 7, 0.5)


def painted(stroke):
    size = EMPTY.shape[::-1]
    return paint([Correction(frame=0, strokes=(stroke,))], 0, size, size) != 0


def test_the_user_draws_along_the_largest_error():
    missed, extra = box(20, 40, 20, 150), box(80, 100, 20, 40)
    stroke = stroke_for(extra, missed)
    xs, ys = np.transpose(stroke.points)
    assert (stroke.kind, np.ptp(xs) > 100, abs(ys - 30).max() < 8) == ("keep", True, True)
    assert stroke_for(missed, extra).kind == "drop"
    assert stroke_for(missed, missed) is None


@pytest.mark.parametrize("error", [*map(blobs, range(6)), ~EMPTY, box(0, 6, 0, 6)])
def test_a_stroke_stays_inside_the_error(error):
    drawn = painted(stroke_for(EMPTY, error))
    assert drawn.any()
    assert not (drawn & ~error).any()


def test_one_wrong_pixel_gets_a_dot():
    assert stroke_for(box(3, 4, 7, 8), EMPTY).points == ((7, 3),)
