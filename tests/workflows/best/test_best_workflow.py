"""The best workflow with the real model, on a short generated video."""

import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from footage import write_video

import c2f
from c2f.demo.scenes import Pose, Scene, Subject, through
from c2f.stages.imaging.arrays import overlap
from c2f.workflows.loading.weights import with_weights

needs_sam = pytest.mark.skipif(not find_spec("transformers"), reason="needs the sam extra")

QUICK = {"candidates.gap": 20}
CAT = Subject(through({0: Pose(-0.6, -0.2), 35: Pose(-0.3, 0.2)}), (0.4, 0.4))
CUP = Subject(through({0: Pose(0.6, 0.2), 35: Pose(0.4, -0.25)}), (0.3, 0.3), "coffee")
RESTING = Subject(lambda frame: Pose(0.05, 0.25), (0.3, 0.3), "galaxies")
SCENE = Scene((CAT, CUP, RESTING), frames=36, size=(240, 136))


@pytest.fixture(scope="module")
def best(tmp_path_factory):
    """A result that was computed after the default workflow's, in the same folder."""
    folder = tmp_path_factory.mktemp("best")
    video, out = SCENE.write(folder / "two.mp4"), folder / "two.c2f"
    c2f.run(video, out=out)
    return c2f.run(video, "best", QUICK, out=out, workers=2)


@pytest.fixture
def copied(best, tmp_path, monkeypatch):
    shutil.copytree(best.folder.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return "two.mp4"


@needs_sam
def test_it_outlines_both_subjects(best):
    for t in range(SCENE.frames):
        cat, cup, _ = SCENE.frame(t).subjects
        assert overlap(best.mask(t) > 0, cat | cup) > 0.9, t
    for t in np.flatnonzero(best.array("keyframes", "quality")[:]).tolist():
        assert best.at("keyframes", t, "quality") > 0.5
        for stage in "candidates", "keyframes":
            assert (c2f.picture(best, stage, t) != best.at("frames", t)).any()


@needs_sam
def test_it_shares_the_default_workflows_stages(best):
    computed = {name for name, report in best.report.items() if report.computed}
    assert computed == {"candidates", "keyframes", "spread", "retrimap", "recut", "masks"}


@needs_sam
def test_one_worker_gives_the_same(best, copied):
    again = c2f.run(copied, "best", QUICK, force=["candidates"], workers=1)
    assert again.report["candidates"].computed == 2
    for stage in "candidates", "masks":
        assert np.array_equal(again.array(stage)[:], best.array(stage)[:])


@needs_sam
def test_a_dot_keeps_the_whole_thing_under_it_and_a_dropped_one_stays_out(best, copied):
    cat, _, resting = SCENE.frame(33).subjects
    keep, drop = (np.argwhere(mask).mean(axis=0).round().astype(int) for mask in (resting, cat))
    assert not (best.mask(33) > 0)[resting].any()
    c2f.run(copied, "best", QUICK)
    result = c2f.correct(copied, 33, keep=[keep[::-1].tolist()], drop=[drop[::-1].tolist()])
    assert overlap(result.at("candidates", 33, "answers") == 1, resting) > 0.85
    for t in 25, 33:
        _, cup, resting = SCENE.frame(t).subjects
        assert overlap(result.mask(t) > 0, cup | resting) > 0.85
    assert (result.mask(33)[*keep], result.mask(33)[*drop]) == (255, 0)


@needs_sam
def test_where_nothing_moves_there_are_no_keyframes_and_no_masks(tmp_path):
    video = write_video(tmp_path / "still.mp4", 6, speed=0)
    result = c2f.run(video, "best", out=tmp_path / "still.c2f")
    assert not result.array("candidates", "quality")[:].any()
    assert not result.array("masks")[:].any()


@needs_sam
def test_a_cached_run_does_not_import_torch(copied):
    script = f"""import sys, c2f
result = c2f.run({copied!r}, "best", {QUICK})
print(sum(each.computed for each in result.report.values()), "torch" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "0",
        "False",
    ]


@needs_sam
def test_the_key_follows_the_weights_content(cli, video):
    job = c2f.Job.open(video, "best")
    hub = with_weights(job.workflow.stage("candidates")).params.weights
    shutil.copytree(hub, "own")

    def key():
        workflow = job.workflow.set({"candidates.weights": "own"})
        return replace(job, workflow=workflow).graph.keys["candidates"]

    assert key() == job.graph.keys["candidates"]
    with Path("own/config.json").open("ab") as config:
        config.write(b"\n")
    assert key() != job.graph.keys["candidates"]

    Path("own/model.safetensors").write_bytes(b"half a download")
    reply = cli("graph run --workflow best --set candidates.weights=own --video", video, status=2)
    assert "holds no SAM 2 model" in reply.err


def test_without_the_extra_it_gives_the_install_command(cli, video, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    reply = cli("graph run --workflow best --video", video, status=2)
    assert 'pip install ".[sam]"' in reply.err
    assert not Path("disc.c2f").exists()
