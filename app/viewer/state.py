"""A session as the JSON that the page draws itself from."""

from dataclasses import asdict
from importlib.util import find_spec
from typing import Any

import numpy as np

from c2f.corrections.editing import describe, usual_radius
from c2f.inspection.drawing import OBJECT_COLOURS
from c2f.inspection.legends import legend
from c2f.objects.listing import Object
from c2f.render.settings import Cutout, Edge, Layer
from c2f.results.doubts import doubtful_stretches
from c2f.viewer.controls import controls, stage_controls
from c2f.viewer.export_choices import ExportChoices
from c2f.viewer.history import correction_keys
from c2f.viewer.roster import key_of
from c2f.viewer.session import Session
from c2f.workflows.loading import weights


def setup(session: Session) -> dict[str, Any]:
    """The video and the workflow's parameters, which change only when the session loads again."""
    job, video = session.job, session.job.video
    return {
        "name": video.path.resolve().name,
        "content": job.footage.digest,
        "folder": str(job.folder.path),
        "size": video.size,
        "rate": video.rate,
        "first": video.frames.start,
        "times": video.times(video.frames).round(4).tolist(),
        "clip": job.graph.clips.length,
        "radius": usual_radius(video.size),
        "workflow": job.workflow.base,
        "hasExtra": all(map(find_spec, weights.LIBRARIES)),
        "stages": stage_controls(job.workflow),
        "choices": ExportChoices().model_dump(),
        "controls": {"edge": controls(Edge), "layer": controls(Layer), "cutout": controls(Cutout)},
    }


def state(session: Session) -> dict[str, Any]:
    """The progress, the parameters' values and the corrections, which change with each edit."""
    with session.lock:
        revision, job, update = session.changes.revision, session.job, session.update
        left, clips = update.left if update else {}, len(job.graph.clips)
        roster, history = session.masks.roster, session.history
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
                each.model_dump(include={"frame", "strokes"}) | {"text": describe(each), "key": key}
                for each, key in zip(job.corrections, correction_keys(job), strict=True)
            ],
            "objects": roster and [_described(each) for each in roster.objects],
            "listing": roster and roster.result.stage("objects").key,
            "isListed": session.is_listed,
            "undo": history.undos[-1].text if history.undos else None,
            "redo": history.redos[-1].text if history.redos else None,
            "isCompared": session.changed is not None,
        }


def stage_legend(session: Session, stage: str) -> dict[str, Any]:
    return asdict(legend(session.shown.stage(stage)))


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


def _described(thing: Object) -> dict[str, Any]:
    plain = {name: getattr(thing, name) for name in ("id", "name", "first", "last", "kept")}
    colour = f"#{OBJECT_COLOURS[thing.id].tobytes().hex()}"
    return plain | {"key": key_of(thing), "colour": colour, "isPicked": bool(thing.pick)}
