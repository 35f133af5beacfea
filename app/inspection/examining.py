"""Describe and draw a stage of the last run, restoring what the cache has lost of it."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from c2f.errors import InputError
from c2f.inspection.legends import meanings
from c2f.inspection.pictures import picture
from c2f.inspection.saving import (
    PICTURE_SUFFIXES,
    VIDEO_SUFFIX,
    Target,
)
from c2f.pipeline.execution.execute import Progress
from c2f.pipeline.storage.store import folder_size
from c2f.results.result import Result
from c2f.runs.computing import OnProgress, leased
from c2f.runs.job import AnyPath
from c2f.runs.last import last_job, last_result, load
from c2f.runs.repairing import repairing
from c2f.runs.runner import Runner
from c2f.stages.contract.products import MAIN
from c2f.stages.contract.types import Bytes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoredArray:
    path: Path
    shape: tuple[int, ...]
    dtype: str
    chunks: tuple[int, ...]
    meaning: str


@dataclass(frozen=True)
class Description:
    stage: str
    key: str
    function: str
    inputs: tuple[str, ...]
    params: dict[str, Any]
    bytes: int
    arrays: dict[str, StoredArray]
    """The main one is "data". A stage that skipped every clip has none."""
    picture: Path | None


def inspect(
    stage: str,
    video: AnyPath,
    *,
    frame: int | None = None,
    to: AnyPath | None = None,
    overwrite: bool = False,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    on_progress: OnProgress | None = None,
) -> Description:
    """Do what `c2f inspect` does."""
    found = last_result(video, out=out, cache=cache, stage=stage)
    expected = found or last_job(video, out=out, cache=cache).result()
    expected.stage(stage)
    target = _target(expected, stage, frame, Target(Path(to), overwrite) if to else None)
    if found:
        log.info("Using %s.", found.folder)
    result = found or load(video, out=out, cache=cache, stage=stage, on_progress=on_progress)

    restore = partial(_restore, result, stage, on_progress)
    if not _is_whole(result, stage):
        log.warning("%s has lost clips of %s; restoring them.", result.cache, stage)
        restore()
    with result.video:
        if target:
            repairing(result, partial(_draw, result, stage, frame, target, on_progress), restore)
    return _describe(result, stage, target.path if target else None)


def _target(result: Result, stage: str, frame: int | None, to: Target | None) -> Target | None:
    """Where the picture goes, if one is asked for."""
    if frame is not None:
        result.row(frame)
        to = to or Target(result.folder / f"{stage}-{frame:05}.png", overwrite=True)
    if to:
        videos = [VIDEO_SUFFIX] if frame is None else []
        to.check(result, (*PICTURE_SUFFIXES, *videos))
    return to


def _is_whole(result: Result, stage: str) -> bool:
    only = result.stage(stage).only
    clips = result.clips if only is None else only
    return result.entry(stage).survey()[0].issuperset(clips)


def _restore(result: Result, stage: str, on_progress: OnProgress | None) -> None:
    job = last_job(result.video.path, out=result.folder, cache=result.cache, record=result.record)
    if job.graph.keys.get(stage) != result.stage(stage).key:
        raise InputError(
            f"The lost clips of {stage} cannot be restored, because its code or inputs have "
            "changed since. Run `c2f graph run` again."
        )
    with leased([job]):
        Runner(on_progress=on_progress).fill([job], stage)


def _draw(
    result: Result, stage: str, frame: int | None, to: Target, on_progress: OnProgress | None
) -> None:
    frames = result.video.frames

    def pictures() -> Iterator[Bytes]:
        for done, number in enumerate(frames, start=1):
            yield picture(result, stage, number)
            if on_progress:
                on_progress(Progress("drawing", done, len(frames)))

    if to.path.suffix.lower() == VIDEO_SUFFIX:
        to.save_video(result, pictures())
    else:
        shown = frames[len(frames) // 2] if frame is None else frame
        to.save_picture(picture(result, stage, shown))


def _describe(result: Result, stage: str, drawn: Path | None) -> Description:
    recorded, path = result.stage(stage), result.entry(stage).path
    meaning_of, arrays = meanings(recorded), {}
    for name in sorted(recorded.arrays, key=lambda name: name != MAIN):
        if recorded.only != []:
            array = result.array(stage, name)
            arrays[name] = StoredArray(
                path / name, array.shape, str(array.dtype), array.chunks, meaning_of.get(name, "")
            )
    return Description(
        stage=stage,
        key=recorded.key,
        function=recorded.recipe["function"],
        inputs=recorded.inputs,
        params=recorded.params,
        bytes=folder_size(path),
        arrays=arrays,
        picture=drawn,
    )
