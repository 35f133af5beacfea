"""Two subjects that walk, and a thing that never moves, under a panning camera."""

import shutil

import numpy as np
import pytest

import c2f
from c2f.demo.scenes import Pose, Scene, Subject, through
from c2f.stages.imaging.arrays import overlap
from c2f.stages.labelling.maps import deepest

SUBJECTS = {
    "cat": Subject(through({0: Pose(-0.6, -0.2), 34: Pose(-0.3, 0.25)}), (0.45, 0.4), "cat"),
    "rocket": Subject(through({0: Pose(0.65, 0.25), 34: Pose(0.6, -0.2)}), (0.3, 0.35), "rocket"),
    "cup": Subject(lambda frame: Pose(0.15, -0.2), (0.3, 0.3), "coffee"),
}
SCENE = Scene(tuple(SUBJECTS.values()), frames=35, size=(192, 108))


class Yard:
    def __init__(self):
        masks = np.array([frame.subjects for frame in SCENE]).swapaxes(0, 1)
        self.truth = dict(zip(SUBJECTS, masks, strict=True))

    def point(self, name, frame):
        return deepest(self.truth[name][frame])

    def at(self, name, frame):
        return "{},{}".format(*self.point(name, frame))

    def j(self, result, number, name):
        """The least J of an object on any frame of the result."""
        frames = result.video.frames
        return min(overlap(result.labels(f) == number, self.truth[name][f]) for f in frames)

    def shown(self, result):
        """The subjects that the masks hold. Each must be there on every frame, or on none."""
        shares = {
            name: [result.mask(f)[truth[f]].mean() / 255 for f in result.video.frames]
            for name, truth in self.truth.items()
        }
        assert all(min(each) > 0.7 or max(each) < 0.1 for each in shares.values()), shares
        return {name for name, each in shares.items() if min(each) > 0.7}


@pytest.fixture(scope="session")
def yard_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("yard")
    c2f.run(SCENE.write(folder / "yard.mp4"), out=folder / "yard.c2f")
    return folder


@pytest.fixture
def yard(yard_run, tmp_path, monkeypatch):
    """`yard.mp4` and its result folder, in the working directory. The cat is 1, the rocket 2."""
    shutil.copytree(yard_run, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return Yard()
