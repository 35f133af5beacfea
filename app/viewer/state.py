"""A session as the JSON that the page draws itself from."""

from typing import Any

import numpy as np

from c2f.corrections.editing import describe, usual_radius
from c2f.render.settings import Cutout, Edge, Layer
from c2f.results.doubts import doubtful_stretches
from c2f.viewer.controls import controls, stage_controls
from c2f.viewer.export_choices import ExportChoices
from c2f.viewer.session import Session


def setup(session: Session) -> dict[str, Any]:
    """The video and the workflow's parameters, which change only when the session loads again."""
    job, video = session.job, session.job.video
    return {
        "name": video.path.resolve().name,
        "folder": str(job.folder.path),
        "size": video.size,
        "rate": video.rate,
        "first": video.frames.start,
        "times": video.times(video.frames).round(4).tolist(),
        "clip": job.graph.clips.length,
        "radius": usual_radius(video.size),
        "workflow": job.workflow.base,
        "stages": stage_controls(job.workflow),
        "choices": ExportChoices().model_dump(),
        "controls": {"edge": controls(Edge), "layer": controls(Layer), "cutout": controls(Cutout)},
    }


def state(session: Session) -> dict[str, Any]:
    """The progress, the parameters' values and the corrections, which change with each edit."""
    with session.lock:
        revision, job, update = session.changes.revision, session.job, session.update
        left, clips = update.left if update else {}, len(job.graph.clips)
        return {
            "revision": revision,
            "loads": session.loads,
            "status": update.status if update else "saved",
            "error": session.error or (update.error if update else None),
            "outdated": session.is_outdated,
            "versions": [version and version[:8] for version in session.masks.versions],
            "fresh": session.fresh(),
            "stages": {
                name: {"key": stage.key, "clips": len(stage.only or range(clips))}
                | ({"left": left[name]} if name in left else {})
                for name, stage in session.shown.record.stages.items()
                if stage.only != []
            },
            "values": job.workflow.values(),
            "corrections": [
                each.model_dump(include={"frame", "strokes"}) | {"text": describe(each)}
                for each in job.corrections
            ],
            "undone": [each.frame for each in session.undone],
        }


def confidence(session: Session) -> list[float | None]:
    """The confidence in each frame's mask, or None where there is no mask yet."""
    values = session.masks.confidence.round(2)
    return [None if np.isnan(value) else value for value in values.tolist()]


def doubts(session: Session) -> list[dict[str, int]]:
    """Each doubtful stretch's first and last frame, and its least confident one."""
    frames, values = session.job.video.frames, session.masks.confidence.copy()
    found = []
    for stretch in doubtful_stretches(values, frames):
        within = values[frames.index(stretch[0]) :][: len(stretch)]
        worst = stretch[np.nanargmin(within)]
        found.append({"first": stretch[0], "last": stretch[-1], "worst": worst})
    return found
