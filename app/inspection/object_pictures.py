"""Pictures of the products that hold objects' ids."""

import numpy as np

from c2f.inspection import drawing
from c2f.inspection.view import Painter, View
from c2f.stages.contract.types import Bytes
from c2f.stages.contract.verdicts import DROPPED, KEPT, REPLACED

VERDICTS = {KEPT: "keep", DROPPED: "drop", REPLACED: "replace"}


def _found(view: View) -> Bytes:
    return drawing.labelled(view.backdrop(), view.values(), view.values("wanted"))


def _picked(view: View) -> Bytes:
    return drawing.labelled(view.backdrop(), view.values())


def _objects(view: View) -> Bytes:
    return drawing.labelled(view.backdrop(), view.values(), view.values("kept"))


def _labels(view: View) -> Bytes:
    return drawing.labelled(view.full_size(), view.values())


def _verdicts(view: View) -> Bytes:
    """The ids that have a verdict, in words."""
    parts = []
    for verdict, verb in VERDICTS.items():
        for whose, row in zip(("found", "picked"), view.values() == verdict, strict=True):
            if row.any():
                ids = "the rest" if row[0] else " ".join(map(str, np.flatnonzero(row)))
                parts.append(f"{verb} {whose}: {ids}")
    return drawing.stamped(view.backdrop(), "; ".join(parts) or "no verdict")


def _chosen(view: View) -> Bytes:
    return drawing.changes(view.backdrop(), view.values() * np.int8(100))


PAINTERS: dict[str, Painter] = {
    "found": _found,
    "picked": _picked,
    "votes": _verdicts,
    "verdicts": _verdicts,
    "objects": _objects,
    "chosen": _chosen,
    "labels": _labels,
}
