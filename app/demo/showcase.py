"""The demo: film a scene, cut its subject out, and put that somewhere else."""

import math
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from PIL import Image

from c2f.demo.scenes import Pose, Scene, Subject, photograph
from c2f.errors import InputError
from c2f.inspection.drawing import captioned
from c2f.inspection.pictures import picture
from c2f.pipeline.storage.files import atomically
from c2f.render.compose import compose, composite_frame
from c2f.results.result import Result
from c2f.runs.computing import OnProgress
from c2f.runs.job import AnyPath
from c2f.runs.runner import run
from c2f.stages.contract.types import Bytes
from c2f.stages.imaging.arrays import overlap
from c2f.workflows.workflow import Workflow

VIDEO, RESULT, COMPOSITE, PICTURE = "cat.mp4", "cat.c2f", "cat-in-space.mp4", "cat-steps.jpg"
NEW_BACKGROUND = "galaxies"
PANEL, GAP = (480, 270), 6


def _cat(frame: int) -> Pose:
    return Pose(0.012 * frame - 0.4, 0.08 * math.sin(frame / 9), 1, 10 * math.sin(frame / 14))


def _camera(frame: int) -> Pose:
    return Pose(0.15 - 0.005 * frame, 0.1 - 0.001 * frame, 1 - 0.001 * frame)


SCENE = Scene((Subject(_cat, (0.62, 0.54)),), _camera, "grass", frames=60, size=(640, 360))


@dataclass(frozen=True)
class Demo:
    result: Result
    j: float
    """The masks' mean intersection over union with the truth."""


def show(
    folder: Path, workflow: Workflow | AnyPath = "default", on_progress: OnProgress | None = None
) -> Demo:
    """Write VIDEO, RESULT, COMPOSITE and PICTURE in a folder that holds nothing else."""
    chosen = Workflow.load(workflow)
    others = {path.name for path in folder.glob("[!.]*")} - {VIDEO, RESULT, COMPOSITE, PICTURE}
    is_anothers = (folder / VIDEO).exists() and not (folder / RESULT).is_dir()
    if others or is_anothers or folder.is_file():
        raise InputError(f"{folder} holds something else. Give --out a new or empty folder.")
    (folder / RESULT).mkdir(parents=True, exist_ok=True)
    with atomically(folder / VIDEO) as scratch:
        SCENE.write(scratch)
    result = run(folder / VIDEO, chosen, out=folder / RESULT, on_progress=on_progress)
    compose(result, folder / COMPOSITE, photograph(NEW_BACKGROUND), overwrite=True)
    Image.fromarray(_steps(result, SCENE.frames // 4)).save(folder / PICTURE, quality=88)
    scores = (overlap(result.mask(at) > 0, frame.truth) for at, frame in enumerate(SCENE))
    return Demo(result, fmean(scores))


def _steps(result: Result, frame: int) -> Bytes:
    """One frame on its way through the stages, in two rows."""
    pictures = {
        "Video": SCENE.frame(frame).picture,
        "Points grouped by motion": picture(result, "ssc", frame),
        "Supervoxels": picture(result, "supervoxels", frame),
        "Trimap": picture(result, "trimap", frame),
        "Mask": picture(result, "masks", frame),
        "Composite": composite_frame(result, frame, photograph(NEW_BACKGROUND)),
    }
    panels = [_panel(image, caption) for caption, image in pictures.items()]
    return np.vstack([np.hstack(panels[:3]), np.hstack(panels[3:])])[:-GAP, :-GAP]


def _panel(image: Bytes, caption: str) -> Bytes:
    small = np.asarray(cv2.resize(image, PANEL, interpolation=cv2.INTER_AREA), np.uint8)
    return np.pad(captioned(small, caption), [(0, GAP), (0, GAP), (0, 0)], constant_values=255)
