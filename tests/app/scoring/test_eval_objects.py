"""`c2f eval --objects`."""

import numpy as np
import pytest
from footage import write_images
from PIL import Image

from c2f.demo.scenes import Pose, Scene, Subject, through
from c2f.media.writing.labels import encode_labels
from c2f.scoring.user import clicks_on


def write_labels(folder, maps):
    folder.mkdir(parents=True)
    for number, ids in enumerate(maps):
        (folder / f"{number:05}.png").write_bytes(encode_labels(ids.astype(np.uint8)))


def write_davis(root, name, pictures, truth):
    write_images(root / "JPEGImages/480p" / name, pictures)
    write_labels(root / "Annotations/480p" / name, truth)


@pytest.fixture
def two_subjects(tmp_path):
    subjects = (
        Subject(through({0: Pose(-0.5, -0.2), 11: Pose(-0.3, 0.1)}), photograph="cat"),
        Subject(through({0: Pose(0.5, 0.2), 11: Pose(0.4, -0.1)}), photograph="rocket"),
    )
    frames = list(Scene(subjects, frames=12, size=(192, 108)))
    truth = [7 * frame.subjects[0] + 3 * frame.subjects[1] for frame in frames]
    write_davis(tmp_path / "davis", "pair", [frame.picture for frame in frames], truth)


def test_objects_are_matched_once_each_and_count_the_same(cli, tmp_path):
    pictures = np.zeros((3, 48, 60, 3), np.uint8)
    truth, ours = np.zeros((2, 3, 48, 60), np.uint8)
    truth[:, :, :10], truth[:, :, 10:40], truth[:, :, 40:50] = 1, 2, 255
    ours[:, :, :50] = 9
    write_davis(tmp_path / "davis", "joined", pictures, truth)
    write_labels(tmp_path / "saved/joined", ours)
    write_davis(tmp_path / "davis", "right", pictures, ours)
    write_labels(tmp_path / "saved/right", ours // 3)
    reply = cli("eval davis davis --objects --masks saved --json").json
    assert reply["objects"] == {"joined": {"1": 0, "2": 0.75}, "right": {"9": 1}}
    assert reply["sequences"]["joined"]["J"] == 0.375
    assert reply["mean"] == pytest.approx(1.75 / 3)


@pytest.mark.parametrize("given", ["", "--given mask", "--given clicks"])
def test_found_and_picked_objects_are_scored(cli, two_subjects, tmp_path, given):
    reply = cli("eval davis davis --objects --cache cache --to saved --json", given).json
    assert reply["objects"]["pair"].keys() == {"3", "7"}
    assert min(reply["objects"]["pair"].values()) > 0.8
    assert (tmp_path / "cache/grabcut").exists() == (not given)
    with Image.open(tmp_path / "saved/pair/00005.png") as image:
        assert np.unique(image).tolist() == ([0, 3, 7] if given else [0, 1, 2])


def test_options_that_do_not_go_together_are_refused(cli):
    assert "Add --objects" in cli("eval davis . --given mask", status=2).err
    assert "--corrections" in cli("eval davis . --objects --corrections 1", status=2).err
    assert "--given" in cli("eval davis . --objects --masks . --given mask", status=2).err


def test_clicks_start_at_the_deepest_point_and_spread_out():
    truth = np.zeros((60, 200), bool)
    y, x = np.indices(truth.shape)
    truth[20:40, 10:190] = True
    truth |= np.hypot(x - 100, y - 30) < 20
    first, *others = clicks_on(truth)
    assert first in {(99, 30), (100, 30), (101, 30)}  # These lie equally deep.
    assert all(truth[y, x] for x, y in others)
    assert min(others)[0] < 40 and max(others)[0] > 160
