import os
import subprocess
import sys

import pytest
from PIL import Image
from staged import pictures, stage, true_mask

from c2f.media.errors import MediaError
from c2f.render.compose import compose
from c2f.render.export import export


@pytest.fixture
def result(tmp_path):
    (tmp_path / "in").mkdir()
    for frame, picture in enumerate(pictures(3)):
        Image.fromarray(picture).save(tmp_path / "in" / f"{frame:05}.png")
    result = stage(tmp_path / "in")
    result.cache.mkdir(parents=True)
    return result


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("name", ["a.mov", "frames"])
def test_replacing_needs_overwrite(tmp_path, result, name):
    export(result, tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(MediaError, match="--overwrite"):
        export(result, tmp_path / name)
    assert contents(tmp_path) == before
    export(stage(tmp_path / "in", end=0), tmp_path / name, overwrite=True)
    assert contents(tmp_path) != before
    assert len(list(tmp_path.glob("frames/*"))) == (name == "frames")


@pytest.mark.parametrize("name", ["a.mov", "frames"])
def test_a_failure_midway_leaves_the_old_output(tmp_path, result, name):
    export(result, tmp_path / name)
    before = contents(tmp_path)

    def mask(frame):
        if frame == 2:
            raise KeyboardInterrupt
        return true_mask(frame)

    result.mask = mask
    with pytest.raises(KeyboardInterrupt):
        export(result, tmp_path / name, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("in", "the input"),
        ("in/00001.png", "the input"),
        ("in/new.png", "the input"),
        ("result/../behind.png", "the input"),
        ("linked.png", "the input"),
        (".", "the input"),
        ("result/masks", "belongs to a run"),
        ("result/preview.mp4", "belongs to a run"),
        ("result/store/deep/a.mp4", "belongs to a run"),
        ("other/masks/00000.png", "belongs to a run"),
        ("other", "other files"),
        ("behind.png/a.mp4", "is a file"),
    ],
)
def test_inputs_and_results_are_never_replaced(tmp_path, result, name, cause):
    Image.new("RGB", (4, 4)).save(behind := tmp_path / "behind.png")
    (tmp_path / "linked.png").hardlink_to(behind)
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "run.json").touch()
    before, frame = contents(tmp_path), 0 if name.endswith(".png") else None
    with pytest.raises(MediaError, match=cause):
        compose(result, tmp_path / name, behind, frame=frame, overwrite=True)
    assert contents(tmp_path) == before


def test_an_interrupt_between_the_two_renames_keeps_the_old_sequence(tmp_path, result, monkeypatch):
    export(result, tmp_path / "frames")
    before = contents(tmp_path)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        export(result, tmp_path / "frames", overwrite=True)
    assert contents(tmp_path) == before


KILLED = """
import os, sys
from pathlib import Path
from c2f.render.destination import arriving

os.replace = lambda *_: os._exit(9)
with arriving(Path(sys.argv[1]), folder=True, overwrite=True) as scratch:
    scratch.mkdir()
    (scratch / "00000.png").touch()
"""


def test_the_next_export_tidies_up_after_a_killed_one(tmp_path, result):
    export(result, tmp_path / "frames")
    before = contents(tmp_path)
    killed = subprocess.run([sys.executable, "-c", KILLED, tmp_path / "frames"], check=False)
    assert (killed.returncode, (tmp_path / "frames").exists()) == (9, False)
    with pytest.raises(MediaError, match="--overwrite"):
        export(result, tmp_path / "frames")
    assert contents(tmp_path) == before


def test_an_export_leaves_alone_another_that_is_under_way(tmp_path, result):
    export(
        result,
        tmp_path / "frames",
        on_progress=lambda done, _: export(result, tmp_path / f"{done}.png", frame=0),
    )
    assert len(list(tmp_path.glob("frames/*"))) == len(list(tmp_path.glob("*.png"))) == 3
