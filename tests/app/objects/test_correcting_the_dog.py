"""Corrections on the first frames of a real video, where C2F_DATA holds it."""

import os
from pathlib import Path

import numpy as np
import pytest

import c2f
from c2f.stages.imaging.arrays import distance_to

pytestmark = pytest.mark.skipif("C2F_DATA" not in os.environ, reason="C2F_DATA names no folder")


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    video = Path(os.environ["C2F_DATA"], "videos", "dog.mp4")
    return c2f.run(video, end=59, out=tmp_path_factory.mktemp("dog") / "dog.c2f")


def corrected(run, frame, **strokes):
    result = c2f.correct(run.video.path, frame, out=run.folder, **strokes)
    c2f.undo(run.video.path, out=run.folder)
    return result


def test_a_drop_on_the_pavement_leaves_the_dog_once_the_woman_is_dropped(walk):
    alone = c2f.choose(walk.video.path, drop="30:310:330", out=walk.folder)
    result = corrected(alone, 5, drop=[(610, 490)])
    c2f.choose(walk.video.path, reset=True, out=walk.folder)
    assert result.changes[5].removed > 0
    for frame in range(60):
        assert result.at("masks", frame).sum() >= 0.6 * alone.at("masks", frame).sum()


def test_a_drop_along_the_dog_leaves_the_woman(walk):
    result = corrected(walk, 52, drop=[[(880, 430), (1010, 320)]])
    woman = walk.at("labels", 30)[330, 310]
    assert woman and 52 in result.changes
    for frame in result.changes:
        hers = walk.at("labels", frame) == woman
        assert (result.at("masks", frame)[hers] == 0).sum() <= 0.005 * hers.sum()


def test_a_keep_inside_a_shoe_takes_no_pavement(walk):
    result = corrected(walk, 0, keep=[[(264, 540), (304, 542)]])
    assert max(each.added for each in result.changes.values()) < 3000  # The shoe has about 2000.
    for frame in result.changes:
        before = walk.at("masks", frame) > 0
        added = (result.at("masks", frame) > 0) & ~before
        assert np.all(distance_to(before)[added] < 100)
