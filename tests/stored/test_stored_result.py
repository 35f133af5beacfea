"""A result folder that an earlier c2f wrote. Never regenerate it: see docs/store.md."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import snapshot

import c2f
from c2f.media.video import open_video
from c2f.pipeline.storage.store import Entry
from c2f.runs.settings import named_workflow

STORED = Path(__file__).with_name("format1")
ON = "--video disc.mp4 --out result"
LISTED = "1  frame 1  keep 44,26; drop 4,5\n2  frame 3  a whole mask\n"
MASKS = np.array([cv2.imdecode(np.fromfile(f, "u1"), 0) for f in sorted(STORED.glob("*/masks/*"))])


@pytest.fixture(autouse=True)
def _copied(cli, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def only_reading(monkeypatch):
    monkeypatch.setattr(Entry, "write", lambda entry, *_: pytest.fail(f"Computed {entry.stage}."))
    yield
    assert snapshot(STORED / "result").items() <= snapshot(Path("result")).items()


def replace_in(name, old, new):
    path = Path("result", name)
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_it_opens(only_reading):
    result = c2f.load("disc.mp4", out="result")
    assert MASKS.shape == (4, 48, 64)
    assert np.array_equal([result.mask(frame) for frame in result.video.frames], MASKS)
    assert np.array_equal(result.array("masks")[:], MASKS)
    assert result.area == pytest.approx(MASKS.mean(axis=(1, 2)) / 255, abs=1e-6)
    assert result.stage("grabcut").params["smoothness"] == 45


def test_its_corrections_are_listed(cli, only_reading):
    assert cli("correct --list", ON).out == LISTED


def test_every_stage_is_inspected(cli, only_reading):
    for stage in c2f.load("disc.mp4", out="result").record.stages:
        found = cli("inspect", stage, ON, "--frame 1 --to stage.png --json").json
        assert Path(found["path"]).is_dir()
        assert cv2.imread("stage.png").shape == (48, 64, 3)


def test_it_is_exported(cli, only_reading):
    cli("export --to cutouts", ON)
    alpha = np.array([cv2.imread(f, -1)[..., 3] for f in sorted(Path("cutouts").iterdir())])
    assert np.mean((alpha > 127) == (MASKS > 0)) > 0.97
    for verb, name in ("export", "cutout.mov"), ("compose", "composite.mp4"):
        cli(verb, "--to", name, ON)
        assert len(open_video(Path(name)).frames) == len(MASKS)


def test_it_can_be_corrected_further():
    result = c2f.correct("disc.mp4", 0, keep=[(60, 44)], out="result")
    assert (result.mask(0)[44, 60], result.mask(1)[5, 4], result.mask(1)[26, 44]) == (255, 0, 255)
    assert np.array_equal(result.mask(3), MASKS[3])


@pytest.mark.parametrize(
    ("old", "new", "in_record", "gone"),
    [
        ("smoothness =", "gone =", ('"smoothness"', '"gone"'), "grabcut.gone"),
        ("[grabcut]", "[gone]", ('"grabcut": {', '"gone": {'), "gone.smoothness"),
    ],
    ids=["parameter", "stage"],
)
def test_what_c2f_has_lost_is_left_out_but_a_typo_is_refused(cli, old, new, in_record, gone):
    replace_in("settings.toml", old, new)
    assert "gone" in cli("graph status", ON, status=2).err
    replace_in("run.json", *in_record)
    assert f"has no {gone}" in cli("graph status", ON).err
    assert cli("correct --list", ON).out == LISTED


@pytest.mark.parametrize("lost", [None, "cache.zarr"])
def test_only_its_edited_mask_becomes_a_correction(cli, lost):
    if lost:
        shutil.rmtree(f"result/{lost}")
    assert cli("correct --list", ON).out == LISTED
    cv2.imwrite("result/masks/00002.png", edited := 255 - MASKS[2])
    result = c2f.run("disc.mp4", "result/settings.toml", out="result")
    assert np.array_equal(result.mask(2), edited)
    assert cli("correct --list", ON).out == f"{LISTED}3  frame 2  a whole mask\n"
    assert not Path("result/set-aside").exists()


def test_its_tuned_values_outlive_its_settings_file():
    Path("result/settings.toml").unlink()
    result = c2f.correct("disc.mp4", 0, keep=[(60, 44)], out="result")
    assert result.stage("grabcut").params["smoothness"] == 45


def test_a_stored_margin_that_is_now_too_narrow_is_widened(cli):
    table = '[graph.flow]\nfunction = "c2f.stages.flow:flow"\nmargin = 0\n\n[graph.flow.inputs]\n'
    replace_in("settings.toml", "[frames]\n", f"{table}\n[frames]\n")
    for named in "", "--workflow result/settings.toml":
        assert "margin must be 1 or more" in cli("graph status", ON, named).err
    result = c2f.correct("disc.mp4", 0, keep=[(60, 44)], out="result")
    assert result.stage("flow").recipe["reach"] == (1, 0)


def test_it_gains_objects_and_keeps_its_corrections(cli):
    assert cli("objects --rename 1=disc --json", ON).json["objects"][0]["name"] == "disc"
    assert cli("correct --list", ON).out == LISTED
    result = c2f.load("disc.mp4", out="result")
    assert np.array_equal(result.labels(3) > 0, MASKS[3] > 0)


@pytest.mark.parametrize("weights", ["facebook/sam2.1-hiera-tiny", "facebook/sam2.1-hiera-large"])
def test_the_settings_of_best_keep_the_users_model_and_cut(weights):
    replace_in("settings.toml", 'extends = "default"', 'extends = "best"')
    with Path("result/settings.toml").open("a", encoding="utf-8") as file:
        file.write(f"""
[candidates]
weights = "{weights}"
side = 672
gap = 10.0
[keyframes]
support = 0.5
[spread]
radius = 9.0
motion = 0.04
[recut]
smoothness = 7.0
""")
    values = named_workflow("result/settings.toml").values()
    usual = c2f.Workflow.load("best").values()["embed.weights"]
    assert values["embed.weights"] == (weights if "large" in weights else usual)
    assert [values[key] for key in ("embed.side", "spread.radius", "recut.smoothness")] == [
        672,
        9,
        7,
    ]
