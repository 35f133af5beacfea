"""The command line drops no option, replaces none of the user's files, and names a shortage."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import typer
from footage import snapshot
from PIL import Image

from c2f.cli.main import app
from c2f.media.video import open_video
from c2f.pipeline.storage.store import Entry

ON = "--video disc.mp4"
INSPECT, SWEEP = f"inspect masks {ON}", f"graph sweep {ON} --set masks.spread=1,2"


def verbs(command, words=()):
    if not hasattr(command, "commands"):
        yield " ".join(words), command
    for name, each in getattr(command, "commands", {}).items():
        yield from verbs(each, (*words, name))


def test_no_option_of_any_verb_drops_a_value(cli):
    tried = []
    for verb, command in verbs(typer.main.get_command(app)):
        for option in command.params:
            if (name := option.opts[0]).startswith("--") and not (
                option.multiple or option.is_flag
            ):
                [line] = cli(verb, f"{name} 1 {name}=2", status=2).err.splitlines()
                assert f"{name}': it takes one value, but got '1' and '2'" in line
                tried.append(f"{verb} {name}")
    assert {"view --video", "cache prune --cache", "graph run --workflow"} <= {*tried}
    assert "takes one value" in cli("view --browser --no-browser", ON, status=2).err


def test_a_parameter_takes_one_value_but_the_same_may_be_said_twice(cli):
    reply = cli("graph show --set masks.spread=1 --set masks.spread=2", status=2)
    assert "masks.spread both 1 and 2" in reply.err
    cli("graph show", "--set masks.spread=2 --workflow paper --json " * 2)


@pytest.mark.parametrize(
    ("verb", "name"), [(INSPECT, "a.png"), (INSPECT, "a.JPG"), (INSPECT, "a.mp4"), (SWEEP, "a.png")]
)
def test_only_what_c2f_drew_is_replaced_unasked(cli, finished, verb, name):
    def check_refused(content):
        Path(name).write_bytes(content)
        assert "--overwrite" in cli(verb, "--to", name, status=2).err
        assert Path(name).read_bytes() == content

    check_refused(b"mine")
    cli(verb, "--overwrite --to", name)
    cli(verb, "--to", name)
    if name.endswith("mp4"):
        assert len(open_video(Path(name)).frames) == 35
    else:
        Image.open(name).verify()
        assert np.array_equal(cv2.imread(name)[..., ::-1], Image.open(name))
    changed = bytearray(Path(name).read_bytes())
    changed[len(changed) // 2] ^= 1
    check_refused(changed)


def test_the_default_pictures_are_always_replaced(cli, finished):
    for verb, name in (f"{INSPECT} --frame 3", "masks-00003.png"), (SWEEP, "sweep.png"):
        Path("disc.c2f", name).write_bytes(b"drawn by an earlier c2f")
        cli(verb)
        assert Image.open(Path("disc.c2f", name)).format == "PNG"


@pytest.mark.parametrize(
    "command",
    [
        f"export {ON} --to a.mov",
        f"export {ON} --to frames",
        f"compose {ON} --frame 1 --to a.png",
        f"correct {ON} --frame 1 --keep 4,5",
        f"{INSPECT} --to a.png",
        f"{INSPECT} --to a.mp4",
        f"graph sweep {ON} --set masks.spread=1 --to a.png",
        "demo",
    ],
)
def test_a_full_disk_is_status_1(cli, finished, monkeypatch, command):
    def write(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    opener, before = av.open, snapshot(Path())
    monkeypatch.setattr(
        av, "open", lambda f, mode, *a, **k: write() if mode == "w" else opener(f, mode, *a, **k)
    )
    monkeypatch.setattr(Path, "write_bytes", write)
    assert cli(command, status=1).err.splitlines()[-1].startswith("The disk is full.")
    assert not [name for name in snapshot(Path()).keys() - before.keys() if ".partial" in name]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_an_encoder_that_runs_out_of_room_is_status_1(finished):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))"
    program = [sys.executable, "-B", "-c", f"{limit}; from c2f.cli.main import main; main()"]
    words = f"export {ON} --to a.mov".split()
    done = subprocess.run([*program, *words], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("The disk is full.")


@pytest.mark.parametrize(
    "allocate",
    [
        lambda: np.empty(2**60, np.uint8),
        lambda: cv2.resize(np.zeros((2, 2), np.float64), (2**28, 2**28)),
    ],
    ids=["numpy", "opencv"],
)
def test_running_out_of_memory_gets_one_line(cli, video, monkeypatch, allocate):
    monkeypatch.setattr(Entry, "write", lambda *_: allocate())
    [line] = cli("graph run", ON, status=1).err.splitlines()
    assert line.startswith("Out of memory.")
