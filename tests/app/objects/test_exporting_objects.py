"""Outputs that tell the objects apart: tracks, COCO and layered OpenEXR."""

import csv
from pathlib import Path

import cv2
import numpy as np
import OpenEXR
import pytest
from footage import write_images
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO

import c2f
from c2f.render.tables import run_lengths

EXPORT = "export --video yard.mp4"


def rows(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines()))


def channels(path):
    file = OpenEXR.File(str(path), separate_channels=True)
    return {name: each.pixels.astype(float) for name, each in file.channels().items()}


def test_tracks_give_each_objects_place(cli, yard):
    cli(EXPORT, "--to tracks.csv")
    result, table = c2f.load("yard.mp4"), rows("tracks.csv")
    assert ",".join(table[0]) == "frame,time,id,name,x,y,left,top,width,height,area,confidence"
    assert [(row["frame"], row["id"]) for row in table] == [
        (str(frame), number) for frame in range(35) for number in "12"
    ]
    for row in table:
        frame = int(row["frame"])
        y, x = np.nonzero(result.labels(frame) == int(row["id"]))
        box = x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1
        expected = x.mean(), y.mean(), *box, len(x), result.confidence[frame]
        assert [*map(float, [*row.values()][4:])] == pytest.approx(expected, abs=0.006)
        assert float(row["time"]) == pytest.approx(frame / result.video.rate, abs=1e-4)

    cli(EXPORT, "--to part.csv --object 2 --start 31 --end 32")
    assert rows("part.csv") == [table[63], table[65]]


def test_a_name_stays_text_in_every_output(cli, yard):
    formula = '=SUM(1,"2")'
    result = c2f.choose("yard.mp4", rename={1: formula, 2: "2nd.köter"})
    for name in "a.csv", "a.json", "a.exr":
        c2f.export(result, name, frame=3)
    assert [row["name"] for row in rows("a.csv")] == [f"'{formula}", "2nd.köter"]
    assert [each["name"] for each in COCO("a.json").cats.values()] == [formula, "2nd.köter"]
    assert channels("a.exr").keys() == {*"RGBA", "SUM_1_2_1.A", "_2nd_köter_2.A"}


@pytest.mark.filterwarnings("ignore:__array__ implementation")
def test_pycocotools_reads_the_labels_back(cli, yard):
    cli(EXPORT, "--to coco.json --start 2")
    result, coco = c2f.load("yard.mp4"), COCO("coco.json")
    assert coco.getImgIds() == [*range(2, 35)]
    for frame in coco.getImgIds():
        labels = np.zeros((108, 192), np.uint8)
        for each in coco.imgToAnns[frame]:
            labels += coco.annToMask(each) * each["track_id"]
            assert coco_masks.toBbox(each["segmentation"]).tolist() == each["bbox"]
            assert coco_masks.area(each["segmentation"]) == each["area"]
            assert coco.cats[each["category_id"]]["name"] == "object"
        assert np.array_equal(labels, result.labels(frame))


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=50)))
def test_run_lengths_are_those_of_pycocotools(mask):
    expected = coco_masks.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
    assert run_lengths(mask * np.uint8(255)) == expected


def test_an_exr_holds_the_linear_cut_out_and_each_objects_matte(cli, yard):
    cli(EXPORT, "--to layers.exr --start 29 --end 31")
    files = sorted(Path("layers.exr").iterdir())
    assert [file.name for file in files] == ["00029.exr", "00030.exr", "00031.exr"]
    result, read = c2f.load("yard.mp4"), channels(files[1])
    for number in 1, 2:
        matte = c2f.cutout_frame(result.only(number), 30, c2f.Cutout(matte=True))
        assert np.abs(read[f"object_{number}.A"] * 255 - matte).mean() < 0.1
    rgba = c2f.cutout_frame(result, 30) / 255
    light = ((rgba[..., :3] + 0.055) / 1.055) ** 2.4 * rgba[..., 3:]
    error = np.dstack([read[name] for name in "RGBA"]) - np.dstack([light, rgba[..., 3]])
    assert np.abs(error)[rgba[..., 3] > 0].mean() < 0.005
    assert not read["R"][read["A"] == 0].any()

    assert "--overwrite" in cli(EXPORT, "--to layers.exr", status=2).err
    cli(EXPORT, "--to layers.exr --end 0 --object 2 --matte --overwrite")
    [file] = Path("layers.exr").iterdir()
    assert channels(file).keys() == {"A", "object_2.A"}


def test_every_exr_has_the_layers_of_objects_that_come_later(cli, yard, monkeypatch):
    labels = c2f.Result.labels
    monkeypatch.setattr(c2f.Result, "labels", lambda self, f: labels(self, f) % (2 + f))
    cli(EXPORT, "--to layers.exr --end 1")
    mattes = [channels(f"layers.exr/0000{frame}.exr")["object_2.A"] for frame in (0, 1)]
    assert [matte.max() for matte in mattes] == [0, 1]


def test_with_a_source_all_is_in_its_pixels(cli, yard):
    video = c2f.load("yard.mp4").video
    large = (cv2.resize(each, None, fx=2, fy=2) for each in video.read(video.frames))
    write_images(Path("full"), large)
    cli(EXPORT, "--frame 5 --to small.csv")
    for name in "large.csv", "large.exr":
        cli(EXPORT, "--frame 5 --source full --to", name)
    for small, large in zip(rows("small.csv"), rows("large.csv"), strict=True):
        assert float(large["x"]) == pytest.approx(2 * float(small["x"]) + 0.5, abs=0.3)
        matte = channels("large.exr")[f"object_{small['id']}.A"]
        areas = int(large["area"]), matte.sum()
        assert areas == pytest.approx([4 * int(small["area"])] * 2, rel=0.1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--to a.csv --feather 2", "Leave out --matte"),
        ("--to a.json --fps 10", "Leave out --fps"),
        ("--to a.exr --sound-track 1", "no sound"),
        ("--to a.csv --frame 35", "no frame 35"),
        ("--to yard.c2f/corrections.json --overwrite", "belongs to a run"),
        ("--to yard.c2f/confidence.csv --overwrite", "belongs to a run"),
    ],
)
def test_what_cannot_be_honoured_is_refused(cli, yard, options, cause):
    assert cause in cli(EXPORT, options, status=2).err
    assert not [*Path().glob("a.*")]
