"""Pruning keeps what an interrupted run has finished, and survives damaged bookkeeping."""

import errno
import multiprocessing
import os
import shutil
from pathlib import Path

import pytest
from trials import WORKFLOW, arguments, outputs, run

import c2f

EARLY = "frames", "blurred", "total"


def has_done_the_early_stages(progress):
    return (progress.stage, progress.done) == (EARLY[-1], progress.total)


def die(progress):
    if has_done_the_early_stages(progress):
        os._exit(9)


def kill(video, out, **options):
    options |= {"on_progress": die}
    process = multiprocessing.Process(target=run, args=(video, out), kwargs=options)
    process.start()
    process.join()
    assert process.exitcode == 9


def press_ctrl_c(video, out, **options):
    def interrupt(progress):
        if has_done_the_early_stages(progress):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(video, out, workers=1, on_progress=interrupt, **options)


def fill_the_disk_at(name, video, out, **options):
    write = Path.write_bytes

    def filling(path, content):
        if name in path.parts:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
        return write(path, content)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(OSError, match="space"):
        patch.setattr(Path, "write_bytes", filling)
        run(video, out, **options)


def early_clips_computed(result):
    return sum(result.report[stage].computed for stage in EARLY)


@pytest.mark.parametrize("stop", [kill, press_ctrl_c])
@pytest.mark.parametrize("cache", ["out/cache.zarr", "shared"])
def test_an_interrupted_run_resumes_after_it(cli, long_video, undisturbed, tmp_path, stop, cache):
    stop(long_video, tmp_path / "out", cache=tmp_path / cache)
    cli("cache prune --cache", cache)
    resumed = run(long_video, tmp_path / "out", cache=tmp_path / cache)
    assert early_clips_computed(resumed) == 0
    assert outputs(resumed) == undisturbed


@pytest.mark.parametrize(
    "place",
    [
        pytest.param("confidence", id="in the cache"),
        pytest.param("00000.png", id="in the result folder"),
    ],
)
def test_a_run_that_filled_the_disk_resumes_after_it(cli, video, tmp_path, place):
    fill_the_disk_at(place, video, tmp_path / "out")
    cli("cache prune --out out")
    assert run(video, tmp_path / "out").report["frames"].computed == 0


def test_looking_at_an_interrupted_run_or_moving_it_loses_nothing(cli, long_video, tmp_path):
    press_ctrl_c(long_video, tmp_path / "out")
    c2f.run(long_video, WORKFLOW, out="out", until="frames")
    Path("out").rename("moved")
    cli("cache prune --out moved")
    assert early_clips_computed(run(long_video, tmp_path / "moved")) == 0


@pytest.mark.parametrize("how", ["a later run", "deleting its folder"])
def test_a_run_that_was_given_up_is_pruned(cli, long_video, tmp_path, how):
    press_ctrl_c(long_video, tmp_path / "out", cache="shared")
    kept = set()
    if how == "a later run":
        later = run(long_video, tmp_path / "out", cache="shared", end=3)
        kept = {stage.key for stage in later.record.stages.values()}
    else:
        shutil.rmtree("out")
    cli("cache prune --cache shared")
    assert {entry.key for entry in c2f.list_cache("shared")} <= kept


@pytest.mark.parametrize("left", [b"", b"\0\xff\0", b"[1]"])
def test_damaged_bookkeeping_stops_no_command(cli, video, tmp_path, left):
    command = *arguments(video, tmp_path / "out"), "--json"
    cli(*command, "--force total")
    before = outputs(c2f.load(video, out="out"))
    books = Path("out/cache.zarr/_books")
    for name in "leases/dead.json", "unfinished/old.json", "videos/stray", "stray":
        (books / name).parent.mkdir(exist_ok=True)
        (books / name).touch()
    for file in [*filter(Path.is_file, books.rglob("*")), books.with_name("zarr.json")]:
        file.write_bytes(left)
    cli("cache list --out out")
    cli("cache prune --out out")
    assert outputs(c2f.load(video, out="out")) == before
    assert "frames" not in cli(*command).computed
