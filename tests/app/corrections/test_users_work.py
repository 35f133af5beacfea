"""Edited masks and saved corrections are never lost, and the masks never ignore them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from footage import snapshot, write_video
from PIL import Image

import c2f

RUN = "graph run --json --video disc.mp4"
CORRECT = "correct --video disc.mp4"
FOLDER = Path("disc.c2f")
FILE, MASK = FOLDER / "corrections.json", FOLDER / "masks/00003.png"
CORNER = np.pad(np.ones((20, 30), bool), [(0, 44), (0, 66)])


def paint(mode="L"):
    image = Image.fromarray(CORNER).convert("L")
    if mode == "RGBA":  # A red layer, whose clear part is white.
        colours = np.where(CORNER[..., None], [90, 0, 0, 255], [255, 255, 255, 0])
        image = Image.fromarray(colours.astype(np.uint8))
    image.convert(mode).save(MASK)


def dot(frame):
    return {"frame": frame, "strokes": [{"kind": "keep", "points": [[4, 5]], "radius": 2}]}


def write_corrections(result, *corrections):
    FILE.write_text(json.dumps({"format": 1, "videos": {result.record.video.digest: corrections}}))


def interrupt(progress):
    if progress.stage == "masks":
        raise SystemExit


@pytest.mark.parametrize("mode", ["L", "1", "RGBA"])
def test_an_edited_mask_becomes_a_correction(cli, finished, mode):
    before = snapshot(FOLDER / "masks")
    paint(mode)
    assert np.array_equal(c2f.load(finished).mask(3) > 0, CORNER)
    untouched = snapshot(FOLDER)
    assert cli(RUN, "--dry-run").computed["masks"]
    assert snapshot(FOLDER) == untouched

    assert "Saved the edited mask of frame 3" in cli(RUN).err
    assert np.array_equal(np.array(Image.open(MASK)), CORNER * 255)
    assert cli(RUN).computed == {}
    assert cli(CORRECT, "--list").out == "1  frame 3  a whole mask\n"
    cli(CORRECT, "--undo")
    assert snapshot(FOLDER / "masks") == before


def test_an_edit_can_be_undone_before_any_run(cli, finished):
    before = snapshot(FOLDER / "masks")
    paint()
    cli(CORRECT, "--undo")
    assert snapshot(FOLDER / "masks") == before
    assert c2f.list_corrections(finished) == ()


def test_an_edit_waits_while_a_run_covers_other_frames(finished):
    paint()
    c2f.run(finished, start=20, end=23)
    assert np.array_equal(c2f.run(finished, end=4).mask(3) > 0, CORNER)


def test_an_edit_stays_with_the_content_that_it_was_made_for(finished):
    original = finished.read_bytes()
    paint()
    write_video(finished, frames=5, seed=1)
    assert c2f.run(finished).record.corrections == 0
    finished.write_bytes(original)
    assert [each.frame for each in c2f.list_corrections(finished)] == [3]


@pytest.mark.parametrize("lost", [None, "cache.zarr", ".c2f"])
def test_a_mask_that_was_only_saved_again_is_no_correction(finished, lost):
    Image.open(MASK).convert("RGB").save(MASK)
    if lost:
        shutil.rmtree(FOLDER / lost)
    assert c2f.list_corrections(finished) == ()


def test_an_image_that_is_no_mask_of_the_run_is_set_aside(cli, finished):
    before = snapshot(FOLDER / "masks")
    Image.new("L", (48, 32)).save(MASK)
    shutil.copy(MASK, MASK.with_name("00099.png"))
    painted = MASK.read_bytes()
    assert "masks/00003.png and 1 more" in cli(RUN).err
    assert snapshot(FOLDER / "masks") == before
    assert snapshot(FOLDER / "set-aside/1/masks") == {"00003.png": painted, "00099.png": painted}


@pytest.mark.parametrize("act", ["correct", "paint"])
def test_a_run_applies_what_the_user_does_meanwhile(finished, act):
    acts = {"correct": lambda: c2f.correct(finished, 3, mask=CORNER), "paint": paint}
    once = iter([acts[act]])
    settings = {"masks.spread": 2}
    result = c2f.run(finished, settings=settings, on_progress=lambda _: next(once, bool)())
    assert np.array_equal(np.array(Image.open(MASK)) > 0, CORNER)
    assert (result.record.corrections, result.stage("masks").params["spread"]) == (1, 2)
    assert min(stage.cached for stage in result.report.values()) >= 0


def test_export_applies_a_correction_that_was_interrupted(cli, finished):
    with pytest.raises(SystemExit):
        c2f.correct(finished, 3, mask=CORNER, on_progress=interrupt)
    cli("export --video disc.mp4 --matte --frame 3 --to matte.png")
    assert np.mean((np.array(Image.open("matte.png")) > 127) == CORNER) > 0.98


def test_load_follows_each_change_to_the_file(finished, first_run):
    for frame, other in (3, 33), (33, 3):
        write_corrections(first_run, dot(frame) | {"first": frame, "last": frame})
        result = c2f.load(finished)
        assert (result.mask(frame)[5, 4], result.mask(other)[5, 4]) == (255, 0)
    assert not c2f.load(finished).report
    FILE.unlink()
    assert np.array_equal(c2f.load(finished).mask(33), first_run.mask(33))


@pytest.mark.parametrize("spelling", [float, str])
def test_numbers_may_be_spelt_as_other_programs_write_them(finished, first_run, spelling):
    write_corrections(first_run, dot(3))
    expected = c2f.list_corrections(finished)
    FILE.write_text(json.dumps(json.loads(FILE.read_text(), parse_int=spelling)))
    assert c2f.list_corrections(finished) == expected


def test_two_lists_for_one_video_are_both_kept(finished, first_run):
    lists = (f'"{first_run.record.video.digest}": {json.dumps([dot(n)])}' for n in (1, 2))
    FILE.write_text(f'{{"format": 2, "videos": {{{", ".join(lists)}}}}}')
    c2f.correct(finished, 3, keep=[(4, 5)])
    assert [each.frame for each in c2f.list_corrections(finished)] == [1, 2, 3]


def test_any_other_repeated_key_is_refused(cli, finished, first_run):
    write_corrections(first_run, dot(1))
    FILE.write_text(text := FILE.read_text()[:-1] + ', "videos": {}}')
    assert "'videos' is given twice" in cli(CORRECT, "--frame 3 --keep 4,5", status=2).err
    assert FILE.read_text() == text


def test_a_folder_with_only_copied_corrections_is_used(cli, video, first_run):
    FOLDER.mkdir()
    write_corrections(first_run, dot(1))
    (FOLDER / "notes.txt").touch()
    assert "holds other files" in cli(RUN, status=2).err
    (FOLDER / "notes.txt").unlink()
    assert c2f.run(video, end=3).mask(1)[5, 4] == 255


@pytest.mark.parametrize("repeats", [True, False])
def test_tuned_values_outlive_the_settings_file(finished, repeats):
    c2f.run(finished, settings={"masks.spread": 2})
    (FOLDER / "settings.toml").unlink()
    c2f.correct(finished, 3, keep=[(4, 5)]) if repeats else c2f.run(finished)
    kept = FOLDER / ("settings.toml" if repeats else "settings.previous.toml")
    assert c2f.Workflow.load(kept).values()["masks.spread"] == 2
