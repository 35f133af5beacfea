"""Add up, through each shot, what speaks for an object being a subject."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.kinds import KINDS, UNKNOWN
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import LAST_FOUND
from c2f.stages.contract.products import CARRIED, MAIN, STATE, Layout, Product
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow
from c2f.stages.labelling.maps import SQUARE
from c2f.stages.tracking.outlines import Stored, placed, share
from c2f.stages.tracking.signs import Signs
from c2f.stages.tracking.totals import Totals

NOTICEABLE = 0.002
"""A rival must cover this share of the frame."""
COLUMNS = len(Totals._fields)

EVIDENCE = Product(
    "evidence",
    {
        MAIN: Layout(
            "ids totals",
            "float32",
            f"For each id, its totals so far in the shot: {', '.join(Totals._fields)}. "
            "Row 0 counts the shot's keyframes.",
        ),
        STATE: CARRIED,
    },
)


@stage(EVIDENCE, scan="forward")
def evidence(
    outlines: Stored,
    ids: Bytes,
    crops: Floats,
    serials: NDArray[np.int32],
    kinds: Bytes,
    quality: Floats,
    scores: Floats,
    searched: Bools,
    keyframes: Bools,
    grabcut: Bytes,
    motion: Bytes,
    flow: Flow,
    camera: Floats,
    shots: Bools,
    carry: Floats | None,
    clip: Clip,
) -> dict[str, NDArray[Any]]:
    """An object's kind is the one that the detector has given it most."""
    state = np.zeros((LAST_FOUND + 1, COLUMNS + len(KINDS)), np.float32)
    state = state if carry is None else carry[0]
    totals, votes, so_far = state[:, :COLUMNS], state[:, COLUMNS:], []
    grid = outlines.shape[-1]
    for t in clip.indices:
        state *= not shots[t]
        totals[0] += Totals(seen=keyframes[t])
        masks = {
            slot: each > 0 for slot, _, each in placed(outlines[t], ids[t], crops[t], (grid, grid))
        }
        measures = {}
        if masks:
            signs = Signs.of(grabcut[t], motion[t], flow[t], camera[t], grid)
            measures = _measured(masks, kinds[t], signs)
        for slot, measured in measures.items():
            id_ = ids[t, slot]
            state[id_] *= Totals(*totals[id_]).serial == serials[t, slot]
            votes[id_, kinds[t, slot]] += (scores[t, id_] + 0.01) * (kinds[t, slot] != UNKNOWN)
            facts = {"quality": quality[t, slot], "searches": searched[t], "score": scores[t, id_]}
            added = Totals(*totals[id_] + measured._replace(**facts))
            totals[id_] = added._replace(serial=serials[t, slot], kind=float(votes[id_].argmax()))
        so_far.append(totals.copy())
    return {MAIN: np.stack(so_far), STATE: state}


def _measured(masks: dict[int, Bools], kinds: Bytes, signs: Signs) -> dict[int, Totals]:
    """What one keyframe says about how each of its objects moves, by slot."""
    masks, motion = {slot: mask for slot, mask in masks.items() if mask.any()}, signs.mask
    movers = [slot for slot, mask in masks.items() if signs.moves(mask)]
    moved = {slot: float(masks[slot].mean()) for slot in movers}
    known = [slot for slot in movers if kinds[slot] != UNKNOWN]
    most = max((moved[slot] for slot in known), default=0)
    found = {}
    for slot, mask in masks.items():
        near, area = cv2.dilate(mask.view(np.uint8), SQUARE) > 0, float(mask.mean())
        others = [other for other in known if other != slot]
        larger = [masks[other] for other in others if masks[other].mean() > area]
        found[slot] = Totals(
            seen=1,
            area=area,
            moves=slot in movers,
            covered=share(mask, motion),
            of_motion=share(motion, near),
            stirring=float(signs.chances[mask].mean()),
            standing=min(moved.get(slot, 0) / max(most, 1e-9), 1),
            carried=slot in movers and any((near & other).any() for other in larger),
            rivalled=any(moved[other] > NOTICEABLE for other in others),
        )
    return found
