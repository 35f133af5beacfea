import os

import cv2
import pytest
from footage import snapshot, write_images, write_video
from staged import HEIGHT, WIDTH, pictures, stage

from c2f.pipeline.errors import FileChanged
from c2f.render.compose import compose, composite_frame
from c2f.render.export import cutout_frame, export

STALE = "has changed since its masks were made"


@pytest.fixture
def frames(tmp_path):
    return write_images(tmp_path / "frames", pictures())


def once(action):
    """An `on_progress` that acts after the first frame."""
    pending = [action]
    return lambda done, total: pending and pending.pop()()


@pytest.mark.parametrize(("write", "name"), [(export, "out"), (compose, "out.mp4")])
def test_frames_replaced_during_an_export_are_not_written(tmp_path, frames, write, name):
    replace = once(lambda: write_images(frames, 255 - pictures()))
    with pytest.raises(FileChanged, match=STALE):
        write(stage(frames), tmp_path / name, on_progress=replace)
    assert [path.name for path in tmp_path.iterdir()] == ["frames"]


def test_a_video_cut_short_during_an_export_counts_as_changed(tmp_path):
    path = write_video(tmp_path / "a.mp4", size=(WIDTH, HEIGHT))
    with pytest.raises(FileChanged, match=STALE):
        export(stage(path), tmp_path / "out", on_progress=once(lambda: os.truncate(path, 2000)))


@pytest.mark.parametrize("render", [cutout_frame, composite_frame])
@pytest.mark.parametrize("rendered_before", [False, True])
def test_frames_replaced_after_loading_are_not_rendered(frames, render, rendered_before):
    result = stage(frames)
    if rendered_before:
        render(result, 3)
    write_images(frames, 255 - pictures())
    with pytest.raises(FileChanged, match=STALE):
        render(result, 3)


def test_frames_swapped_and_swapped_back_are_read_again(tmp_path, frames):
    export(stage(frames), tmp_path / "calm")
    swaps = {1: 255 - pictures(), 20: pictures()}

    def swap(done, total):
        if done in swaps:
            write_images(frames, swaps.pop(done))

    export(stage(frames), tmp_path / "out", on_progress=swap)
    assert snapshot(tmp_path / "out") == snapshot(tmp_path / "calm")


def test_an_export_gives_opencv_its_threads_back(tmp_path, frames):
    before, during = cv2.getNumThreads(), []
    cv2.setNumThreads(3)
    try:
        watch = once(lambda: during.append(cv2.getNumThreads()))
        export(stage(frames, end=1), tmp_path / "out", on_progress=watch)
        assert (during, cv2.getNumThreads()) == ([1], 3)
    finally:
        cv2.setNumThreads(before)
