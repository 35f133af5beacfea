"""Keys change when results can, and only then: edits to c2f's code, and other ranges."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from footage import snapshot, write_video

import c2f

REPOSITORY = Path(__file__).parents[2]


class Copy:
    """A copy of c2f's source that a test may edit and run."""

    def __init__(self, site):
        self.package = site / "c2f"
        for folder in "app", "media", "pipeline", "stages", "workflows":
            target = self.package if folder == "app" else self.package / folder
            ignored = shutil.ignore_patterns("__pycache__")
            shutil.copytree(REPOSITORY / folder, target, ignore=ignored)

    def edit(self, pattern, change):
        files = list(self.package.glob(pattern))
        assert files
        for file in files:
            file.write_text(change(file.read_text(encoding="utf-8")), encoding="utf-8")

    def run(self, *words):
        command = [sys.executable, "-c", "from c2f.cli.main import main; main()", *words, "--json"]
        env = os.environ | {"PYTHONPATH": str(self.package.parent)}
        return json.loads(subprocess.run(command, env=env, capture_output=True, check=True).stdout)

    def reasons(self, video):
        """Why each stage that is not cached would run."""
        stages = self.run("graph", "status", "--video", video)["stages"]
        return {name: stage["why"] for name, stage in stages.items() if stage["why"]}


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path / "site")


def test_editing_comments_and_docstrings_recomputes_nothing(copy, finished):
    copy.edit("**/*.py", lambda source: f"# A remark.\n\n{source}".replace('."""', ', I say."""'))
    assert copy.reasons(finished) == {}


def test_editing_a_kernel_or_a_helper_reruns_only_the_stages_that_import_it(copy, finished):
    copy.edit("stages/kernels/maxflow.py", lambda source: f"{source}EDITED = True\n")
    assert copy.reasons(finished) == {
        "grabcut": "code changed",
        "found": "grabcut changed",
        "objects": "found changed",
        "masks": "grabcut changed, objects changed",
        "labels": "masks changed, objects changed",
    }
    copy.edit("stages/**/subspaces.py", lambda source: f"{source}EDITED = True\n")
    reasons = copy.reasons(finished)
    assert reasons["ssc"] == "code changed"
    assert not reasons.keys() & {"frames", "flow", "tracks", "supervoxels"}


@pytest.mark.parametrize("module", ["workflows/**/calls.py", "pipeline/**/tasks.py"])
def test_editing_the_code_that_calls_stages_reruns_all(copy, finished, module):
    copy.edit(module, lambda source: f"{source}EDITED = True\n")
    reasons = copy.reasons(finished)
    assert reasons["frames"] == "code changed"
    assert reasons.keys() == c2f.Job.open(finished).plan().steps.keys()


QUICK = """
import numpy as np

def masks(frames):
    bright = (frames[..., 0] > 150) * np.uint8(255)
    return {"data": bright, "confidence": np.ones(len(frames), np.float32)}
"""


def test_a_run_with_clips_of_another_length_is_read_but_not_reused(copy, cli, video):
    Path("quick.py").write_text(QUICK, encoding="utf-8")
    Path("quick.toml").write_text('graph.masks.function = "quick:masks"', encoding="utf-8")
    command = "graph run --video disc.mp4 --workflow quick.toml --until masks"
    copy.edit("pipeline/*.py", lambda s: s.replace("LENGTH = 30", "LENGTH = 8"))
    assert copy.run(*command.split())["stages"]["masks"]["computed"] == 5
    assert json.loads(Path("disc.c2f/run.json").read_bytes())["clip"] == 8

    theirs = c2f.load(video)
    frames = [theirs.at("frames", frame) for frame in range(35)]
    masks = snapshot(Path("disc.c2f/masks"))
    assert cli("inspect masks --video disc.mp4 --frame 34 --json").json["chunks"] == [8, 64, 96]
    assert cli(command, "--json").computed == {"frames": 2, "masks": 2}
    assert np.array_equal(c2f.load(video).array("frames")[:], frames)
    assert snapshot(Path("disc.c2f/masks")) == masks


def stored(result):
    """The bytes of the masks, and of every file of the run's entries."""
    entries = {stage: snapshot(result.entry(stage).path) for stage in result.record.stages}
    return entries, snapshot(result.folder / "masks")


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("ranges") / "long.mp4", 160)


def test_a_later_end_reuses_the_early_clips(long_video, tmp_path):
    c2f.run(long_video, out=tmp_path / "out", end=119)
    longer = c2f.run(long_video, out=tmp_path / "out", end=149)
    cached = {name: stage.cached for name, stage in longer.report.items() if stage.cached}
    # Each margin on the way from the frames reaches one clip further towards the old end.
    assert cached == {
        **{"frames": 4, "flow": 3, "tracks": 3, "camera": 3},
        **{"shots": 2, "supervoxels": 2, "ssc": 2, "motion": 1, "regions": 1},
    }
    assert stored(longer) == stored(c2f.run(long_video, out=tmp_path / "cold", end=149))


@pytest.mark.parametrize(
    ("first", "second", "cached"),
    [
        ((0, 119), (30, 119), 3),
        ((0, 49), (30, 49), 1),
        ((30, 49), (0, 49), 1),
        ((0, 59), (1, 60), 0),
    ],
)
def test_another_start_reuses_clips_of_the_same_frames(long_video, tmp_path, first, second, cached):
    def run(out, frames):
        return c2f.run(long_video, out=tmp_path / out, start=frames[0], end=frames[1], until="flow")

    run("out", first)
    result = run("out", second)
    assert result.report["frames"].cached == cached
    assert stored(result) == stored(run("cold", second))


def test_forcing_a_stage_holds_for_every_range(long_video, tmp_path):
    def computed(end, force=()):
        result = c2f.run(long_video, out=tmp_path, end=end, until="frames", force=force)
        return result.report["frames"].computed

    assert [computed(89), computed(29, ["frames"]), computed(89), computed(59)] == [3, 1, 2, 0]
