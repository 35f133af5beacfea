"""The generated scenes' truth, and `c2f demo`."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from footage import snapshot

from c2f.demo import showcase
from c2f.demo.scenes import PHOTOGRAPHS, Pose, Scene, Subject, through
from c2f.scoring.truth import read_mask
from c2f.stages.imaging.arrays import overlap


@pytest.mark.parametrize("name", PHOTOGRAPHS)
def test_truth_is_where_the_subject_is_drawn(name):
    scene = Scene((Subject(lambda _: Pose(0.2, -0.1, 1, 30), photograph=name),), size=(90, 160))
    frame, without = scene.frame(3), replace(scene, subjects=()).frame(3)
    differs = (frame.picture != without.picture).any(axis=2)
    assert not without.truth.any()
    assert differs[frame.truth].mean() > 0.95
    assert not differs[cv2.dilate(frame.truth.view(np.uint8), np.ones((5, 5))) == 0].any()


def test_a_subject_at_rest_moves_with_the_camera_by_fractions_of_a_pixel():
    camera = through({0: Pose(), 10: Pose(0.05, 0)})
    scene = Scene((Subject(lambda _: Pose()),), camera, frames=14, size=(160, 100))
    middles = [np.nonzero(frame.truth)[1].mean() for frame in scene]
    np.testing.assert_allclose(np.diff(middles), [-0.5] * 10 + [0] * 3, atol=0.15)


def test_a_later_subject_hides_an_earlier_one():
    behind, front = Subject(lambda _: Pose()), Subject(lambda _: Pose(0.2), photograph="coffee")
    hidden, seen = Scene((behind, front)).frame(0).subjects
    np.testing.assert_array_equal(hidden, Scene((behind,)).frame(0).truth & ~seen)


def test_the_demo_says_how_close_it_came_and_can_run_again(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(showcase, "SCENE", replace(showcase.SCENE, frames=10, size=(192, 108)))
    said = cli("demo").out
    masks = map(read_mask, sorted(tmp_path.glob("c2f-demo/*/masks/*.png")))
    scores = list(map(overlap, masks, (frame.truth for frame in showcase.SCENE), strict=True))
    assert f"J = {np.mean(scores):.3f}" in said
    assert np.mean(scores) > 0.93  # It is .948 at this small size.
    assert all((tmp_path / line.split()[-1]).exists() for line in said.splitlines()[1:])
    assert cli("demo").out == said


@pytest.mark.parametrize("name", ["notes.txt", showcase.VIDEO])
def test_the_demo_spares_a_folder_of_other_files(cli, tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    assert "--out" in cli("demo --out .", status=2).err
    assert snapshot(tmp_path) == {name: b"mine"}
