"""What a stage's picture shows on a screen, and what its colours mean."""

from dataclasses import dataclass

import numpy as np

from c2f.inspection import drawing, pictures
from c2f.inspection.drawing import GREEN, RED, WHITE, Colour
from c2f.inspection.pictures import BORDER, CELL_COLOURS, COOL, GREY, TRIMAP_GREYS, WARM, YELLOW
from c2f.results.record import StageRecord
from c2f.stages.contract.products import MAIN
from c2f.workflows.products import PRODUCTS

type Key = dict[str, list[Colour]]
"""Each meaning, with its colour or its range of colours."""


@dataclass(frozen=True)
class Legend:
    caption: str
    key: Key


def legend(stage: StageRecord) -> Legend:
    """A product that has a painter but no entry in `KEYS` gets only its caption."""
    if stage.only == []:
        return Legend("This stage had nothing to do.", {})
    has_painter = stage.product in pictures.PAINTERS
    key = KEYS.get(stage.product, {}) if has_painter else {"least to greatest": _HEAT}
    return Legend(meanings(stage).get(MAIN, ""), key)


def meanings(stage: StageRecord) -> dict[str, str]:
    """What each array holds. An older record does not say, but its products are all built in."""
    layouts = PRODUCTS[stage.product].arrays if stage.product in PRODUCTS else {}
    return stage.meanings or {name: layout.meaning for name, layout in layouts.items()}


_HEAT = drawing.heat_colours(np.linspace(0, 255, 6).astype(np.uint8)[None])[0].tolist()
_WAYS = {"right": (1, 0), "down": (0, 1), "left": (-1, 0), "up": (0, -1), "still": (0, 0)}
_FLOW: Key = {
    way: drawing.flow_colours(np.array([[vector]], np.float32), 1)[0].tolist()
    for way, vector in _WAYS.items()
}
_LIKELIHOOD: Key = {"unlikely to likely": _HEAT}
_IDS = drawing.OBJECT_COLOURS[1:5].tolist()
_OBJECTS: Key = {"kept, with its id": _IDS, "outline alone: left out": [WHITE]}
_FOLLOWED: Key = {"an object, with its id": _IDS}
_SUBJECT: Key = {"subject": [drawing.OBJECT_COLOURS[1].tolist()]}
_TRIMAP = zip(("background", "foreground", "undetermined"), TRIMAP_GREYS.tolist(), strict=True)

KEYS: dict[str, Key] = {
    "flow": _FLOW,
    "camera": _FLOW,
    "shots": {"border: a new shot starts": [RED]},
    "tracks": {"point": [GREEN], "where it has been": [YELLOW]},
    "ssc": {"the subject's groups": [*WARM], "other groups": [*COOL], "no group": [GREY]},
    "supervoxels": {"a colour for each cell": CELL_COLOURS[:4].tolist(), "border": [BORDER]},
    "trimap": {name: [[grey] * 3] for name, grey in _TRIMAP},
    "motion": _LIKELIHOOD,
    "regions": {"unlikely to likely to move by itself": _HEAT},
    "pauses": _LIKELIHOOD,
    "probability": _LIKELIHOOD,
    "keyframes": _LIKELIHOOD,
    "candidates": {"none to all agree": _HEAT, "a candidate's outline": [YELLOW]},
    "edits": {"keep": [GREEN], "drop": [RED]},
    "grabcut": _SUBJECT,
    "masks": _SUBJECT,
    "found": _OBJECTS,
    "objects": _OBJECTS,
    "picked": {"picked, with its id": _IDS},
    "labels": {"kept, with its id": _IDS},
    "detections": {"a thing, with its kind and score": [GREEN]},
    "seeds": {"a seed, with its number on this frame": _IDS},
    "tracked": _FOLLOWED,
    "followed": _FOLLOWED,
    "drawn": _FOLLOWED,
    "spread": _FOLLOWED,
    "picks": {"picked, with its id": _IDS},
    "chosen": {"added": [GREEN], "taken away": [RED]},
}
