"""Flow, tracks and the camera, on pictures whose motion is known."""

import numpy as np
import pytest

from c2f.demo.scenes import Pose, Scene, Subject
from c2f.stages.camera import CameraParams, camera
from c2f.stages.contract.clip import Clip
from c2f.stages.flow import FlowParams, flow
from c2f.stages.imaging.bars import picture_box
from c2f.stages.imaging.warping import NEXT, PREVIOUS, camera_field, field
from c2f.stages.ssc import SscParams, ssc
from c2f.stages.tracks import TracksParams, tracks

SIZE = 200, 100


def filmed(count, size=0.4):
    """The background moves 2 pixels a frame to the left, and the subject 1 down."""
    subject = Subject(lambda t: Pose(0.02 * t, 0.01 * t), (size, size), "astronaut")
    frames = list(Scene((subject,), lambda t: Pose(0.02 * t), frames=count, size=SIZE))
    clip = Clip(range(count), slice(0, count), 0, np.arange(count) / 30, 30, SIZE)
    return np.array([f.picture for f in frames]), np.array([f.truth for f in frames]), clip


def on_subject(points, truth):
    x, y = np.nan_to_num(points).round().astype(int).T
    return truth[y, x] & np.isfinite(points[:, 0])


def test_flow_and_camera_point_both_ways():
    frames, truth, clip = filmed(3)
    stored = flow(frames, clip, FlowParams())
    fits = camera(frames, stored, CameraParams())
    for way, sign in (NEXT, 1), (PREVIOUS, -1):
        vectors = field(stored[1, way], SIZE, sign)
        assert np.median(vectors[truth[1]], axis=0) == pytest.approx([0, 1], abs=0.2)
        assert np.abs(camera_field(fits[1, way], SIZE, sign) - [-2, 0]).max() < 0.2
    assert not stored[0, PREVIOUS].any()
    assert not stored[2, NEXT].any()


@pytest.mark.parametrize(
    ("count", "starts"), [(10, [0, 5]), (12, [0, 5]), (13, [0, 5, 10]), (1, [0])]
)
def test_points_are_reset_and_a_short_rest_joins_the_last_window(count, starts):
    frames, _, clip = filmed(count)
    assert np.flatnonzero(tracks(frames, clip, TracksParams())["starts"]).tolist() == starts


def test_a_small_subject_gets_extra_points():
    frames, truth, clip = filmed(5, size=0.2)
    found = (tracks(frames, clip, TracksParams(extra=extra))["data"] for extra in (0, 100))
    sparse, dense = (on_subject(points[-1], truth[-1]).sum() for points in found)
    assert dense > 4 * max(sparse, 1)


def test_the_groups_that_move_against_the_camera_are_the_subject():
    frames, truth, clip = filmed(5)
    found = tracks(frames, clip, TracksParams())
    chosen = ssc(found["data"], found["starts"], clip, SscParams())["subject"][-1] >= 0.5
    expected = on_subject(found["data"][-1], truth[-1])
    assert (chosen & expected).sum() > 0.7 * (chosen | expected).sum()


def test_bars_are_found_but_a_dark_stage_is_not_one():
    grey = np.zeros((40, 60), np.uint8)
    assert picture_box(grey) == np.s_[0:40, 0:60]
    grey[np.hypot(*(np.indices(grey.shape) - np.reshape([20, 30], (2, 1, 1)))) < 18] = 200
    grey[1, 30] = grey[38, 30] = grey[20, 9] = grey[20, 51] = 200
    assert picture_box(grey) == np.s_[0:40, 0:60]
    grey[:] = 0
    grey[10:30] = 100
    assert picture_box(grey) == np.s_[12:28, 0:60]
