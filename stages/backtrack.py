"""Follow each object backward from where it was seeded, to where it came into view."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.needs import stage
from c2f.stages.contract.products import CARRIED, STATE, Product
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow
from c2f.stages.imaging.arrays import overlap
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.segmenter import Features, Segmenter
from c2f.stages.tracking.crops import Crop
from c2f.stages.tracking.crowd import FOLLOWED, Crowd
from c2f.stages.tracking.follower import PATIENCE, Follower
from c2f.stages.tracking.outlines import Stored, slots_of
from c2f.stages.tracking.search import AGREEMENT
from c2f.stages.tracking.sight import CloseUpParams, sights


class BacktrackParams(CloseUpParams):
    patience: int = Field(
        default=PATIENCE,
        ge=1,
        description="For how many keyframes in a row a lost object is still sought; "
        "more finds it again after a longer absence and takes longer.",
    )


@stage(Product("followed", {**FOLLOWED, STATE: CARRIED}), scan="backward")
def backtrack(
    outlines: Stored,
    ids: Bytes,
    crops: Floats,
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
    video: Pictures,
    sam: SamParams,
    carry: Floats | None,
    clip: Clip,
    params: BacktrackParams,
) -> dict[str, NDArray[Any]]:
    """Add to the forward scan's outlines, or replace them, until the two scans agree."""
    crowd = Crowd.unpack(Segmenter.load(sam), carry)
    forward: list[NDArray[Any]] = [outlines, ids, crops, serials, kinds, quality, followed, seeded]
    found = {name: array[clip.own].copy() for name, array in zip(FOLLOWED, forward, strict=True)}
    sight_of = sights(crowd.sam, video, keyframes, clip, params)
    for row, t in crowd.walk(frames, flow, shots, clip):
        if not keyframes[t]:
            continue
        sight = sight_of(t, features[t])
        known = {
            slot: Follower(
                id_, logits, Crop(*crops[t, slot].tolist()), serials[t, slot], kinds[t, slot]
            )
            for slot, id_, logits in slots_of(outlines[t], ids[t])
        }
        tracked = [each.mask for slot, each in known.items() if followed[t, slot]]
        holders = {each.id: each.serial for each in known.values()}
        crowd.advance(sight, crowd.followers)
        crowd.followers = [
            each
            for each in crowd.followers
            if each.missed < params.patience
            and holders.get(each.id, each.serial) == each.serial
            and not _is_among(each.mask, tracked)
        ]
        crowd.store(found, row)
        for slot, new in known.items():
            if seeded[t, slot] and all(each.id != new.id for each in crowd.followers):
                crowd.start(new, sight)
    return {**found, STATE: crowd.pack()}


def _is_among(mask: Bools, others: list[Bools]) -> bool:
    return bool(mask.any()) and any(overlap(mask, other) > AGREEMENT for other in others)
