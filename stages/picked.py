"""Follow each picked object from its own frame to the end of its shot, or back to its start."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import PICKED, Pick
from c2f.stages.contract.products import CARRIED, STATE, Product
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.warping import NEXT, PREVIOUS, field
from c2f.stages.labelling.following import HEADER, Follower

FOLLOWED = Product(PICKED.name, {**PICKED.arrays, STATE: CARRIED})


@stage(FOLLOWED, margin=1, scan="either")
def picked(
    frames: Bytes,
    flow: Flow,
    shots: Bools,
    outlines: Bytes,
    picks: Sequence[Pick],
    carry: Floats | None,
    clip: Clip,
    found: Bytes | None = None,
    other_way: Bytes | None = None,
) -> dict[str, NDArray[Any]]:
    """Returns (own, h, w) ids, on top of those that the scan in the other direction gave.

    outlines: the picks' ids on their own frames. Where objects overlap, a pixel goes to the one
    that it lies deeper in.
    """
    size, back = size_of(frames[0]), PREVIOUS if clip.step > 0 else NEXT
    followers = [] if carry is None else [Follower.unpack(row, size) for row in carry[0] if row[0]]
    ids = np.zeros_like(outlines) if other_way is None else other_way
    for t in clip.indices[:: clip.step]:
        if followers and shots[max(t, t - clip.step)]:
            followers = []
        for follower in followers:
            objects = None if found is None else found[t]
            follower.advance(frames[t], field(flow[t, back], size), objects)
        deepest = np.zeros(size[::-1], np.float32)
        for follower in followers:
            ids[t][follower.depth > deepest] = follower.id
            deepest = np.maximum(deepest, follower.depth)
        for number in np.unique(outlines[t][outlines[t] > 0]).tolist():
            ids[t][outlines[t] == number] = number
            followers += filter(None, [Follower.start(number, frames[t], outlines[t] == number)])
    state = np.zeros((len(picks), HEADER + size[0] * size[1]), np.float32)
    for row, follower in zip(state, followers, strict=False):
        row[:] = follower.pack()
    return {"data": ids[clip.own], "state": state}
