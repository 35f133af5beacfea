"""What the default workflow does on generated videos of situations that users film."""

from dataclasses import replace

import numpy as np
import pytest
from filming import film, overlaps

from c2f.demo.scenes import Pose, Scene, Subject, through

SIZE = 256, 144
WALK = Subject(through({0: Pose(-0.4, 0), 60: Pose(0.5, 0.1)}))
PAN = Scene((WALK,), frames=40, size=SIZE)


def test_masks_are_as_steady_across_clips_as_inside_them(tmp_path):
    result, masks, truth = film(tmp_path, replace(PAN, frames=61))
    scores = overlaps(masks, truth)
    assert scores.min() > 0.9
    jumps = np.abs(np.diff(scores))
    assert jumps[[29, 59]].max() < max(np.delete(jumps, [29, 59]).max(), 0.01) * 1.5
    assert not result.doubtful()


@pytest.mark.parametrize(
    "poses",
    [
        {0: Pose(-0.4), 20: Pose(0), 170: Pose(0), 190: Pose(0.4, 0.1)},
        {150: Pose(0), 180: Pose(0.5, 0.1)},
    ],
    ids=["in the middle", "at the start"],
)
def test_a_subject_that_pauses_for_five_seconds_is_kept(tmp_path, poses):
    camera = through({0: Pose(), 200: Pose(0.2, 0.05)})
    scene = Scene((Subject(through(poses)),), camera, frames=max(poses), size=SIZE)
    _, masks, truth = film(tmp_path, scene)
    assert overlaps(masks, truth).min() > 0.8


def test_a_subject_that_leaves_gives_empty_masks(tmp_path):
    leaving = Subject(through({0: Pose(0), 40: Pose(1.6)}))
    _, masks, truth = film(tmp_path, replace(PAN, subjects=(leaving,), frames=70))
    assert overlaps(masks, truth)[:15].min() > 0.85
    assert not truth[36:].any()
    assert not masks[38:].any()


@pytest.mark.parametrize("background", ["grass", "rocket", "coffee", "astronaut"])
def test_a_pan_over_a_still_scene_gives_empty_masks(tmp_path, background):
    def camera(frame):
        return Pose(0.008 * frame, 0.003 * frame, 1 + 0.002 * frame, 0.1 * frame)

    _, masks, _ = film(tmp_path, Scene((), camera, background, frames=20, size=SIZE))
    assert not masks.any()


def test_the_run_says_that_nothing_moved(cli, tmp_path):
    video = replace(PAN, subjects=(), frames=10).write(tmp_path / "still.mp4")
    assert "nothing moved" in cli("graph run --video", video).err.lower()


def test_nothing_leaks_across_a_cut(tmp_path):
    empty = Scene((), background="cat", frames=23, size=SIZE)
    other = Subject(through({0: Pose(0.4), 30: Pose(0)}), photograph="astronaut")
    last = Scene((other,), background="gravel", frames=20, size=SIZE)
    result, masks, truth = film(tmp_path, replace(PAN, frames=22), empty, last)
    assert np.flatnonzero(result.array("shots")[:]).tolist() == [22, 45]
    assert overlaps(masks, truth).min() > 0.85


TWO = (
    Subject(through({0: Pose(-0.6, -0.2), 40: Pose(-0.1, -0.2)}), (0.4, 0.35)),
    Subject(through({0: Pose(0.6, 0.2), 40: Pose(0.45, 0.25)}), (0.3, 0.3), "astronaut"),
)


def test_two_subjects_are_both_kept(tmp_path):
    scene = replace(PAN, subjects=TWO)
    _, masks, truth = film(tmp_path, scene)
    for each in np.array([frame.subjects for frame in scene]).swapaxes(0, 1):
        kept = (masks & each).sum(axis=(1, 2)) / each.sum(axis=(1, 2))
        assert kept.min() > 0.7
        assert kept.mean() > 0.95
    assert overlaps(masks, truth).mean() > 0.9


@pytest.mark.parametrize("bars", [(36, 0), (0, 100)], ids=["letterbox", "pillarbox"])
def test_black_bars_are_not_a_border(tmp_path, bars):
    def camera(frame):
        return Pose(0.012 * frame, 0.004 * frame)

    quick = Subject(through({0: Pose(-0.3), 30: Pose(0.6, 0.1)}))
    _, masks, truth = film(tmp_path, Scene((quick,), camera, frames=24, size=SIZE), bars=bars)
    assert overlaps(masks, truth).min() > 0.88


PLAIN_BACKGROUND = pytest.mark.xfail(
    strict=True,
    raises=AssertionError,
    reason="before a plain background, the camera's fit can lock onto a large subject",
)


@pytest.mark.parametrize(
    ("background", "least"),
    [("grass", 0.88), ("gravel", 0.88), pytest.param("coffee", 0.8, marks=PLAIN_BACKGROUND)],
)
def test_a_subject_that_fills_a_portrait_frame_is_found(tmp_path, background, least):
    close = Subject(through({0: Pose(-0.05, 0.45), 30: Pose(0.1, 0.4)}), (0.85, 1.5), "astronaut")
    camera = through({0: Pose(), 30: Pose(-0.03, 0.02)})
    _, masks, truth = film(
        tmp_path, Scene((close,), camera, background, frames=30, size=SIZE[::-1])
    )
    assert truth.mean() > 0.4
    assert truth[:, -1].any(axis=1).all()
    assert overlaps(masks, truth).mean() > least


@pytest.mark.parametrize("background", ["gravel", "rocket"])
def test_a_subject_that_the_camera_follows_is_found(tmp_path, background):
    path = through({0: Pose(-0.2), 30: Pose(0.3, 0.05)})
    _, masks, truth = film(
        tmp_path, Scene((Subject(path),), path, background, frames=30, size=SIZE)
    )
    assert overlaps(masks, truth).mean() > 0.9


def test_a_1080p_mask_follows_the_edges_of_the_1080p_frame(tmp_path):
    result, masks, truth = film(tmp_path, replace(PAN, frames=8, size=(1920, 1080)))
    cut = result.array("grabcut")[:] > 0
    rows, columns = (
        np.arange(n) * m // n for n, m in zip((1080, 1920), cut.shape[1:], strict=True)
    )
    staircase = cut[:, rows][:, :, columns]
    assert (masks ^ truth).sum() < 0.6 * (staircase ^ truth).sum()
    assert overlaps(masks, truth).min() > 0.98
