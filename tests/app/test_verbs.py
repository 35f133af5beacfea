"""status, show, sweep, inspect and cache, and what the command line loads."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numba
import numpy as np
import pytest
import zarr
from footage import moving_disc, snapshot, write_images, write_video

import c2f
from c2f.cli.display import announce_compiling
from c2f.inspection.pictures import PAINTERS, picture
from c2f.media.video import open_video
from c2f.workflows.products import PRODUCTS

RUN = "graph run --json --video disc.mp4"
MASKS = Path("disc.c2f/masks")


def reasons(cli, arguments=""):
    stages = cli("graph status --json --video disc.mp4", arguments).json["stages"]
    return {name: stage["why"] for name, stage in stages.items() if stage["why"]}


def test_status_before_any_run_writes_nothing(cli, video):
    assert set(reasons(cli).values()) == {"not run yet"}
    assert list(Path().iterdir()) == [Path("disc.mp4")]


def test_status_says_why_stages_would_run(cli, finished):
    cli(RUN, "--set grabcut.smoothness=51")
    assert reasons(cli) == {}
    changed = reasons(cli, "--set grabcut.smoothness=80")
    assert changed["grabcut"] == "smoothness 51 → 80"
    assert changed.keys() == cli(RUN, "--dry-run --set grabcut.smoothness=80").computed.keys()
    assert "tracks changed" in reasons(cli, "--set tracks.spacing=17")["ssc"]
    assert reasons(cli, "--end 9")["frames"] == "range or rate changed"
    result = c2f.load(finished)
    (result.entry("masks").path / "data/c/1/0/0").unlink()
    shutil.rmtree(result.entry("flow").path)
    assert reasons(cli) == {"flow": "no longer in the cache", "masks": "damaged in the cache"}
    assert "1/2" in cli("graph status --video disc.mp4").out
    write_video(finished, seed=1)
    assert reasons(cli)["frames"] == "video changed"


@pytest.mark.parametrize("workflow", ["paper", "default"])
def test_show_gives_every_parameter_a_value_range_and_meaning(cli, workflow):
    command = f"graph show --set grabcut.smoothness=77 --workflow {workflow}"
    stages, text = cli(command, "--json").json["stages"], cli(command).out
    for setting in c2f.Workflow.load(workflow).values():
        stage, key = setting.split(".")
        described = stages[stage]["params"][key]
        assert described["meaning"] and described["meaning"] in text
        assert not described["range"].startswith("any"), setting
    assert stages["grabcut"]["params"]["smoothness"]["value"] == 77
    assert "tracks" in stages["ssc"]["inputs"]


def test_sweep_shares_what_is_upstream_and_leaves_the_masks(cli, finished):
    cli(RUN, "--set grabcut.smoothness=2")
    truth = Path(shutil.copytree(MASKS, "truth"))
    (truth / "00004.png").unlink()
    before = snapshot(MASKS), Path("disc.c2f/run.json").read_bytes()
    reply = cli(
        "graph sweep --video disc.mp4 --truth truth --json",
        "--set grabcut.smoothness=2,900 --set frames.bilateral=0",
    )
    same, other = reply.json["settings"]
    assert (same["set"], same["J"], same["F"]) == ({"grabcut.smoothness": "2"}, 1, 1)
    assert other["J"] < 1
    assert [each["stages"]["grabcut"]["computed"] for each in (same, other)] == [0, 2]
    assert other["stages"]["supervoxels"]["computed"] == 0
    assert cv2.imread(reply.json["sheet"]).shape[1] > 1000
    assert (snapshot(MASKS), Path("disc.c2f/run.json").read_bytes()) == before
    assert cli(RUN, "--set grabcut.smoothness=900").computed == {}


def test_sweep_without_truth_reports_area_and_confidence(cli, finished):
    sweep = "graph sweep --video disc.mp4 --set masks.spread=1,4"
    header, row, _ = (line.split() for line in cli(sweep).out.splitlines())
    assert header == ["masks.spread", "area", "confidence"]
    trials = cli(sweep, "--json").json["settings"]
    assert float(row[1]) == round(trials[0]["area"], 3)
    assert trials[0]["area"] != trials[1]["area"]
    for trial in trials:
        run = c2f.run(finished, settings=trial["set"])
        means = run.area.mean(), run.confidence.mean()
        assert (trial["area"], trial["confidence"]) == pytest.approx(means, rel=1e-3)


def test_sweep_tries_every_combination_up_to_a_stage(cli, video):
    values = "--set tracks.spacing=9,12 --set tracks.window=4,5"
    reply = cli("graph sweep --video disc.mp4 --end 5 --until tracks --frame 3", values)
    rows = [line.split() for line in reply.out.splitlines()[1:]]
    assert rows == [["9", "4"], ["9", "5"], ["12", "4"], ["12", "5"]]
    assert len(list(Path("disc.c2f/cache.zarr/frames").glob("*/"))) == 1
    assert not MASKS.exists()


def test_sweep_refuses_truth_of_another_size_before_it_computes(cli, video):
    write_images(Path("truth"), np.zeros((35, 8, 8), bool))
    command = "graph sweep --video disc.mp4 --truth truth --set grabcut.smoothness=1,2"
    assert "8x8" in cli(command, status=2).err
    assert not Path("disc.c2f").exists()


def test_inspect_describes_and_draws_every_stage(cli, finished):
    for stage, recorded in c2f.load(finished).record.stages.items():
        found = cli("inspect", stage, "--video disc.mp4 --frame 33 --json").json
        assert cv2.imread(found["picture"]).shape == (64, 96, 3)
        assert found["params"] == recorded.params
        if recorded.only is None:
            array = zarr.open_array(found["path"], mode="r")
            assert (list(array.shape), str(array.dtype)) == (found["shape"], found["dtype"])
        if stage in ("supervoxels", "masks"):
            assert (array.shape, array.chunks) == ((35, 64, 96), (30, 64, 96))


def test_each_kind_of_product_has_a_picture_of_its_own(first_run):
    assert PAINTERS.keys() >= PRODUCTS.keys() - {"array", "table"}
    stages = "frames", "flow", "tracks", "ssc", "supervoxels", "camera", "regions", "trimap"
    assert len({picture(first_run, stage, 3).tobytes() for stage in stages}) == len(stages)
    changed = (picture(first_run, "grabcut", 3) != picture(first_run, "frames", 3)).any(axis=2)
    assert np.mean(changed == (first_run.at("grabcut", 3) > 0)) > 0.99


def test_regions_are_bright_where_the_subject_moves(first_run):
    brightness, disc = picture(first_run, "regions", 3).mean(axis=2), moving_disc()[1][3]
    assert brightness[disc].mean() > 2 * brightness[~disc].mean()


def test_inspect_computes_only_what_it_needs_when_there_is_no_run(cli, video):
    assert "computing one" in cli("inspect tracks --video disc.mp4 --to tracks.mp4").err
    assert len(open_video(Path("tracks.mp4")).frames) == 35
    assert "tracks" not in cli(RUN, "--dry-run").computed
    assert not Path("disc.c2f/cache.zarr/grabcut").exists()


@pytest.mark.parametrize("harm", ["decayed input", "no cache"])
def test_inspect_restores_what_is_lost(cli, finished, harm):
    command = "inspect ssc --video disc.mp4 --frame 3 --to"
    cli(command, "before.png")
    if harm == "no cache":
        shutil.rmtree("disc.c2f/cache.zarr")
    else:
        chunk = c2f.load(finished).entry("tracks").path / "data/c/0/0/0"
        chunk.write_bytes(b"rot")
        os.utime(chunk, (1, 1))
    assert "restoring" in cli(command, "after.png").err
    assert Path("after.png").read_bytes() == Path("before.png").read_bytes()


def test_prune_keeps_the_last_run_and_what_is_not_c2fs(cli, finished):
    cli(RUN, "--set grabcut.smoothness=1")
    cli(RUN, "--set tracks.spacing=17 --until tracks")
    mine = Path("disc.c2f/cache.zarr/grabcut/mine/notes.txt")
    mine.parent.mkdir()
    mine.write_bytes(b"mine")
    [entries] = cli("cache list --json").json.values()
    spare = {each["stage"] for each in entries if not each["used_by"]}
    assert {"grabcut", "masks"} <= spare and "tracks" not in spare
    cli("cache prune --video disc.mp4")
    assert mine.exists()
    assert cli(RUN, "--dry-run").computed.keys() == spare
    assert cli(RUN, "--dry-run --set grabcut.smoothness=1").computed == {}
    assert cli(RUN, "--dry-run --set tracks.spacing=17 --until tracks").computed == {}


def test_a_shared_cache_serves_folders_that_moved_and_forgets_deleted_ones(cli, video):
    def run(out, smoothness, extra=""):
        setting = f"--set grabcut.smoothness={smoothness}"
        return cli(RUN, "--end 3 --cache shared --out", out, setting, extra).computed

    assert "frames" in run("a/one", 1)
    assert "frames" not in run("b/two", 2) | run("c/three", 3)
    Path("a/one").rename("a/renamed")
    Path("far/away").mkdir(parents=True)
    Path("b/two").rename("far/away/two")
    cli("inspect masks --video disc.mp4 --out far/away/two")
    shutil.rmtree("c/three")
    cli("cache prune --cache shared")
    assert run("new", 1, "--dry-run") == run("new", 2, "--dry-run") == {}
    assert "grabcut" in run("new", 3, "--dry-run")


def test_a_result_folder_can_be_moved_with_its_cache(cli, finished):
    Path("disc.c2f").rename("moved")
    cli("cache prune --out moved")
    assert "moved" in cli("inspect masks --video disc.mp4 --out moved --json").json["path"]
    assert cli(RUN, "--out moved").computed == {}


def test_the_summary_advises_pruning_a_large_cache(cli, finished, monkeypatch):
    assert "cache prune" not in cli(RUN).err
    monkeypatch.setattr("c2f.cli.run.LARGE_CACHE", 1000)
    assert "cache prune" in cli(RUN).err


def test_the_summary_names_doubtful_frames(cli, finished, monkeypatch):
    confidence = np.array([0.1 if 7 <= n <= 9 else 0.9 for n in range(35)])
    monkeypatch.setattr(c2f.Result, "confidence", confidence)
    assert "frames 7-9." in cli(RUN).err
    monkeypatch.setattr("c2f.results.doubts.DOUBTFUL", 1)  # The rule that the viewer uses too.
    assert "frames 0-34." in cli(RUN).err


def test_compiling_is_announced_once(capsys):
    announce_compiling.cache_clear()
    announce_compiling()
    numba.njit(lambda: 1)()
    assert "Compiling" in capsys.readouterr().err
    numba.njit(lambda: 2)()
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("graph sw", "sweep"),
        ("inspect superv", "supervoxels"),
        ("graph run --set grabcut.smo", "grabcut.smoothness="),
    ],
)
def test_completion(cli, monkeypatch, capsys, words, expected):
    monkeypatch.setenv("_C2F_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"c2f {words}")
    monkeypatch.setenv("COMP_CWORD", str(len(words.split())))
    with pytest.raises(SystemExit):
        cli("")
    assert expected in capsys.readouterr().out.split()


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", {"numpy", "cv2", "av"}),
        (RUN, {"numba", "sklearn", "skimage", "scipy", "cvxpy", "dask", "zarr"}),
    ],
)
def test_short_commands_load_no_heavy_library(finished, command, unwanted):
    code = "import sys, c2f.cli.main as m; assert not m.execute(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, *command.split()], capture_output=True, text=True, check=True
    )
    assert not unwanted & set(done.stdout.splitlines()[-1].split())
