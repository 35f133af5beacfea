"""`c2f pick`."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from footage import snapshot
from PIL import Image

import c2f
from c2f.media.reading.labels import read_ids
from c2f.media.writing.labels import encode_labels
from c2f.stages.imaging.arrays import around, overlap

PICK, VIDEO = "pick --video yard.mp4 --json", "yard.mp4"


def listed(result):
    return [(each.id, each.kept, bool(each.pick)) for each in result.objects]


@pytest.mark.parametrize("how", ["click", "box", "mask"])
def test_a_thing_that_never_moves_is_followed_both_ways(cli, yard, how):
    truth = yard.truth["cup"][31]
    Image.fromarray(truth).save("cup.png")
    rows, columns = around(truth, 2)
    options = {
        "click": f"--at {yard.at('cup', 31)}",
        "box": f"--box {columns.stop},{rows.stop},{columns.start},{rows.start}",
        "mask": "--mask cup.png",
    }
    assert cli(PICK, "--frame 31 --name cup", options[how]).json == {"ids": [3]}
    result = c2f.load(VIDEO)
    assert [each.name for each in result.objects] == ["object", "object", "cup"]
    assert yard.j(result, 3, "cup") > 0.8
    assert yard.shown(result) == {"cat", "rocket", "cup"}
    assert yard.shown(c2f.choose(VIDEO, drop="cup")) == {"cat", "rocket"}


def test_a_pick_replaces_an_object_with_its_id_and_name_and_is_undone(cli, yard):
    c2f.choose(VIDEO, drop=2, rename={2: "rocket"})
    before = snapshot(Path("yard.c2f/labels"))
    for frame in 4, 32:
        picked = c2f.pick(VIDEO, frame, at=[yard.point("rocket", frame)])
        assert (picked.ids, listed(picked.result)) == ((2,), [(1, True, False), (2, True, True)])
        assert not picked.result.report["grabcut"].computed
    assert picked.result.objects[1].name == "rocket"
    assert yard.j(picked.result, 2, "rocket") > 0.8
    assert c2f.undo_pick(VIDEO).objects[1].pick.first == 4
    cli(PICK, "--undo")
    assert snapshot(Path("yard.c2f/labels")) == before
    assert "no pick to undo" in cli(PICK, "--undo", status=2).err


def test_the_ids_of_an_indexed_mask_win_over_automatic_ones(cli, yard):
    ids = 1 * yard.truth["cup"][0] + 40 * yard.truth["rocket"][0]
    Path("first.png").write_bytes(encode_labels(ids.astype(np.uint8)))
    assert cli(PICK, "--frame 0 --mask first.png").json == {"ids": [1, 40]}
    result = c2f.load(VIDEO)
    assert listed(result) == [(1, True, True), (40, True, True), (128, True, False)]
    assert min(yard.j(result, *each) for each in [(1, "cup"), (40, "rocket"), (128, "cat")]) > 0.8


def test_only_drops_the_others_which_stay_listed(yard):
    c2f.pick(VIDEO, 5, at=[yard.point("rocket", 5)])
    result = c2f.pick(VIDEO, 5, mask=yard.truth["cup"][5], only=True).result
    assert listed(result) == [(1, False, False), (2, False, True), (3, True, True)]
    assert yard.shown(result) == {"cup"}
    assert yard.shown(c2f.undo_pick(VIDEO)) == {"cat", "rocket"}


def test_only_with_no_earlier_run_finds_nothing_until_the_choices_are_reset(cli, yard):
    shutil.rmtree("yard.c2f")
    c2f.pick(VIDEO, 5, mask=yard.truth["cat"][5], only=True)
    result = c2f.pick(VIDEO, 9, mask=yard.truth["cup"][9]).result
    assert listed(result) == [(1, True, True), (2, True, True)]
    assert cli("graph run --video yard.mp4 --json").computed == {}
    stored = {path.name for path in Path("yard.c2f/cache.zarr").iterdir()}
    assert not stored & {"tracks", "ssc", "supervoxels", "trimap", "grabcut", "found"}
    x, y = yard.point("cat", 20)
    assert not c2f.correct(VIDEO, 20, drop=[(x, y)]).mask(20)[y, x]
    c2f.undo(VIDEO)
    assert yard.shown(c2f.choose(VIDEO, reset=True)) == {"cat", "rocket", "cup"}


def test_a_preview_computes_one_clip_and_saves_nothing(yard):
    mask = c2f.preview_pick(c2f.Job.open(VIDEO), 31, at=[yard.point("cup", 31)])
    assert overlap(mask > 0, yard.truth["cup"][31]) > 0.8
    assert not Path("yard.c2f/corrections.json").exists()
    assert not Path("yard.c2f/cache.zarr/picked").exists()


def test_every_stage_of_a_run_with_picks_and_choices_is_drawn(yard):
    result = c2f.pick(VIDEO, 5, mask=yard.truth["cup"][5], only=True).result
    plain = c2f.picture(result, "frames", 5)
    stages = "found picks pick_after picked votes verdicts objects chosen labels"
    for stage in stages.split():
        assert (c2f.picture(result, stage, 5) != plain).any(axis=2).mean() > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--at 5,5", "Give --frame N"),
        ("--frame 3", "nothing to pick"),
        ("--frame 3 --not 5,5", "nothing to pick"),
        ("--frame 3 --at 5,5 --not 5,5", "both on and off"),
        ("--frame 35 --at 5,5", "no frame 35"),
        ("--frame 3 --at 192,5", "outside the 192x108 frame"),
        ("--frame 3 --box 1,2,3", "x0,y0,x1,y1"),
        ("--frame 3 --box 300,5,400,50", "holds nothing"),
        ("--frame 3 --mask empty.png", "is empty"),
        ("--frame 3 --mask small.png", "is 8x8"),
        ("--frame 3 --mask empty.png --at 5,5", "without clicks"),
        ("--frame 3 --at 5,5 --name 12", "Cannot name"),
    ],
)
def test_a_wrong_pick_is_refused_and_not_saved(cli, yard, options, message):
    Image.new("L", (192, 108)).save("empty.png")
    Image.new("L", (8, 8), 255).save("small.png")
    assert message in cli(PICK, options, status=2).err
    assert not Path("yard.c2f/corrections.json").exists()


@pytest.mark.parametrize(
    ("values", "palette", "expected"),
    [
        ([0, 1, 255], [0, 0, 0, 128, 0, 0, *[224, 224, 192] * 254], [0, 1, 0]),
        ([0, 1, 2], [0, 0, 0, 255, 0, 0, 0, 0, 255], [0, 1, 2]),
        ([0, 1, 2], None, [0, 1, 2]),
        ([0, 1, 1], [0, 0, 0, 255, 255, 255], None),
        ([0, 128, 255], None, None),
        ([0, 1, 1], None, None),
    ],
)
def test_a_mask_has_ids_only_if_it_numbers_its_objects(tmp_path, values, palette, expected):
    image = Image.fromarray(np.array([values], np.uint8))
    if palette:
        image.putpalette(palette)
    image.save(tmp_path / "mask.png")
    ids = read_ids(tmp_path / "mask.png")
    assert (ids if ids is None else ids[0].tolist()) == expected
