"""Follow the seeds forward through each shot, and give each object an id."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import CROWDED, IDS
from c2f.stages.contract.products import CARRIED, STATE, Layout, Product
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow
from c2f.stages.imaging.arrays import overlap
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.segmenter import Features, Segmenter
from c2f.stages.tracking.crowd import FOLLOWED, Crowd
from c2f.stages.tracking.follower import PATIENCE, Follower
from c2f.stages.tracking.kinds import ALIVE, FAMILY, MOBILE
from c2f.stages.tracking.outlines import Stored, no_outlines, share, slots_of
from c2f.stages.tracking.search import AGREEMENT, CONTAINED, Search, Seed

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


@stage(TRACKED, margin=1, scan="forward")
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
    sam: SamParams,
    carry: Floats | None,
    clip: Clip,
) -> dict[str, NDArray[Any]]:
    """Find the known objects on each keyframe, and compare them with its seeds if it has any."""
    crowd = Crowd.unpack(Segmenter.load(sam), carry)
    found = no_outlines(FOLLOWED, count := len(clip.indices), crowd.sam.grid)
    certainty, crowded = np.zeros((count, IDS), np.float32), np.zeros(count, np.bool_)
    for row, t in crowd.walk(frames, flow, shots, clip):
        if not keyframes[t]:
            continue
        _advance(crowd, features[t])
        search = Search(crowd, features[t])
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


def _advance(crowd: Crowd, features: Features) -> None:
    """Find the objects on a keyframe, and drop those that are gone or only repeat another."""
    kept: list[Follower] = []
    for each in sorted(crowd.followers, key=lambda each: (not each.memories, not each.kind)):
        if each.missed < PATIENCE:
            each.advance(crowd.sam, features)
        else:
            each.missed += 1
        is_alive = FAMILY[each.kind] in ALIVE
        span = (MEMORY_SPAN if is_alive else PATIENCE) if each.memories else 1
        is_gone = each.missed >= span
        if not each.missed and any(_repeats(each, other) for other in kept):
            # Of two living things, one may only be hiding the other.
            is_gone, each.missed = not (each.memories and is_alive), 1
        if not is_gone:
            kept.append(each)
    crowd.followers = kept


def _repeats(follower: Follower, other: Follower) -> bool:
    """Whether it has the other's mask, or is of no known kind and has only a part of that."""
    is_part = not follower.kind and share(follower.mask, other.mask) > CONTAINED
    is_part &= FAMILY[other.kind] in MOBILE
    return is_part or overlap(follower.mask, other.mask) > AGREEMENT
