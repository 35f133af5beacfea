"""No clip is ever stored under the digest of a file that it was not made from."""

import multiprocessing
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
import standins
from footage import moving_disc, write_images, write_video
from standins import FRAMES
from trials import WORKFLOW, outputs, run

import c2f


def replace_and_die(video, workflow, out, source, target, stage):
    """Replace an input once the run has its plan, and die as by `kill -9` after `stage`."""

    def meddle(progress):
        if source.exists():
            shutil.rmtree(target, ignore_errors=True)
            source.replace(target)
        if (progress.stage, progress.done) == (stage, progress.total):
            os._exit(9)

    with suppress(*c2f.BAD_INPUT):
        c2f.run(video, workflow, out=out, until=stage, workers=1, on_progress=meddle)


def in_another_process(function, *arguments):
    process = multiprocessing.Process(target=function, args=arguments)
    process.start()
    process.join()


@pytest.mark.parametrize("name", ["frames", "video.mp4"])
def test_frames_replaced_in_a_run_that_is_then_killed(tmp_path, name):
    def write(path, seed):
        if path.suffix:
            return write_video(path, seed=seed)
        return write_images(path, moving_disc(seed=seed)[0])

    video, other = write(tmp_path / name, 0), write(tmp_path / f"other-{name}", 1)
    in_another_process(replace_and_die, video, WORKFLOW, tmp_path / "out", other, video, "frames")
    assert not other.exists()
    write(video, 0)
    assert outputs(run(video, tmp_path / "out")) == outputs(run(video, tmp_path / "cold"))


def test_a_parameters_file_replaced_in_a_run_that_is_then_killed(video, tmp_path):
    file, other, workflow = (tmp_path / name for name in ("level.txt", "other.txt", "level.toml"))
    file.write_bytes(b"1")
    other.write_bytes(b"2")
    levelled = c2f.Workflow.load(WORKFLOW).with_stage("level", standins.level, {"file": file})
    workflow.write_text(levelled.to_toml(), encoding="utf-8")
    in_another_process(replace_and_die, video, workflow, tmp_path / "out", other, file, "level")
    assert file.read_bytes() == b"2"
    file.write_bytes(b"1")
    result = c2f.run(video, workflow, out=tmp_path / "out", until="level")
    assert set(result.array("level")[:]) == {1}


def test_a_video_that_is_swapped_and_swapped_back_while_a_clip_is_read(tmp_path):
    video, other = write_video(tmp_path / "a.mp4"), write_video(tmp_path / "b.mp4", seed=1)
    folders = [tmp_path / "disturbed", tmp_path / "calm"]
    workflow = c2f.Workflow.load(WORKFLOW).with_stage(
        "frames", standins.swapping_frames, {"video": str(video), "other": str(other)}
    )
    disturbed, calm = (c2f.run(video, workflow, out=f, until="frames", workers=1) for f in folders)
    assert not other.exists()
    assert (disturbed.array("frames")[:] == calm.array("frames")[:]).all()


def test_a_video_that_is_only_touched_during_the_run(long_video, undisturbed, tmp_path):
    video = Path(shutil.copy(long_video, tmp_path))

    def touch(progress):
        if progress.stage == "frames" and progress.done < 2:
            os.utime(video, (progress.done, progress.done))

    assert outputs(run(video, tmp_path / "out", on_progress=touch)) == undisturbed


@pytest.mark.parametrize("stop", [None, KeyboardInterrupt])
def test_a_video_that_changes_after_it_was_read(long_video, undisturbed, tmp_path, stop):
    video = Path(shutil.copy(long_video, tmp_path))
    other = write_video(tmp_path / "other.mp4", FRAMES, seed=1)

    def meddle(progress):
        if (progress.stage, progress.done) == ("masks", progress.total):
            shutil.copy(other, video)
            if stop:
                raise stop

    with pytest.raises(stop or c2f.BAD_INPUT):
        run(video, tmp_path / "out", on_progress=meddle)
    assert not (tmp_path / "out" / "masks").exists()
    assert outputs(run(video, tmp_path / "out")) == outputs(run(other, tmp_path / "cold"))
    shutil.copy(long_video, video)
    assert outputs(run(video, tmp_path / "out")) == undisturbed
