"""A real scheduler and workers, each in a process of its own, on loopback."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import standins
from distributed import Client
from footage import write_video
from trials import PATIENCE, arguments, outputs, run, wait_for

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
STAGES = Path(standins.__file__).parent


@contextmanager
def dask(folder, *words, stages=STAGES):
    process = subprocess.Popen(
        [sys.executable, "-m", "dask", *words, *LOOPBACK],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(stages), standins.GATE: str(folder / "gate")},
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def client(home):
    """Of a cluster with one lasting worker."""
    note = ["--scheduler-file", str(home / "scheduler.json")]
    with dask(home, "scheduler", "--port", "0", *note), worker(home):
        wait_for((home / "scheduler.json").exists)
        with Client(scheduler_file=note[1], set_as_default=False, timeout=PATIENCE) as client:
            client.wait_for_workers(1, timeout=PATIENCE)
            yield client


def worker(home, stages=STAGES):
    note = ["--scheduler-file", str(home / "scheduler.json")]
    return dask(home, "worker", *note, "--nthreads", "1", "--no-nanny", stages=stages)


def test_workers_need_nothing_but_the_cache(client, long_video, undisturbed, tmp_path):
    video, hidden = Path(shutil.copy(long_video, tmp_path)), tmp_path / "hidden"

    def hide_the_video(progress):
        is_over = (progress.stage, progress.done) == ("masks", progress.total)
        if is_over or video.exists():
            hidden.rename(video) if is_over else video.rename(hidden)

    options = {"cache": tmp_path / "shared", "scheduler": client.scheduler.address}
    result = run(video, tmp_path / "out", on_progress=hide_the_video, **options)
    assert outputs(result) == undisturbed


def test_damage_is_mended_on_a_cluster(client, long_video, undisturbed, tmp_path):
    first = run(long_video, tmp_path)
    chunk = first.entry("total").path / "data" / "c" / "2"
    chunk.write_bytes(b"damaged")
    os.utime(chunk, (0, 0))
    shutil.rmtree(first.entry("masks").path)
    assert outputs(run(long_video, tmp_path, scheduler=client.scheduler.address)) == undisturbed


@pytest.mark.parametrize("left", [b"", b"not a video", None], ids=["empty", "garbled", "another"])
def test_a_damaged_copy_of_the_video_is_replaced(client, long_video, undisturbed, tmp_path, left):
    options = {"cache": tmp_path / "shared", "scheduler": client.scheduler.address}
    run(long_video, tmp_path / "short", end=1, **options)
    [copy] = (tmp_path / "shared").glob("_books/videos/*/*")
    if left is None:
        write_video(copy, standins.FRAMES, seed=1)
    else:
        copy.write_bytes(left)
    assert outputs(run(long_video, tmp_path / "out", **options)) == undisturbed


def test_a_worker_with_other_code_is_refused(cli, client, home, long_video, tmp_path):
    source = Path(standins.__file__).read_text(encoding="utf-8")
    (tmp_path / "standins.py").write_text(source.replace("% 20", "% 21"), encoding="utf-8")
    with worker(home, tmp_path):
        client.wait_for_workers(2, timeout=PATIENCE)
        command = arguments(long_video, tmp_path / "out")
        reply = cli(*command, "--scheduler", client.scheduler.address, status=2)
    wait_for(lambda: len(client.nthreads()) == 1)
    [line] = reply.err.splitlines()
    assert "other code" in line


def test_a_killed_worker_costs_nothing_but_time(client, home, long_video, undisturbed, tmp_path):
    """The lasting worker may be the one to die, so this test comes last."""
    gate, reached = home / "gate", home / "gate.reached"
    gate.touch()
    with ThreadPoolExecutor() as pool, worker(home):
        client.wait_for_workers(2, timeout=PATIENCE)
        try:
            running = pool.submit(run, long_video, tmp_path, scheduler=client.scheduler.address)
            busy = wait_for(lambda: reached.exists() and reached.read_text(encoding="utf-8"))
            psutil.Process(int(busy)).kill()
        finally:
            gate.unlink()
        assert outputs(running.result(PATIENCE)) == undisturbed
