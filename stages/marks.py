"""Select the part that each correction marks on its own frame."""

from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.products import MAIN, Layout, Product
from c2f.stages.contract.strokes import DROP, KEEP, Correction
from c2f.stages.contract.types import Bools, Bytes, Labels
from c2f.stages.cuts.selection import Canvas, part
from c2f.stages.imaging.arrays import size_of, touching
from c2f.stages.labelling.belonging import Dab, Things, dabs
from c2f.stages.labelling.editing import Edits, subjects
from c2f.stages.labelling.maps import SQUARE, areas, filled
from c2f.stages.labelling.patches import MOST_OF_AN_OBJECT, STRONGEST, ground_of

ENDLESS = np.iinfo(np.int32).max
MARKS = Product(
    "edits",
    {
        MAIN: Layout("h w", "int8", "127 on a part that a correction keeps, -127 if it drops it."),
        "owners": Layout("h w", "uint8", "The id of the object that the part belongs to, or 0."),
        "reach": Layout("h w", "int32", "For how many frames the part is followed, each way."),
    },
)


@stage(MARKS)
def marks(
    frames: Bytes,
    supervoxels: Labels,
    cut: Bytes | None,
    objects: Bytes,
    kept: Bools,
    corrections: Sequence[Correction],
    clip: Clip,
    chosen: Edits | None = None,
) -> dict[str, NDArray[Any]]:
    """Later corrections lie on top. One whose reach is 0 selects nothing."""
    signs, owners, reach = (np.zeros(objects.shape, each.dtype) for each in MARKS.arrays.values())
    subject, size = subjects(cut, chosen, objects, kept), size_of(frames[0])
    followed = [each for each in corrections if each.reach != 0]
    for frame in {each.frame for each in followed}:
        t = clip.frames.index(frame)
        things, ids = Things(objects[t], kept[t], clip.size), subject[t]
        drawn, painted = list(dabs(followed, frame, things, size)), np.zeros_like(signs[t])
        for dab in (each for each in drawn if each.stroke):
            painted[dab.covered] = dab.sign
        for dab in (each for each in drawn if each.covered.any()):
            if dab.stroke:
                owner = things.owner(dab.stroke)
                domain = ids == ground_of(dab.sign, owner, ids[dab.covered])
                canvas = Canvas(frames[t], supervoxels[t], domain)
                parts = [(owner, _selected(dab, owner, canvas, ids, painted == -dab.sign))]
            else:
                signs[t][dab.covered] = 0
                parts = list(_differences(dab, ids))
            for owner, region in parts:
                signs[t][region], owners[t][region] = dab.sign * STRONGEST, owner
                reach[t][region] = min(dab.correction.reach or ENDLESS, ENDLESS)
    return {"data": signs[clip.own], "owners": owners[clip.own], "reach": reach[clip.own]}


def _selected(dab: Dab, owner: int, canvas: Canvas, ids: Bytes, barred: Bools) -> Bools:
    """What lies near a stroke and is like it, unless that is nearly all of an object."""
    painted = dab.covered & (canvas.domain | (ids == 0) | (ids == owner))
    region = part(canvas, painted & canvas.domain, barred)
    is_whole = (areas(ids * region) > MOST_OF_AN_OBJECT * areas(ids)).any()
    return np.asarray(painted if is_whole else painted | region)


def _differences(dab: Dab, ids: Bytes) -> Iterator[tuple[int, Bools]]:
    """For each object, what one side of a whole mask changes about it.

    Slivers along the outline are left out, and so is what is joined to no object.
    """
    wrong = dab.covered & ((ids > 0) == (dab.sign == DROP))
    if dab.sign == KEEP:
        wrong &= touching(dab.covered, ids > 0)
    wrong = cv2.morphologyEx(wrong.view(np.uint8), cv2.MORPH_OPEN, SQUARE) > 0
    if wrong.any():
        nearest = filled(ids)
        for owner in np.unique(nearest[wrong]).tolist():
            yield owner, wrong & (nearest == owner)
