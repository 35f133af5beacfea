"""Fixtures for tests that run c2f on a tiny video."""

import json
import shutil
from dataclasses import dataclass
from importlib.util import find_spec

import pytest
from footage import write_video

import c2f
from c2f.cli.main import execute
from c2f.workflows.loading.weights import with_weights


@dataclass
class Reply:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def computed(self):
        """From `graph run --json`: the clips of each stage that computed any."""
        stages = self.json["stages"].items()
        return {name: stage["computed"] for name, stage in stages if stage["computed"]}


@pytest.fixture(scope="session", autouse=True)
def _own_state(tmp_path_factory):
    """Keep the notes of which stages have been run out of the user's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run a command line in this process, in `tmp_path`, and check its exit status.

    Strings are split at spaces, and paths are passed whole.
    """
    monkeypatch.chdir(tmp_path)

    def call(*parts, status=0):
        words = [w for part in parts for w in (part.split() if type(part) is str else [str(part)])]
        capsys.readouterr()
        reply = Reply(execute(words), *capsys.readouterr())
        assert reply.status == status, reply.err
        assert "Traceback" not in reply.err or status == 1
        return reply

    return call


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    """The `Result` of the default workflow on two clips of `moving_disc`. Do not change it."""
    folder = tmp_path_factory.mktemp("first_run")
    return c2f.run(write_video(folder / "disc.mp4"), out=folder / "disc.c2f")


@pytest.fixture
def video(tmp_path):
    """`tmp_path/disc.mp4`: 35 frames of 96x64, not yet run."""
    return write_video(tmp_path / "disc.mp4")


@pytest.fixture
def finished(first_run, tmp_path, monkeypatch):
    """The same video with its result folder `disc.c2f` beside it, in the working directory."""
    shutil.copytree(first_run.folder.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    c2f.run("disc.mp4")
    return tmp_path / "disc.mp4"


@pytest.fixture(scope="session")
def sam_params():
    """The parameters of the real model. Asking for them skips a test without the sam extra."""
    if not find_spec("transformers"):
        pytest.skip("needs the sam extra")
    return with_weights(c2f.Workflow.load("best").stage("embed")).params
