"""The default workflow tells subjects apart, and keeps their ids through touching and hiding."""

import numpy as np
import pytest

import c2f
from c2f.demo.scenes import Pose, Scene, Subject, through
from c2f.stages.contract.clip import Clip
from c2f.stages.contract.objects import MOST_OBJECTS
from c2f.stages.found import found

FRAMES = 48


def walker(start, end, photograph, size=(0.4, 0.4)):
    return Subject(through({0: Pose(*start), FRAMES - 1: Pose(*end)}), size, photograph)


CROSSINGS = {
    "unlike": (walker((-0.5, 0), (0.6, 0.1), "cat"), walker((0.6, 0.1), (-0.5, 0), "rocket")),
    "alike": (walker((-0.5, -0.1), (0.6, 0), "cat"), walker((0.6, 0.15), (-0.5, 0.1), "cat")),
    "wholly hidden": (
        walker((-0.5, 0), (0.6, 0), "astronaut", (0.25, 0.25)),
        walker((0.6, 0), (-0.5, 0), "coffee", (0.45, 0.55)),
    ),
    "overtaking": (
        walker((-0.15, 0.1), (0.2, 0.1), "coffee", (0.3, 0.4)),
        walker((-0.65, 0), (0.8, 0), "cat", (0.3, 0.4)),
    ),
    "starting together": (
        walker((-0.1, -0.2), (-0.5, 0.3), "cat"),
        walker((0.2, -0.1), (0.8, 0.1), "rocket"),
    ),
    "leaving and coming back": (
        walker((-0.5, -0.2), (-0.2, 0.2), "cat"),
        Subject(through({0: Pose(0.5), 23: Pose(1.4), 47: Pose(0.5)}), (0.4, 0.4), "astronaut"),
    ),
    "meeting and turning back": tuple(
        Subject(through({0: Pose(x), 24: Pose(x / 4), 47: Pose(x)}), (0.4, 0.4), photograph)
        for x, photograph in ((-0.55, "cat"), (0.55, "astronaut"))
    ),
}


@pytest.mark.parametrize("name", CROSSINGS)
def test_two_subjects_keep_their_ids(name, tmp_path):
    scene = Scene(CROSSINGS[name], frames=FRAMES, size=(256, 144))
    result = c2f.run(scene.write(tmp_path / "scene.mp4"), out=tmp_path / "out")
    labels, truth = result.array("labels")[:], np.array([frame.subjects for frame in scene])
    assert np.array_equal(labels > 0, result.array("masks")[:] > 0)
    assert np.unique(labels).tolist() == [0, 1, 2]
    for subject in truth.swapaxes(0, 1):
        own = np.bincount(labels[0][subject[0]])[1:].argmax() + 1
        assert (labels[-1][subject[-1]] == own).mean() > 0.85
        assert (labels[subject & (labels > 0)] == own).mean() > 0.93


def split(cut, cuts=()):
    """The product of `found` for still grey frames with this cut."""
    count, height, width = cut.shape
    frames, flow = np.full((*cut.shape, 3), 99, np.uint8), np.zeros((count, 2, 8, 8, 2), np.int16)
    clip = Clip(range(count), slice(0, count), 0, np.arange(count) / 30, 30, (width, height))
    return found(frames, flow, np.isin(range(count), cuts), cut * np.uint8(255), None, clip)


def test_specks_and_flickers_join_the_nearest_object():
    cut = np.zeros((20, 100, 200), bool)
    cut[:, 20:60, 20:60] = cut[:, 90:92, 180:182] = cut[5:8, 20:50, 150:180] = True
    assert np.array_equal(split(cut)["data"], cut)


def test_each_shot_gets_new_ids_and_a_lost_object_its_old_one():
    cut = np.zeros((40, 100, 200), bool)
    cut[:, 20:60, 20:60] = cut[:10, 20:50, 150:180] = cut[20:, 20:50, 150:180] = True
    ids = split(cut, cuts=[30])["data"]
    assert ids[[0, 25, 35], 30][:, [30, 160]].tolist() == [[1, 2], [1, 2], [3, 4]]


def test_more_objects_than_the_limit_share_ids_and_are_reported():
    cut = np.zeros((8, 100, 200), bool)
    cut[:] = (np.arange(100)[:, None] % 30 < 8) & (np.arange(200) % 30 < 8)
    product = split(cut)
    assert product["data"].max() == MOST_OBJECTS and product["crowded"].all()
    assert np.array_equal(product["data"] > 0, cut)
