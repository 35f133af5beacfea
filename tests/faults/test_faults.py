"""Whatever stops or disturbs a run, the next ends with the bytes of an undisturbed one."""

import errno
import itertools
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from standins import GATE
from trials import PATIENCE, arguments, outputs, run, wait_for

import c2f
from c2f.pipeline.storage.cache import Cache

KILLS = 20


@pytest.fixture(scope="module")
def start():
    """Begin a run in another process. Return that once the run has its plan."""
    context = multiprocessing.get_context()
    multiprocessing.set_forkserver_preload(
        [
            "c2f.runs.runner",
            "c2f.media.reading.file",
            "c2f.media.writing.preview",
            "dask.threaded",
            "numcodecs",
            "pytest",
        ]
    )

    def begin(video, out, **options):
        began = context.Event()
        process = context.Process(target=announced_run, args=(began, video, out, options))
        process.start()
        assert began.wait(PATIENCE)
        return process

    return begin


def announced_run(began, video, out, options):
    once = iter([began.set])
    run(video, out, workers=2, on_progress=lambda _: next(once, bool)(), **options)


def test_kills_at_random_moments(start, long_video, undisturbed, tmp_path):
    whole = start(long_video, tmp_path / "whole")
    began = time.monotonic()
    whole.join()
    duration, rng, cut_short = time.monotonic() - began, random.Random(0), 0
    for kill in range(KILLS):
        process = start(long_video, tmp_path / str(kill))
        process.join(duration * (kill + rng.random()) / KILLS)
        process.kill()
        process.join()
        cut_short += process.exitcode != 0
        assert outputs(run(long_video, tmp_path / str(kill))) == undisturbed
    assert cut_short


def test_the_lease_of_a_killed_run_does_not_stop_a_prune(start, long_video, tmp_path):
    process = start(long_video, tmp_path)
    process.kill()
    process.join()
    cache = Cache(tmp_path / "cache.zarr")
    assert cache.prune(set)
    assert cache.entries() == []


@pytest.mark.skipif(sys.platform == "win32", reason="a test cannot send Ctrl-C to one process")
def test_ctrl_c_waits_for_no_task_and_keeps_the_finished_clips(long_video, undisturbed, tmp_path):
    gate, out = tmp_path / "gate", tmp_path / "out"
    gate.touch()
    command = [sys.executable, "-c", "from c2f.cli.main import main; main()"]
    process = subprocess.Popen(
        [*command, *arguments(long_video, out)],
        env=os.environ | {GATE: str(gate)},
        stderr=subprocess.PIPE,
    )
    try:
        wait_for(gate.with_suffix(".reached").exists)
        process.send_signal(signal.SIGINT)
        _, said = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert (process.returncode, b"Traceback" in said) == (130, False)
    resumed = run(long_video, out)
    assert (resumed.report["frames"].computed, resumed.report["blurred"].cached > 0) == (0, True)
    assert outputs(resumed) == undisturbed


@pytest.mark.parametrize("room", [0, 1, 5, 20, 40, 90], ids="after {} files".format)
def test_a_full_disk_gets_one_line(cli, long_video, undisturbed, tmp_path, monkeypatch, room):
    write, written = Path.write_bytes, itertools.count()

    def filling(path, content):
        if next(written) < room:
            return write(path, content)
        write(path, bytes(content)[:-1])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", filling)
        reply = cli(*arguments(long_video, tmp_path / "out"), status=1)
    [line] = reply.err.splitlines()
    assert "disk is full" in line
    assert not list(tmp_path.rglob("*.partial"))
    assert outputs(run(long_video, tmp_path / "out")) == undisturbed


def test_a_run_that_would_not_fit_does_not_start(cli, long_video, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert "needs about" in cli(*arguments(long_video, tmp_path / "out"), status=1).err
    assert Cache(tmp_path / "out" / "cache.zarr").entries() == []


@pytest.mark.parametrize("second", ["first", "second"], ids=["one folder", "two folders"])
def test_two_runs_on_one_cache(start, long_video, undisturbed, tmp_path, second):
    process = start(long_video, tmp_path / "first", cache=tmp_path / "cache")
    result = run(long_video, tmp_path / second, cache=tmp_path / "cache")
    process.join()
    assert process.exitcode == 0
    assert outputs(result) == undisturbed
    assert outputs(c2f.load(long_video, out=tmp_path / "first")) == undisturbed


def test_prunes_during_a_run(cli, start, long_video, undisturbed, tmp_path):
    process = start(long_video, tmp_path / "out", cache=tmp_path / "cache")
    while True:
        is_over = not process.is_alive()
        cli("cache prune --cache", tmp_path / "cache")
        if is_over:
            break
    assert process.exitcode == 0
    assert outputs(c2f.load(long_video, out=tmp_path / "out")) == undisturbed
