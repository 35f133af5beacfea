"""Bad input is refused in one line and changes nothing. Odd input is ordinary."""

import errno
import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import moving_disc, snapshot, write_images, write_video

import c2f

RUN = "graph run --video disc.mp4"


@pytest.fixture
def refuse(cli):
    def check(command, expected):
        before = snapshot(Path())
        reply = cli(command, status=2)
        [line] = reply.err.splitlines()
        assert expected in line
        assert not reply.out
        assert snapshot(Path()) == before

    return check


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("graph run", "--video"),
        ("graph rn", "Did you mean 'run'"),
        (f"{RUN} --wrokers 2", "--workers"),
        (f"{RUN} --workers two", "integer"),
        (f"{RUN} --workers 0", "1 or more"),
        (f"{RUN} --workers 0 --dry-run", "1 or more"),
        ("graph run --video [red]gone.mp4", "[red]gone.mp4"),
        ("graph run --video empty.mp4", "empty"),
        ("graph run --video papers/letter.txt", "letter.txt"),
        ("graph run --video papers", "papers"),
        (f"{RUN} --set grabcut.smothness=3", "Did you mean 'grabcut.smoothness'"),
        (f"{RUN} --set grabct.smoothness=3", "Did you mean 'grabcut.smoothness'"),
        (f"{RUN} --set smoothness=3", "grabcut.smoothness"),
        (f"{RUN} --set grabcut.smoothness", "stage.param=value"),
        (f"{RUN} --set grabcut.smoothness=-1", "greater than"),
        (f"{RUN} --set grabcut.smoothness=nan", "grabcut.smoothness"),
        (f"{RUN} --set grabcut.smoothness=20,50", "graph sweep"),
        (f"{RUN} --workflow papr", "Did you mean 'paper'"),
        (f"{RUN} --workflow gone.toml", "gone.toml"),
        (f"{RUN} --workflow disc.mp4", "Not TOML"),
        (f"{RUN} --until trimp", "Did you mean 'trimap'"),
        (f"{RUN} --force trimp", "Did you mean 'trimap'"),
        (f"{RUN} --start 99", "--start"),
        (f"{RUN} --start 9 --end 3", "--end"),
        (f"{RUN} --out papers", "holds other files"),
        (f"{RUN} --out papers/letter.txt/out", "is a file"),
        (f"{RUN} --out cutout.mov", "--to"),
        (f"{RUN} --video empty.mp4 --out cutout.mov", "--to"),
        (f"{RUN} --cache papers", "not a c2f cache"),
        (f"{RUN} --cache disc.c2f/masks", "--cache"),
        ("graph status --video gone.mp4", "gone.mp4"),
        ("graph show --set flow.nothing=1", "flow.nothing"),
        ("graph sweep --video disc.mp4 --set grabcut.smoothness=1,x", "'x'"),
        ("graph sweep --video disc.mp4 --set grabcut.smoothness=1,2 --truth papers", "no images"),
        ("graph sweep --video disc.mp4 --set grabcut.smoothness=1,2 --frame 35", "no frame 35"),
        ("graph sweep --video disc.mp4 --set grabcut.smoothness=1,2 --to x.txt", ".png"),
        ("inspect flwo --video disc.mp4", "Did you mean 'flow'"),
        ("inspect flow --video disc.mp4 --frame 35", "0 to 34"),
        ("inspect flow --video disc.mp4 --to flow.txt", ".mp4"),
        ("inspect flow --video disc.mp4 --frame 3 --to flow.mp4", ".png"),
        ("inspect flow --video disc.mp4 --to disc.mp4", "input"),
        ("cache list", "Found no cache"),
        ("cache prune --cache papers", "not a c2f cache"),
    ],
)
def test_bad_input(refuse, video, command, expected):
    Path("empty.mp4").touch()
    Path("papers").mkdir()
    Path("papers/letter.txt").write_bytes(b"Dear reader")
    refuse(command, expected)


@pytest.mark.parametrize("verb", ["run", "sweep --set grabcut.smoothness=1,2"])
def test_an_absent_scheduler_leaves_no_result_folder(refuse, video, monkeypatch, verb):
    monkeypatch.setattr("c2f.pipeline.execution.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*deaf.getsockname())
        refuse(f"graph {verb} --video disc.mp4 --scheduler {address}", "No Dask scheduler")


def test_a_folder_inside_a_cache_is_no_cache(refuse, finished):
    for verb in RUN, "cache prune":
        refuse(f"{verb} --cache disc.c2f/cache.zarr/masks", "not a c2f cache")


def test_another_video_with_the_same_stem_is_refused(refuse, finished):
    write_video(Path("other/disc.mov"), 3, seed=1)
    for verb in "graph run", "graph status", "inspect masks":
        refuse(f"{verb} --video other/disc.mov", "--out")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ({"format": 99}, "newer c2f"),
        ({"format": 1}, "damaged"),
        ({"format": float("nan")}, "at 'format', input should be a"),
    ],
)
def test_a_record_that_cannot_be_read_is_refused(refuse, finished, content, expected):
    Path("disc.c2f/run.json").write_text(json.dumps(content), encoding="utf-8")
    for verb in "graph run", "graph status", "inspect masks", "cache prune":
        refuse(f"{verb} --video disc.mp4", expected)


@pytest.mark.parametrize(("frames", "size"), [(1, (96, 64)), (31, (65, 49)), (2, (9, 7))])
def test_odd_lengths_and_sizes(cli, tmp_path, frames, size):
    write_images(tmp_path / "shot", moving_disc(frames, size)[0])
    assert cli("graph run --video shot --json").json["frames"] == frames
    masks = np.array(
        [cv2.imread(f, cv2.IMREAD_UNCHANGED) for f in Path("shot.c2f/masks").glob("*")]
    )
    assert masks.shape == (frames, *size[::-1])
    assert set(np.unique(masks)) <= {0, 255}


@pytest.mark.parametrize("name", ["my [b]dög 100%.mp4", "-x.tar.MP4", "犬 [red]пёс :dog: 🐕.mp4"])
def test_odd_names(cli, name):
    video = write_video(Path(name).absolute(), 2)
    assert name in cli("graph run --video", video).err
    assert video.stem in cli("cache list").out


def in_a_process(command, **environment):
    program = [sys.executable, "-c", "from c2f.cli.main import main; main()", *command.split()]
    return subprocess.run(program, env=os.environ | environment, capture_output=True, check=True)


def test_a_console_without_arrows_or_kanji(finished):
    Path("disc.c2f").rename("犬é.c2f")
    command = "graph status --video disc.mp4 --out 犬é.c2f --set masks.spread=2"
    reply = in_a_process(command, PYTHONIOENCODING="cp1252")
    assert b"spread 1 -> 2" in reply.stdout
    assert b"\\u72ac\xe9.c2f" in reply.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="file names are Unicode in every locale")
def test_a_folder_named_in_one_locale_is_found_in_another(finished):
    Path("disc.c2f").rename("犬.c2f")
    c2f.load(finished, out="犬.c2f")
    reply = in_a_process("cache list", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert "犬.c2f/cache.zarr".encode() in reply.stdout


def test_a_video_in_which_nothing_moves_gives_empty_masks_and_says_so(cli, tmp_path):
    write_images(tmp_path / "still", moving_disc(8, speed=0)[0])
    assert "Nothing moved" in cli("graph run --video still").err
    assert not c2f.load("still").array("masks")[:].any()


def test_one_bad_video_does_not_stop_the_others(cli, tmp_path):
    for seed, name in enumerate(["a.mp4", "b.mp4", "again/a.mp4"]):
        write_video(tmp_path / name, 3, seed=seed)
    videos = "--video a.mp4 --video gone.mp4 --video b.mp4 --video again/a.mp4"
    reply = cli("graph run --out all --json", videos, status=2)
    assert ["error" in each for each in reply.json["videos"].values()] == [False, True, False, True]
    assert sorted(path.parts[1] for path in Path().glob("all/*/masks/00002.png")) == [
        "a.c2f",
        "b.c2f",
    ]


def test_a_full_disk_gets_one_line_and_keeps_the_last_run(cli, finished, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = snapshot(Path("disc.c2f/masks"))
    monkeypatch.setattr("c2f.media.writing.preview.write_preview", full)
    [line] = cli(RUN, "--set grabcut.smoothness=1", status=1).err.splitlines()
    assert "disk is full" in line
    assert snapshot(Path("disc.c2f/masks")) == before
    assert c2f.load(finished).stage("grabcut").params["smoothness"] != 1


def test_two_runs_on_one_folder_leave_one_of_them_whole(finished):
    def run(end):
        return c2f.run(finished, end=end, workers=1)

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(run, [3, 5]))
    last = c2f.load(finished)
    assert last.record in [result.record for result in results]
    assert len(snapshot(Path("disc.c2f/masks"))) == len(last.video.frames)
    for result in results:
        assert len(result.area) == len(result.video.frames)
        masks = [result.mask(frame) for frame in result.video.frames]
        assert np.array_equal(masks, result.array("masks")[:])
