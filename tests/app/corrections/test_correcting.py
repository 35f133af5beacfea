"""`c2f correct` and its Python API."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from footage import moving_disc, snapshot, write_images, write_video
from PIL import Image

import c2f
from c2f.errors import InputError
from c2f.stages.contract.strokes import Correction

CORRECT = "correct --video disc.mp4"
FOLDER = Path("disc.c2f")
FILE = FOLDER / "corrections.json"


def test_points_are_obeyed_listed_and_undone_exactly(cli, finished):
    before = snapshot(FOLDER / "masks")
    y, x = np.argwhere(moving_disc()[1][32]).mean(axis=0).astype(int)
    reply = cli(CORRECT, f"--frame 32 --keep 4,5 --drop {x},{y} --radius 3")
    mask = c2f.load(finished).mask(32)
    assert mask[4:7, 3:6].all()
    assert not mask[y - 1 : y + 2, x - 1 : x + 2].any()
    computed = reply.err.partition("Clips computed:")[2]
    assert "masks" in computed
    assert "frames" not in computed
    assert cli(CORRECT, "--list").out == f"1  frame 32  keep 4,5; drop {x},{y}\n"

    assert "Clips computed: none" in cli(CORRECT, "--undo").err
    assert snapshot(FOLDER / "masks") == before
    assert cli(CORRECT, "--list").out == ""
    assert "no correction to undo" in cli(CORRECT, "--undo", status=2).err


def test_a_whole_mask_replaces_the_frames_and_strokes_lie_on_top(cli, finished):
    painted = np.zeros((64, 96), bool)
    painted[:20, :30] = True
    Image.fromarray(painted).save("painted.png")
    cli(CORRECT, "--frame 3 --mask painted.png")
    assert np.array_equal(c2f.load(finished).mask(3) > 0, painted)

    line = c2f.Stroke(kind="keep", points=[(60, 50), (90, 50)], radius=1)
    mask = c2f.correct(finished, 3, mask=~painted, strokes=[line], drop=[(40.5, 40.5)]).mask(3)
    assert (mask[5, 5], mask[40, 40], mask[5, 90]) == (0, 0, 255)
    assert [each.frame for each in c2f.list_corrections(finished)] == [3, 3]


def test_bad_input_is_explained_before_anything_is_written(cli, video):
    Image.new("L", (64, 96)).save("turned.png")
    for arguments, message in {
        "": "Give --frame N",
        "--keep 1,1": "Give --frame N",
        "--list --undo": "Give --frame N",
        "--undo --frame 1": "Give --frame N",
        "--frame 3": "nothing to keep or drop",
        "--frame 35 --keep 1,1": "Choose from 0 to 34",
        "--frame -1 --keep 1,1": "Choose from 0 to 34",
        "--frame 3 --keep 96,1": "outside the 96x64 frame",
        "--frame 3 --drop 1,-0.5": "outside the 96x64 frame",
        "--frame 3 --keep 1;1": "Give x,y",
        "--frame 3 --keep 1,1 --radius 0": "radius cannot be 0",
        "--frame 3 --keep 1,1 --workers 0": "--workers cannot be 0",
        "--frame 3 --mask turned.png": "is 64x96. Give one of the frame's size, 96x64",
        "--frame 3 --mask absent.png": "is not a file",
        "--frame 3 --mask disc.mp4": "is not a whole",
    }.items():
        [line] = cli(CORRECT, arguments, status=2).err.splitlines()
        assert message in line
    with pytest.raises(InputError, match="list of points"):
        c2f.correct(video, 3, keep=(1, 1))
    assert not FOLDER.exists()


def test_the_last_runs_settings_range_and_cache_are_kept(cli, video):
    before = c2f.run(video, "paper", start=20, end=29, cache="elsewhere").record
    after = c2f.correct(video, 22, keep=[(4, 5)]).record
    assert (after.workflow, after.video, after.cache) == ("paper", before.video, before.cache)
    assert "Choose from 20 to 29" in cli(CORRECT, "--frame 3 --keep 1,1", status=2).err

    cli("graph run --video disc.mp4 --end 9")
    assert "outside the last run's range" in cli(CORRECT, "--list").out
    cli("cache prune --video disc.mp4")
    shutil.rmtree("elsewhere")
    assert c2f.run(video, start=18, end=24).mask(22)[5, 4] == 255


def test_a_correction_records_its_shot(cli):
    shots = [moving_disc(12, seed=seed)[0] for seed in range(3)]
    folder = write_images(Path("shots"), np.concatenate(shots))
    for frame in 3, 15, 30:
        c2f.correct(folder, frame, keep=[(4, 5)])
    reaches = [(each.first, each.last) for each in c2f.list_corrections(folder)]
    assert reaches == [(0, 11), (12, 23), (24, None)]


def test_a_correction_outlives_a_crash(finished):
    def crash(progress):
        if progress.stage == "masks":
            raise SystemExit

    before = snapshot(FOLDER / "masks")
    with pytest.raises(SystemExit):
        c2f.correct(finished, 3, keep=[(4, 5)], on_progress=crash)
    assert snapshot(FOLDER / "masks") == before
    assert c2f.run(finished).mask(3)[5, 4] == 255


def test_corrections_of_other_content_are_set_aside(cli, finished):
    cli(CORRECT, "--frame 3 --keep 4,5")
    original = finished.read_bytes()
    write_video(finished, frames=8, seed=1)
    assert "set aside 1" in cli(CORRECT, "--frame 2 --keep 90,60").err
    assert c2f.load(finished).record.corrections == 1
    assert cli(CORRECT, "--list").out == "1  frame 2  keep 90,60\n"
    finished.write_bytes(original)
    assert cli(CORRECT, "--list").out == "1  frame 3  keep 4,5\n"


DOT = {"kind": "keep", "points": [[4, 5]], "radius": 2}


def write_file(result, correction):
    text = json.dumps({"format": 1, "videos": {result.record.video.digest: [correction]}})
    FILE.write_text(text, encoding="utf-8-sig")
    return text


def test_a_file_written_by_hand_is_read(finished, first_run):
    write_file(first_run, {"frame": 3, "strokes": [DOT]})
    assert c2f.list_corrections(finished) == (
        Correction(frame=3, strokes=[DOT], may_mean_whole=True),
    )


def test_a_wrong_value_in_the_file_is_named_and_left_alone(cli, finished, first_run):
    for wrong, message in [
        ({"frame": "three"}, "frame', input should be a valid integer"),
        ({"frame": 99}, "correction 1: There is no frame 99"),
        ({"first": 4}, "not between first and last"),
        ({"stroke": []}, "extra inputs"),
        ({"strokes": [DOT | {"kind": "kep"}]}, "'keep' or 'drop'"),
        ({"strokes": [DOT | {"points": [[4, 10**30]]}]}, "outside the 96x64 frame"),
        ({"strokes": [DOT | {"points": []}]}, "at least 1 item"),
        ({"mask": "10 20"}, "do not add up"),
    ]:
        text = write_file(first_run, {"frame": 3, "strokes": [DOT]} | wrong)
        for command in f"{CORRECT} --frame 1 --keep 1,1", "graph run --video disc.mp4":
            [line] = cli(command, status=2).err.splitlines()
            assert "corrections.json" in line
            assert message in line
        assert FILE.read_text(encoding="utf-8-sig") == text
    FILE.write_text('{"format": 1,\n"videos": {},}', encoding="utf-8")
    assert "line 2" in cli(CORRECT, "--list", status=2).err
