"""Follow each object backward from where it was seeded, to where it came into view."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.products import CARRIED, STATE, Product
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow
from c2f.stages.imaging.arrays import overlap
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.segmenter import Features, Segmenter
from c2f.stages.tracking.crowd import FOLLOWED, Crowd
from c2f.stages.tracking.follower import PATIENCE, Follower
from c2f.stages.tracking.outlines import Stored, slots_of
from c2f.stages.tracking.search import AGREEMENT


class BacktrackParams(Parameters):
    patience: int = Field(
        default=PATIENCE,
        ge=1,
        description="For how many keyframes in a row a lost object is still sought; "
        "more finds it again after a longer absence and takes longer.",
    )


@stage(Product("followed", {**FOLLOWED, STATE: CARRIED}), margin=1, scan="backward")
def backtrack(
    outlines: Stored,
    ids: Bytes,
    serials: NDArray[np.int32],
    kinds: Bytes,
    quality: Floats,
    followed: Bools,
    seeded: Bools,
    features: Features,
    keyframes: Bools,
    frames: Bytes,
    flow: Flow,
    shots: Bools,
    sam: SamParams,
    carry: Floats | None,
    clip: Clip,
    params: BacktrackParams,
    more_features: Features | None = None,
) -> dict[str, NDArray[Any]]:
    """Add to the forward scan's outlines, or replace them, until the two scans agree.

    more_features: those of the keyframes that `features` lacks.
    """
    crowd = Crowd.unpack(Segmenter.load(sam), carry)
    forward = outlines, ids, serials, kinds, quality, followed, seeded
    found = {name: array[clip.own].copy() for name, array in zip(FOLLOWED, forward, strict=True)}
    for row, t in crowd.walk(frames, flow, shots, clip):
        if not keyframes[t]:
            continue
        seen = features[t] if more_features is None else features[t] + more_features[t]
        known = list(slots_of(outlines[t], ids[t]))
        tracked = [logits > 0 for slot, _, logits in known if followed[t, slot]]
        holders = dict(zip(ids[t].tolist(), serials[t].tolist(), strict=True))
        for each in crowd.followers:
            each.advance(crowd.sam, seen)
        crowd.followers = [
            each
            for each in crowd.followers
            if each.missed < params.patience
            and holders.get(each.id, each.serial) == each.serial
            and not _is_among(each.mask, tracked)
        ]
        crowd.store(found, row)
        for slot, id_, logits in known:
            if seeded[t, slot] and all(each.id != id_ for each in crowd.followers):
                crowd.start(Follower(id_, logits, serials[t, slot], kinds[t, slot]), seen)
    return {**found, STATE: crowd.pack()}


def _is_among(mask: Bools, others: list[Bools]) -> bool:
    return bool(mask.any()) and any(overlap(mask, other) > AGREEMENT for other in others)
