"""`c2f objects`, the labels in the result folder, and `--object`."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import moving_disc, snapshot, write_images
from PIL import Image

import c2f
from c2f.objects.remarks import remarks
from c2f.stages.contract.objects import CROWDED, FOUND

OBJECTS, VIDEO = "objects --video yard.mp4 --json", "yard.mp4"


def column(reply, key):
    return [each[key] for each in reply.json["objects"]]


def test_labels_are_indexed_pngs_whose_union_is_the_masks(cli, yard):
    first, second = cli(OBJECTS).json["objects"]
    assert (
        first.items() >= {"id": 1, "name": "object", "first": 0, "last": 34, "kept": True}.items()
    )
    assert second["id"] == 2
    with Image.open("yard.c2f/labels/00034.png") as image:
        assert (image.mode, image.getpalette()[:9]) == ("P", [0, 0, 0, 128, 0, 0, 0, 128, 0])
        assert np.array_equal(np.asarray(image) > 0, cv2.imread("yard.c2f/masks/00034.png", 0) > 0)
    result = c2f.load(VIDEO)
    assert min(yard.j(result, 1, "cat"), yard.j(result, 2, "rocket")) > 0.8


def test_choosing_finds_nothing_again_and_can_be_reset(cli, yard):
    before = snapshot(Path("yard.c2f/masks"))
    result = c2f.choose(VIDEO, drop=1)
    computed = {name for name, stage in result.report.items() if stage.computed}
    assert computed == {"votes", "verdicts", "objects", "chosen", "masks", "labels"}
    assert yard.shown(result) == {"rocket"}
    assert np.unique(result.labels(9)).tolist() == [0, 2]
    assert column(cli(OBJECTS), "kept") == [False, True]
    assert column(cli(OBJECTS, "--keep 20:{}:{}".format(*yard.point("cat", 20))), "kept") == [1, 0]
    assert column(cli(OBJECTS, "--also 2"), "kept") == [True, True]
    assert column(cli(OBJECTS, "--drop 1,2"), "kept") == [False, False]
    assert "No object is kept on frames 0-34" in cli("graph run --video yard.mp4").err
    assert column(cli(OBJECTS, "--reset"), "kept") == [True, True]
    assert snapshot(Path("yard.c2f/masks")) == before
    assert json.loads(Path("yard.c2f/corrections.json").read_text())["objects"] == {}


def test_a_name_computes_nothing_and_serves_as_an_id(cli, yard):
    result = c2f.choose(VIDEO, rename={2: "Saturn, V", 1: "cat"})
    assert not any(stage.computed for stage in result.report.values())
    assert "Saturn, V" in cli("objects --video yard.mp4").out
    assert yard.shown(c2f.choose(VIDEO, keep="saturn, v")) == {"rocket"}


def test_choices_and_names_hold_when_the_ids_are_others(cli, yard):
    cli(OBJECTS, "--drop 1 --rename 2=rocket")
    saved = json.loads(Path("yard.c2f/corrections.json").read_text())
    assert saved["format"] == 2
    swapped = c2f.Workflow.load().with_stage("found", found_in_reverse, inputs={"cut": "grabcut"})
    result = c2f.run(VIDEO, swapped, {"frames.pixels": 16000}, start=12)
    assert [(o.id, o.name, o.kept) for o in result.objects] == [(8, "rocket", 1), (9, "object", 0)]
    assert yard.shown(result) == {"rocket"}


@c2f.stage("found")
def found_in_reverse(cut):
    """9 on the left of the frame, and 8 on the right."""
    ids = (cut > 0) * np.where(np.arange(cut.shape[2]) < cut.shape[2] / 2, 9, 8).astype(np.uint8)
    table = np.zeros((len(cut), 256), np.uint8)
    return {"data": ids, "kinds": table, "wanted": table == 0}


@c2f.stage("found")
def found_with_a_parked_car(cut):
    product = found_in_reverse(cut)
    product["data"][:, -12:, 90:110] = 3
    product["kinds"][:, 3], product["wanted"][:, 3] = 13, False
    return product


def test_an_object_that_was_left_out_is_listed_and_can_be_kept(yard):
    workflow = c2f.Workflow.load()
    result = c2f.run(
        VIDEO, workflow.with_stage("found", found_with_a_parked_car, inputs={"cut": "grabcut"})
    )
    assert (result.objects[0].name, result.objects[0].kept) == ("car", False)
    assert not result.mask(5)[-6, 100]
    result = c2f.choose(VIDEO, also="car")
    assert result.labels(5)[-6, 100] == 3
    assert yard.shown(result) == {"cat", "rocket"}


def test_a_choice_stays_within_its_shot_and_empty_shots_are_named(cli, tmp_path):
    parts = moving_disc(12)[0], moving_disc(12, seed=1, speed=0)[0], moving_disc(12, seed=2)[0]
    write_images(tmp_path / "cuts", np.concatenate(parts))
    assert "No object was found on frames 12-23" in cli("graph run --video cuts").err
    result = c2f.choose("cuts", drop=2)
    assert [(o.shot, o.kept) for o in result.objects] == [(range(12), 1), (range(24, 36), 0)]
    assert result.area[:12].all() and not result.area[12:].any()


def test_labels_cover_what_corrections_add(yard):
    c2f.choose(VIDEO, drop=[1, 2])
    result = c2f.correct(VIDEO, 3, keep=[yard.point("cup", 3)])
    assert result.mask(3).any()
    assert all(np.array_equal(result.labels(f) > 0, result.mask(f) > 0) for f in range(35))


@pytest.mark.parametrize("verb", ["export --matte", "compose --background black"])
def test_rendering_takes_only_the_named_object(cli, yard, verb):
    cli(OBJECTS, "--rename 2=rocket")
    cli(verb, "--video yard.mp4 --object rocket --frame 8 --to still.png")
    shown = cv2.imread("still.png", cv2.IMREAD_GRAYSCALE) > 0
    assert shown[yard.truth["rocket"][8]].mean() > 0.9
    assert not shown[yard.truth["cat"][8]].any()
    cli(OBJECTS, "--drop 1")
    assert "not kept" in cli(verb, "--video yard.mp4 --object 1 --to x.webm", status=2).err


def test_objects_are_restored_when_the_cache_is_gone(cli, yard):
    cli(OBJECTS, "--drop 2")
    shutil.rmtree("yard.c2f/cache.zarr")
    assert column(cli(OBJECTS), "kept") == [True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--drop 7", "Choose from 1 (object), 2 (object)"),
        ("--keep dog", "no object 'dog'"),
        ("--keep 1 --drop 1", "both keep and drop"),
        ("--drop 0:0:107", "no object at"),
        ("--drop 0:500:5", "outside the 192x108 frame"),
        ("--drop 99:5:5", "no frame 99"),
        ("--rename 1", "ID=NAME"),
        ("--rename 1=2", "Cannot name"),
    ],
)
def test_a_wrong_choice_is_refused_and_not_saved(cli, yard, options, message):
    assert message in cli(OBJECTS, options, status=2).err
    assert not Path("yard.c2f/corrections.json").exists()


@c2f.stage(c2f.Product("found", {**FOUND.arrays, "crowded": CROWDED}))
def found_in_a_crowd(cut):
    return found_in_reverse(cut) | {"crowded": np.arange(len(cut)) == 20}


def test_a_run_says_when_the_limit_on_objects_was_met(cli, yard):
    assert "limit" not in cli("graph run --video yard.mp4").err
    crowd = c2f.Workflow.load().with_stage("found", found_in_a_crowd, inputs={"cut": "grabcut"})
    [remark] = remarks(c2f.run(VIDEO, crowd))
    assert "limit of 16 objects at once was met on frames 0-34" in remark
