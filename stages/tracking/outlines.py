"""Outlines: objects' masks as SAM gives them, in log-odds on a small square grid.

The grid spans the whole frame, whatever its shape. A frame's outlines are stored in slots.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.objects import MOST_OBJECTS
from c2f.stages.contract.products import MAIN, Layout
from c2f.stages.contract.types import Bools, Box, Bytes, Floats, Size
from c2f.stages.imaging.arrays import around
from c2f.stages.imaging.warping import resized
from c2f.stages.models.segmenter import FINER, SURE
from c2f.stages.tracking.crops import WHOLE, Crop

STEPS = 127 / SURE
"""Log-odds are stored as whole numbers, of which this many make 1."""
LEAST_MARGIN, MARGIN = 3, 0.25
"""A window reaches this many cells beyond its object, or this share of the object's size."""

OUTLINES = {
    MAIN: Layout(
        "slots grid grid", "int8", "Eight times the log-odds that a point is on the slot's object."
    ),
    "ids": Layout("slots", "uint8", "The id of the slot's object, or 0 if the slot is empty."),
}
CROPS = Layout(
    "slots 4", "float32", "The left, top, right and bottom that the grid spans, from 0 to 1."
)
"""With an array "crops" of this layout, a slot's grid may span a close-up, and not the frame."""

type Stored = NDArray[np.int8]
type Outlines = dict[int, Floats]
"""One frame's log-odds, by id."""


def no_outlines(layouts: Mapping[str, Layout], frames: int, grid: int) -> dict[str, NDArray[Any]]:
    """Empty arrays for OUTLINES, and for the further facts about each slot among `layouts`."""
    lengths = {"slots": MOST_OBJECTS, "grid": grid, None: 4}
    return {
        name: np.zeros((frames, *(lengths[axis] for axis in layout.axis_names)), layout.dtype)
        for name, layout in layouts.items()
    }


def store(
    arrays: Mapping[str, NDArray[Any]], row: int, id_: int, logits: Floats, **facts: object
) -> None:
    """Put an outline in a frame's slot for that id, or else in its first empty one, if any."""
    ids = arrays["ids"][row]
    for slot in [*np.flatnonzero(ids == id_), *np.flatnonzero(ids == 0)][:1]:
        for name, value in {MAIN: np.rint(logits * STEPS), "ids": id_, **facts}.items():
            arrays[name][row, slot] = value


def slots_of(stored: Stored, ids: Bytes) -> Iterator[tuple[int, int, Floats]]:
    """The slot, the id and the log-odds of each of a frame's outlines."""
    for slot in np.flatnonzero(ids).tolist():
        yield slot, int(ids[slot]), stored[slot] / np.float32(STEPS)


def placed(
    stored: Stored, ids: Bytes, crops: Floats, size: Size
) -> Iterator[tuple[int, int, Floats]]:
    """Like `slots_of`, with log-odds of `size` that span the frame, whatever their crops."""
    for slot, id_, logits in slots_of(stored, ids):
        yield slot, id_, Crop(*crops[slot].tolist()).onto(WHOLE, logits, size)


def as_outline(mask: Bytes, grid: int) -> Floats:
    """A mask of any size, with 255 on the object, as log-odds on the grid."""
    return np.asarray((resized(mask, (grid, grid)) / 127.5 - 1) * SURE, np.float32)


def window_around(mask: Bools) -> Box:
    """The cells around a mask on the grid, or all of them if it is empty."""
    rows, columns = around(mask) or (slice(0, len(mask)),) * 2
    return _cells(rows.start, rows.stop, len(mask)), _cells(columns.start, columns.stop, len(mask))


def _cells(start: int, stop: int, grid: int) -> slice:
    margin = max(LEAST_MARGIN, round(MARGIN * (stop - start) / FINER))
    return slice(max(start // FINER - margin, 0), min(-(-stop // FINER) + margin, grid // FINER))


def share(mask: Bools, within: Bools) -> float:
    """How much of the mask lies within the other one. An empty mask gives 0."""
    return int(np.count_nonzero(mask & within)) / max(int(np.count_nonzero(mask)), 1)
