"""One act mends a whole shot."""

from dataclasses import replace
from math import cos, sin

import numpy as np
import pytest
from filming import film, masks_of, overlaps

import c2f
from c2f.demo.scenes import Pose, Scene, Subject

CIRCLING = Subject(lambda t: Pose(-0.5 + 0.15 * sin(t / 9), 0.2 * cos(t / 9)), (0.35, 0.35))
OTHER = Subject(
    lambda t: Pose(0.55 + 0.12 * cos(t / 7), 0.2 * sin(t / 7)), (0.35, 0.4), "astronaut"
)
STILL = Subject(lambda t: Pose(0.05, 0.05), (0.3, 0.35), "coffee")
SHOT = Scene(
    (CIRCLING, OTHER, STILL),
    lambda t: Pose(0.08 * sin(t / 40), 0.04 * sin(t / 25)),
    frames=600,
    size=(192, 108),
)


def middle(mask):
    return np.argwhere(mask).mean(axis=0).round().astype(int).tolist()[::-1]


@pytest.fixture(scope="module")
def long_shot(tmp_path_factory):
    result, masks, _ = film(tmp_path_factory.mktemp("long_shot"), SHOT)
    return result, masks, np.array([frame.subjects for frame in SHOT]).swapaxes(0, 1)


def test_one_choice_removes_one_of_two_subjects_throughout(long_shot):
    result, before, (first, second, _) = long_shot
    assert overlaps(before, first | second).mean() > 0.85

    corrected = c2f.choose(
        result.video.path, drop="200:{}:{}".format(*middle(second[200])), out=result.folder
    )

    assert not (masks_of(corrected) & second).any()
    assert overlaps(masks_of(corrected), first).min() > 0.8
    computed = {name for name, stage in corrected.report.items() if stage.computed}
    assert computed == {"votes", "verdicts", "objects", "chosen", "masks", "labels"}
    restored = c2f.choose(result.video.path, reset=True, out=result.folder)
    assert np.array_equal(masks_of(restored), before)


def test_one_pick_holds_a_still_object_throughout(long_shot):
    result, before, (*_, still) = long_shot
    assert (before & still).sum() < 0.02 * still.sum()

    after = masks_of(
        c2f.pick(result.video.path, 310, at=[middle(still[310])], out=result.folder).result
    )

    c2f.undo_pick(result.video.path, out=result.folder)
    assert overlaps(after & ~before, still & ~before).min() > 0.8


def test_a_correction_stays_in_its_shot(tmp_path):
    short = replace(SHOT, frames=25)
    result, before, _ = film(tmp_path, short, replace(short, background="gravel", frames=40))

    corrected = c2f.correct(
        result.video.path, 5, drop=[middle(short.frame(5).subjects[1])], out=result.folder
    )

    changed = (masks_of(corrected) != before).any(axis=(1, 2))
    assert changed.tolist() == [True] * 25 + [False] * 40
    assert corrected.report["masks"].computed == 1
