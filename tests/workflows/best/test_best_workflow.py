"""The best workflow with the real models, on short generated videos."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from footage import write_video

import c2f
from c2f.demo.scenes import Pose, Scene, Subject, through
from c2f.stages.imaging.arrays import around, overlap

QUICK = {"keyframes.gap": 0.4, "keyframes.travel": 100, "detect.pixels": 100_000}
CAT = Subject(through({0: Pose(-0.6, -0.2), 35: Pose(-0.3, 0.2)}), (0.4, 0.4))
CUP = Subject(through({0: Pose(0.6, 0.2), 35: Pose(0.4, -0.25)}), (0.3, 0.3), "coffee")
RESTING = Subject(lambda frame: Pose(0.05, 0.25), (0.3, 0.3), "galaxies")
SCENE = Scene((CAT, CUP, RESTING), frames=36, size=(240, 136))
FINDING = {"keyframes", "embed", "detect", "seeds", "track_after", "track", "evidence", "subjects"}
OUTLINING = {"zoom", "spread", "retrimap", "recut", "found"}
PICKING = {"picks", "pick_after", "pick_track", "pick_zoom", "picked"}


def computed(result):
    return {name for name, report in result.report.items() if report.computed}


def middle(mask):
    return np.argwhere(mask).mean(axis=0)[::-1].round().astype(int).tolist()


@pytest.fixture(scope="module")
def best(sam_params, tmp_path_factory):
    """A result that was computed after the default workflow's, in the same folder."""
    folder = tmp_path_factory.mktemp("best")
    video, out = SCENE.write(folder / "two.mp4"), folder / "two.c2f"
    c2f.run(video, out=out)
    return c2f.run(video, "best", QUICK, out=out, workers=2)


@pytest.fixture
def copied(best, tmp_path, monkeypatch):
    shutil.copytree(best.folder.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    c2f.run("two.mp4", "best", QUICK)
    return "two.mp4"


def test_each_moving_thing_has_one_id_throughout(best):
    ids = [best.labels(0)[*middle(mask)[::-1]] for mask in SCENE.frame(0).subjects[:2]]
    assert {each.id for each in best.objects if each.kept} == set(ids)
    assert len(set(ids)) == 2
    for t in range(SCENE.frames):
        cat, cup, _ = SCENE.frame(t).subjects
        assert overlap(best.mask(t) > 0, cat | cup) > 0.9, t
        for id_, truth in zip(ids, (cat, cup), strict=True):
            assert overlap(best.labels(t) == id_, truth) > 0.85, t


def test_it_shares_the_default_workflows_stages(best):
    assert computed(best) == FINDING | OUTLINING | {"objects", "masks", "labels"}


def test_every_stage_is_drawn(best):
    searched = int(np.argmax(best.array("detect", "searched")[:]))
    for stage in (FINDING | OUTLINING) - {"detect"}:
        assert (c2f.picture(best, stage, searched) != best.at("frames", searched)).any(), stage
    assert (c2f.picture(best, "detect", 0) != best.at("frames", 0)).any()


def test_one_worker_gives_the_same(best, copied):
    again = c2f.run(copied, "best", QUICK, force=["embed"], workers=1)
    assert again.report["track"].computed == 2
    for stage in "embed", "track", "masks":
        assert np.array_equal(again.array(stage)[:], best.array(stage)[:])


def test_a_pick_costs_only_the_tracker_and_a_choice_no_model(best, copied):
    cat, _, resting = SCENE.frame(33).subjects
    assert not (best.mask(33) > 0)[resting].any()
    picked = c2f.pick(copied, 33, at=[middle(resting)], name="galaxies")
    assert not computed(picked.result) & (FINDING | OUTLINING)
    assert (c2f.picture(picked.result, "picks", 33) != best.at("frames", 33)).any()
    result = c2f.choose(copied, drop="33:{}:{}".format(*middle(cat)))
    assert not computed(result) & (FINDING | OUTLINING | PICKING)
    for t in 0, 17, 35:
        _, cup, resting = SCENE.frame(t).subjects
        assert overlap(result.mask(t) > 0, cup | resting) > 0.85
        assert overlap(result.labels(t) == picked.ids[0], resting) > 0.85


def test_a_picked_thing_is_found_again_after_it_has_left(sam_params, tmp_path):
    away = through({0: Pose(0.2, 0), 8: Pose(0.3, 0), 16: Pose(1.6, 0), 26: Pose(1.6, 0)})
    back = through({26: Pose(1.6, 0), 34: Pose(0.2, 0.1)})
    cat = Subject(lambda frame: (away if frame < 26 else back)(frame), (0.5, 0.5))
    scene = Scene((cat,), frames=42, size=(240, 136))
    rows, columns = around(scene.frame(2).truth)
    result = c2f.pick(
        scene.write(tmp_path / "cat.mp4"),
        2,
        box=(columns.start, rows.start, columns.stop, rows.stop),
        only=True,
        workflow=c2f.Workflow.load("best").set(QUICK),
        out=tmp_path / "cat.c2f",
    ).result
    assert not computed(result) & {"detect", "grabcut", "supervoxels", "recut"}
    assert not result.mask(21).any()
    for t in 0, 41:
        assert overlap(result.labels(t) == 1, scene.frame(t).truth) > 0.85


def test_it_says_when_nothing_qualifies(sam_params, cli):
    write_video(Path("still.mp4"), 6, speed=0)
    assert (
        "No object is kept on frames 0-5" in cli("graph run --workflow best --video still.mp4").err
    )
    assert not c2f.load("still.mp4").array("masks")[:].any()


def test_it_runs_on_a_cluster(best, copied):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, threads_per_worker=2, dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        again = c2f.run(copied, "best", QUICK, force=["seeds"], scheduler=address)
    assert again.report["track"].computed == 2
    assert np.array_equal(again.array("labels")[:], best.array("labels")[:])


def test_a_cached_run_does_not_import_torch(copied):
    script = f"""import sys, c2f
result = c2f.run({copied!r}, "best", {QUICK} | {{"embed.device": "cpu", "detect.device": "cpu"}})
print(sum(each.computed for each in result.report.values()), "torch" in sys.modules)"""
    c2f.run(copied, "best", QUICK | {"embed.device": "cpu", "detect.device": "cpu"})
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["0", "False"]


def test_the_keys_follow_the_weights_the_device_and_the_numbers(sam_params, cli, video):
    job = c2f.Job.open(video, "best", {"embed.device": "cpu", "embed.numbers": "float32"})
    shutil.copytree(sam_params.weights, "own")

    def keys(**values):
        workflow = job.workflow.set({f"embed.{key}": value for key, value in values.items()})
        return {replace(job, workflow=workflow).graph.keys[stage] for stage in ("embed", "track")}

    assert keys(weights="own") == keys()
    assert not keys(device="cuda") & keys()
    assert not keys(numbers="bfloat16") & keys()
    with Path("own/config.json").open("ab") as config:
        config.write(b"\n")
    assert not keys(weights="own") & keys()

    run = "graph run --workflow best --video disc.mp4 --set"
    assert "holds no whole detr model" in cli(run, "detect.weights=own", status=2).err
    Path("own/model.safetensors").write_bytes(b"half a download")
    assert "holds no whole sam2_video model" in cli(run, "embed.weights=own", status=2).err


def test_without_the_extra_it_gives_the_install_command(cli, video, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    reply = cli("graph run --workflow best --video", video, status=2)
    assert 'pip install ".[sam]"' in reply.err
    assert not Path("disc.c2f").exists()


def test_an_object_dropped_in_the_default_workflow_stays_out(copied):
    c2f.run(copied)
    c2f.choose(copied, drop="17:{}:{}".format(*middle(SCENE.frame(17).subjects[0])))
    result = c2f.run(copied, "best", QUICK)
    for t in range(SCENE.frames):
        cat, cup, _ = SCENE.frame(t).subjects
        assert not result.mask(t)[cat].any(), t
        assert overlap(result.mask(t) > 0, cup) > 0.85, t


def test_a_17th_pick_in_a_shot_is_refused(cli, copied):
    ids = np.zeros(SCENE.size[::-1], np.uint8)
    ids[4:12, :170] = np.arange(170) // 10 + 11
    refusal = "at most 16 picked objects in a shot"
    with pytest.raises(ValueError, match=refusal):
        c2f.pick(copied, 3, mask=ids)
    assert not c2f.Job.open(copied).steps

    c2f.run(copied)
    c2f.pick(copied, 3, mask=ids * (ids < 27))
    c2f.pick(copied, 33, mask=np.roll(ids == 27, 120, axis=0))
    quick = (f"--set {key}={value}" for key, value in QUICK.items())
    reply = cli("graph run --workflow best --video", copied, *quick, status=2)
    assert refusal in reply.err
    assert "frame 33" in reply.err
    assert len(c2f.load(copied).record.picks) == 17
