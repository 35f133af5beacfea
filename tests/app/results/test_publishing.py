"""A run's files move into the result folder whatever the user has made of it."""

import errno
import itertools
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from footage import snapshot

import c2f

FOLDER = Path("disc.c2f")
STATUS = "graph status --video disc.mp4"


def fail_moves(monkeypatch, error_for):
    """Make each move of a file or folder raise what `error_for(source, target)` gives, if any."""

    def guarded(move):
        def call(source, target):
            if error := error_for(Path(source), Path(target)):
                raise error
            return move(source, target)

        return call

    for name in "rename", "replace":
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))


def correct(video):
    return c2f.correct(video, 3, keep=[(4, 5)])


def link(path, target):
    try:
        path.symlink_to(target.absolute(), target_is_directory=True)
    except OSError:
        pytest.skip("This user may not make links.")


@pytest.mark.parametrize("is_on_another_disk", [False, True])
def test_linked_masks_stay_linked(cli, finished, monkeypatch, is_on_another_disk):
    disk = (FOLDER / "masks").rename("disk").resolve()
    (disk / "notes.txt").write_bytes(b"mine")
    link(FOLDER / "masks", disk)
    before = snapshot(disk)

    def across(*paths):
        if is_on_another_disk and len({p.parent.resolve() == disk for p in paths}) == 2:
            return OSError(errno.EXDEV, os.strerror(errno.EXDEV))
        return None

    fail_moves(monkeypatch, across)
    assert correct(finished).mask(3)[5, 4] == 255
    assert (FOLDER / "masks").is_symlink()
    assert snapshot(disk).keys() == before.keys()
    assert snapshot(disk)["00003.png"] != before["00003.png"]
    cli(STATUS)
    (disk / "notes.txt").unlink()
    assert "belongs to a run" in cli("export --video disc.mp4 --to disk --overwrite", status=2).err


def test_a_link_made_before_the_first_run_is_used_once_its_disk_is_there(cli, video):
    FOLDER.mkdir()
    link(FOLDER / "masks", disk := Path("disk"))
    assert "Connect its disk" in cli("graph run --video disc.mp4 --end 2", status=2).err
    disk.mkdir()
    c2f.run(video, end=2)
    assert len(snapshot(disk)) == 3


def test_leftovers_block_nothing(cli, finished):
    for name in "old", "draft":
        shutil.copytree(FOLDER / "masks", FOLDER / ".c2f" / name / "masks")
    assert correct(finished).mask(3)[5, 4] == 255
    cli(STATUS)


@pytest.mark.parametrize("name", ["preview.mp4", "confidence.csv"])
def test_a_file_that_another_program_holds_arrives_later(cli, finished, monkeypatch, name):
    held, before = (FOLDER / name).absolute(), (FOLDER / name).read_bytes()
    with monkeypatch.context() as patch:
        error = PermissionError(errno.EACCES, "The file is being used by another process")
        fail_moves(patch, lambda *paths: held in paths and error)
        reply = cli("correct --video disc.mp4 --frame 3 --keep 4,5")
        assert f"{name} still shows the run before" in reply.err
        cli(STATUS)
        result = c2f.load(finished)
        assert result.mask(3)[5, 4] == 255
        assert result.area[3] == pytest.approx(result.mask(3).mean() / 255, abs=1e-6)
        assert held.read_bytes() == before
    cli(STATUS)
    assert held.read_bytes() != before


def test_a_run_that_cannot_move_in_is_read_where_it_waits(cli, finished, monkeypatch):
    masks, full = (FOLDER / "masks").absolute(), OSError(errno.ENOSPC, "No space left")
    fail_moves(monkeypatch, lambda _, target: target.parent == masks and full)
    cli("correct --video disc.mp4 --frame 3 --keep 4,5", status=1)
    cli(STATUS)
    assert c2f.load(finished).mask(3)[5, 4] == 255


def test_a_crash_at_any_move_is_finished_by_the_next_command(cli, video, monkeypatch):
    def published():
        return {name: data for name, data in snapshot(FOLDER).items() if name[0] not in ".c"}

    def run(end):
        c2f.run(video, end=end)
        return published()

    states = {end: run(end) for end in (2, 1)}
    for crash_at in itertools.count():
        assert run(1) == states[1]
        with monkeypatch.context() as patch:
            moves = itertools.count(-crash_at)
            fail_moves(
                patch, lambda s, _, n=moves: ".c2f" in s.parts and not next(n) and SystemExit
            )
            try:
                run(2)
                break
            except SystemExit:
                result = c2f.load(video)
        assert published() == states[result.video.frames[-1]]
        assert c2f.list_corrections(video) == ()
    assert crash_at > 8


def test_a_narrowed_result_keeps_its_own_masks_after_a_later_run(finished, first_run):
    result = c2f.load(finished)
    narrowed = replace(result, video=result.video.part("31", None))
    correct(finished)
    assert np.array_equal(narrowed.mask(33), first_run.mask(33))
