"""Try lists of values for parameters in one graph, and compare the results side by side."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from math import prod
from pathlib import Path

import numpy as np

from c2f.errors import InputError
from c2f.inspection.drawing import captioned, stamped
from c2f.inspection.pictures import picture
from c2f.inspection.saving import Target
from c2f.media.video import Video
from c2f.results.result import Result
from c2f.runs.computing import leased
from c2f.runs.job import Job
from c2f.runs.repairing import repairing
from c2f.runs.runner import Runner
from c2f.scoring.datasets import Annotated
from c2f.scoring.scores import Score, score
from c2f.scoring.truth import list_images, pair
from c2f.stages.contract.types import Bytes
from c2f.stages.imaging.warping import resized

SHEET = "sweep.png"
MOST_SETTINGS = 200
COLUMNS = 4
TILE_AREA = 400 * 225
GAP = 2


@dataclass(frozen=True)
class Trial:
    settings: Mapping[str, object]
    """The values of the parameters that vary."""
    result: Result
    """Read from the cache, and not safe from pruning."""
    score: Score | None
    area: float | None = None
    """The mean share of a frame that the masks cover. None if another stage was drawn."""
    confidence: float | None = None
    """The masks' mean confidence, from 0 to 1. None likewise."""


def sweep(
    job: Job,
    values: Mapping[str, Sequence[object]],
    *,
    truth: Path | None = None,
    stage: str = "masks",
    frames: Sequence[int] = (),
    to: Path | None = None,
    overwrite: bool = False,
    runner: Runner | None = None,
) -> list[Trial]:
    """Run every combination of `values` as far as `stage`, and leave the job's masks alone.

    The sheet, by default in the result folder, has a row for each and a column for each frame.
    `to` replaces only a picture that c2f drew, unless `overwrite` is set.
    """
    runner, sheet = runner or Runner(), Target(to or job.folder.path / SHEET, overwrite or not to)
    grid = _grid(values)
    jobs = [replace(job, workflow=job.workflow.set(settings)) for settings in grid]
    expected = job.result()
    job.workflow.stage(stage)
    for frame in frames:
        expected.row(frame)
    sheet.check(expected, others=[truth] if truth else [])
    if truth and stage != "masks":
        raise InputError("--truth scores the masks. Leave out --until.")
    annotated = _annotated(job.video, truth) if truth else None
    shown = frames or _spread([*annotated.truth_files] if annotated else job.video.frames)

    runner.check()
    trials, rows = [], []
    with leased(jobs):
        for each, settings, report in zip(jobs, grid, runner.fill(jobs, stage), strict=True):
            varied = {name: value for name, value in settings.items() if len(values[name]) > 1}
            # A result holds on to the clips that it last read, so the trial gets a fresh one.
            result = each.result(report)
            look = partial(_look, varied or settings, result, stage, shown, annotated)
            tiles, trial = repairing(result, look, partial(runner.fill, [each], stage))
            trials.append(replace(trial, result=replace(result, report=report)))
            rows.append(captioned(tiles, label(trial)))
    sheet.save_picture(np.vstack(rows))
    return trials


def label(trial: Trial) -> str:
    text = "  ".join(f"{name}={value}" for name, value in trial.settings.items())
    if trial.score:
        return f"{text}   J {trial.score.j.mean():.3f}"
    if trial.area is None:
        return text
    return f"{text}   area {trial.area:.3f}  confidence {trial.confidence:.2f}"


def _grid(values: Mapping[str, Sequence[object]]) -> list[dict[str, object]]:
    count = prod(map(len, values.values())) if values else 0
    if not count:
        raise InputError("There is nothing to try. Add --set grabcut.smoothness=20,50,80.")
    if count > MOST_SETTINGS:
        raise InputError(f"That makes {count} settings. Try at most {MOST_SETTINGS} at a time.")
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


def _spread(frames: Sequence[int]) -> list[int]:
    return sorted({frames[(2 * i + 1) * len(frames) // (2 * COLUMNS)] for i in range(COLUMNS)})


@dataclass(frozen=True)
class _Truth(Annotated):
    """A folder of masks for a range of a video, which may be a file."""

    video: Video

    @cached_property
    def truth_files(self) -> Mapping[int, list[Path]]:
        video, folder = self.video, self.truth_folder
        if not (images := list_images(folder)):
            raise InputError(f"{folder} holds no images. Give --truth a folder of masks.")
        if video.path.is_dir():
            paired = pair(video.files, folder)
        elif len(images) == len(video.source.timeline):
            paired = dict(enumerate(images))
        else:
            numbers = {image: re.findall(r"[0-9]+", image.stem) for image in images}
            paired = {int(found[-1]): image for image, found in numbers.items() if found}
        if files := {frame: [paired[frame]] for frame in video.frames if frame in paired}:
            return files
        raise InputError(
            f"{folder} holds no mask for frames {video.frames[0]} to {video.frames[-1]}. "
            f"Name each after its frame, as in {video.frames[0]:05}.png."
        )


def _annotated(video: Video, truth: Path) -> Annotated:
    annotated = _Truth(video.path.name, video.path, truth, video)
    # A mask of the wrong size is refused now, not after the long part.
    score(annotated, [(min(annotated.truth_files), np.zeros(video.size[::-1], bool))])
    return annotated


def _look(
    settings: Mapping[str, object],
    result: Result,
    stage: str,
    frames: Sequence[int],
    annotated: Annotated | None,
) -> tuple[Bytes, Trial]:
    """A row of the sheet, and the measures of its masks."""
    width, height = result.video.size
    scale = (TILE_AREA / (width * height)) ** 0.5
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    tiles = [stamped(resized(picture(result, stage, frame), size), str(frame)) for frame in frames]
    row = np.hstack([np.pad(tile, [(0, 0), (GAP, GAP), (0, 0)]) for tile in tiles])
    if stage != "masks":
        return row, Trial(settings, result, None)
    scored = None
    if annotated:
        masks = ((frame, result.at("masks", frame) > 0) for frame in annotated.truth_files)
        scored = score(annotated, masks)
    area, confidence = float(result.area.mean()), float(result.confidence.mean())
    return row, Trial(settings, result, scored, area, confidence)
