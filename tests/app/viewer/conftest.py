import shutil
from pathlib import Path
from threading import Event

import pytest

import c2f
from c2f.demo.scenes import Pose, Scene, Subject, through
from c2f.pipeline.storage.store import Entry


@pytest.fixture
def doubted(finished):
    """The finished video, with low confidence on two frames close together and on one apart."""
    table, low = Path("disc.c2f/confidence.csv"), {3: 0.3, 9: 0.1, 25: 0.4}
    header, *rows = table.read_text(encoding="utf-8").splitlines()
    rows = [f"{row.rpartition(',')[0]},{low.get(frame, 0.9)}" for frame, row in enumerate(rows)]
    table.write_text("\n".join([header, *rows]), encoding="utf-8")
    return finished


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr("c2f.viewer.update.QUIET_SECONDS", 0)
    monkeypatch.setattr("c2f.viewer.routes.POLL_SECONDS", 0.1)


@pytest.fixture
def gate(monkeypatch):
    """Holds back the masks of the first clip until it is set."""
    gate, write = Event(), Entry.write

    def held(entry, clip, product):
        if (entry.stage, clip) == ("masks", 0):
            assert gate.wait(120)
        write(entry, clip, product)

    monkeypatch.setattr(Entry, "write", held)
    yield gate
    gate.set()


@pytest.fixture(scope="session")
def pair_run(tmp_path_factory):
    """A folder with `pair.mp4` and its run. Object 1 walks on the left and 2 on the right.

    A cup stands between them at 89,62, and is not found.
    """
    subjects = (
        Subject(through({0: Pose(-0.65, -0.2), 31: Pose(-0.45, 0.2)}), (0.45, 0.4), "cat"),
        Subject(through({0: Pose(0.65, 0.2), 31: Pose(0.6, -0.2)}), (0.3, 0.35), "rocket"),
        Subject(lambda frame: Pose(0.1, 0.2), (0.3, 0.3), "coffee"),
    )
    folder = tmp_path_factory.mktemp("pair")
    video = Scene(subjects, frames=32, size=(160, 90)).write(folder / "pair.mp4")
    c2f.run(video, out=folder / "pair.c2f")
    return folder


@pytest.fixture
def pair(pair_run, tmp_path, monkeypatch):
    """A copy of that video and its run, in the working directory."""
    shutil.copytree(pair_run, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "pair.mp4"
