"""The best workflow on whole consumer videos, where C2F_DATA holds them. The points are
model-labelled."""

import os
from pathlib import Path

import numpy as np
import pytest

import c2f
from c2f.stages.imaging.arrays import around

pytestmark = pytest.mark.skipif("C2F_DATA" not in os.environ, reason="C2F_DATA names no folder")


@pytest.fixture
def run(sam_params, tmp_path):
    return lambda name: c2f.run(Path(os.environ["C2F_DATA"], "videos", name), "best", out=tmp_path)


def test_the_kitten_is_whole(run):
    result = run("kitten.mp4")
    [kitten] = [each for each in result.objects if each.kept]
    assert (kitten.kind, kitten.first, kitten.last) == ("cat", 0, 148)
    assert result.area.min() > 0.15  # One leg covers a third of that.
    assert result.area.max() < 0.4  # With its cushion it would cover twice that.


def test_the_woman_and_the_dog_are_two_whole_objects(run):
    result = run("dog.mp4")
    kept = [each for each in result.objects if each.kept]
    assert sorted(each.kind for each in kept) == ["dog", "person"]
    assert all((each.first, each.last) == (0, 288) for each in kept)
    woman = next(each.id for each in kept if each.kind == "person")
    areas = np.array([np.mean(result.labels(t) == woman) for t in result.video.frames])
    assert areas.min() > 0.025
    assert result.area.max() < 0.11  # The pavement between them would double that.
    for standing in 55, 66, 198:
        assert around(result.labels(standing) == woman)[0].start < 90  # Her head.
