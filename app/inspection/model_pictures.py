"""Pictures of the products of the stages that detect and track objects."""

import cv2
import numpy as np

from c2f.inspection import drawing
from c2f.inspection.view import Painter, View
from c2f.stages.contract.kinds import KINDS
from c2f.stages.contract.types import Bytes, Floats
from c2f.stages.imaging.arrays import size_of
from c2f.stages.labelling.maps import stretched
from c2f.stages.models.segmenter import LEVELS
from c2f.stages.tracking.crops import WHOLE
from c2f.stages.tracking.outlines import placed
from c2f.stages.tracking.totals import Totals

NO_KEYFRAME = "not a keyframe"


def _keys(view: View) -> Bytes:
    return drawing.stamped(view.backdrop(), "keyframe" if view.values() else NO_KEYFRAME)


def _features(view: View) -> Bytes:
    """The three directions in which the coarsest features vary most, as red, green and blue."""
    canvas, coarse = view.backdrop(), view.values()[..., -LEVELS[-1][1] :].astype(np.float32)
    if not coarse.any():
        return drawing.stamped(canvas, NO_KEYFRAME)
    rows = coarse.reshape(-1, coarse.shape[-1]) - coarse.mean(axis=(0, 1))
    parts = np.linalg.svd(rows, full_matrices=False)[0][:, :3].reshape(*coarse.shape[:2], 3)
    colours = np.clip(128 + 50 * parts / parts.std(), 0, 255).astype(np.uint8)
    return drawing.blend(canvas, stretched(colours, size_of(canvas)), 0.7)


def _detections(view: View) -> Bytes:
    canvas = view.backdrop()
    if not view.values("searched"):
        return drawing.stamped(canvas, "not searched")
    for row in np.flatnonzero(view.values("scores")):
        left, top, right, bottom = (view.values()[row] * (size_of(canvas) * 2)).astype(int).tolist()
        name = f"{KINDS[view.values('kinds')[row]]} {view.values('scores')[row]:.2f}"
        cv2.rectangle(canvas, (left, top), (right, bottom), drawing.GREEN)
        cv2.putText(canvas, name, (left + 2, top + 11), drawing.FONT, 0.4, drawing.WHITE)
    return canvas


def _seeds(view: View) -> Bytes:
    return _outlines(view, np.tile(np.array(WHOLE, np.float32), (len(view.values()), 1)))


def _followed(view: View) -> Bytes:
    return _outlines(view, view.values("crops"))


def _outlines(view: View, crops: Floats) -> Bytes:
    """Smaller ones lie on top."""
    canvas = view.backdrop()
    outlines = placed(view.values(), view.values("ids"), crops, size_of(canvas))
    masks = {id_: logits > 0 for _, id_, logits in outlines}
    ids = np.zeros(canvas.shape[:2], np.uint8)
    for id_ in sorted(masks, key=lambda id_: -masks[id_].sum()):
        ids[masks[id_]] = id_
    return drawing.labelled(canvas, ids)


def _evidence(view: View) -> Bytes:
    """On how many of its keyframes each object has moved so far."""
    objects = enumerate(Totals(*row) for row in view.values())
    counts = [f"{id_}: {each.moves:.0f}/{each.seen:.0f}" for id_, each in objects if each.moves]
    return drawing.stamped(view.backdrop(), f"moved {', '.join(counts) or 'nothing'}")


def _subjects(view: View) -> Bytes:
    names = [f"{id_} {KINDS[view.values('kinds')[id_]]}" for id_ in np.flatnonzero(view.values())]
    return drawing.stamped(view.backdrop(), ", ".join(names) or "no subject")


def _pick_count(view: View) -> Bytes:
    return drawing.stamped(view.backdrop(), f"{view.values().sum()} picked so far")


def _drawn(view: View) -> Bytes:
    return drawing.labelled(view.backdrop(), view.values() * (view.values("chances") > 127))


def _ids(view: View) -> Bytes:
    return drawing.labelled(view.backdrop(), view.values())


PAINTERS: dict[str, Painter] = {
    "keys": _keys,
    "features": _features,
    "detections": _detections,
    "seeds": _seeds,
    "tracked": _followed,
    "followed": _followed,
    "evidence": _evidence,
    "subjects": _subjects,
    "drawn": _drawn,
    "spread": _ids,
    "picks": _ids,
    "pick_count": _pick_count,
}
