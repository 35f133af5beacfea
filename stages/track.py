"""Follow the seeds forward through each shot, and give each object an id."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import CROWDED, IDS
from c2f.stages.contract.products import CARRIED, STATE, Layout, Product
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.segmenter import Features, Segmenter
from c2f.stages.tracking.crowd import FOLLOWED, Crowd
from c2f.stages.tracking.follower import PATIENCE, Follower
from c2f.stages.tracking.kinds import ALIVE, FAMILY, MOBILE
from c2f.stages.tracking.outlines import Stored, no_outlines, share, slots_of
from c2f.stages.tracking.search import CONTAINED, Search, Seed
from c2f.stages.tracking.sight import CloseUpParams, Sight, sights

MEMORY_SPAN = 40
"""A lost person or animal can be brought back for this many keyframes."""

TRACKED = Product(
    "tracked",
    {
        **FOLLOWED,
        "scores": Layout("256", "float32", "For each id, the score of a seed on its object, or 0."),
        "crowded": CROWDED,
        STATE: CARRIED,
    },
)


@stage(TRACKED, scan="forward")
def track(
    seeds: Stored,
    numbers: Bytes,
    kinds: Bytes,
    scores: Floats,
    moving: Floats,
    searched: Bools,
    features: Features,
    keyframes: Bools,
    frames: Bytes,
    flow: Flow,
    shots: Bools,
    video: Pictures,
    sam: SamParams,
    carry: Floats | None,
    clip: Clip,
    params: CloseUpParams,
) -> dict[str, NDArray[Any]]:
    """Find the known objects on each keyframe, and compare them with its seeds if it has any."""
    crowd = Crowd.unpack(Segmenter.load(sam), carry)
    found = no_outlines(FOLLOWED, count := len(clip.indices), crowd.sam.grid)
    certainty, crowded = np.zeros((count, IDS), np.float32), np.zeros(count, np.bool_)
    sight_of = sights(crowd.sam, video, keyframes, clip, params)
    for row, t in crowd.walk(frames, flow, shots, clip):
        if not keyframes[t]:
            continue
        search = Search(crowd, sight_of(t, features[t]))
        _advance(crowd, search.sight)
        offered = [
            Seed(logits, int(kinds[t, slot]), scores[t, slot], moving[t, slot])
            for slot, _, logits in slots_of(seeds[t], numbers[t])
        ]
        if searched[t]:
            search.take(offered)
        crowded[row] = search.is_crowded
        crowd.store(found, row, search.seeded)
        for id_, seed in search.matches.items():
            certainty[row, id_] = seed.score
    return {**found, "scores": certainty, "crowded": crowded, STATE: crowd.pack()}


def _advance(crowd: Crowd, sight: Sight) -> None:
    """Find the objects on a keyframe, and drop those that are gone or are a part of another."""
    sought = [each for each in crowd.followers if each.missed < PATIENCE]
    for each in crowd.followers:
        each.missed += each not in sought
    crowd.advance(sight, sought)
    bodies = [each.mask for each in crowd.followers if FAMILY[each.kind] in MOBILE]

    def stays(each: Follower) -> bool:
        span = MEMORY_SPAN if FAMILY[each.kind] in ALIVE else PATIENCE
        is_part = not each.kind and any(share(each.mask, body) > CONTAINED for body in bodies)
        return each.missed < (span if each.memories else 1) and not is_part

    crowd.followers = list(filter(stays, crowd.followers))
