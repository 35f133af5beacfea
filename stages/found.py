"""Split the cut into objects, and give each an id that it keeps through its shot."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import CROWDED, FOUND, IDS
from c2f.stages.contract.products import CARRIED, STATE, Product
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow
from c2f.stages.imaging.arrays import size_of, touching
from c2f.stages.imaging.warping import PREVIOUS, carried, field, halved, resized
from c2f.stages.labelling.maps import stretched
from c2f.stages.labelling.splitting import Splitter
from c2f.stages.labelling.things import View

AHEAD = 6
"""A piece of the cut becomes an object only if it lasts for this many more frames."""
SPLIT = Product(FOUND.name, {**FOUND.arrays, "crowded": CROWDED, STATE: CARRIED})


@stage(SPLIT, margin=AHEAD, scan="forward")
def found(
    frames: Bytes, flow: Flow, shots: Bools, cut: Bytes, carry: Floats | None, clip: Clip
) -> dict[str, NDArray[Any]]:
    """Give every pixel of the cut an id. A speck gets that of the object nearest to it.

    Returns (own, h, w) ids. Every object is wanted, and of no known kind.
    """
    full = size_of(cut[0])
    size = halved(full)

    def small(t: int) -> Bools:
        return stretched(cut[t], size) > 0

    def towards(t: int) -> Floats:
        return field(flow[t, PREVIOUS], size, 0.5)

    def lasts(now: int, piece: Bools, others: Bools) -> bool:
        for t in range(now + 1, min(now + 1 + AHEAD, len(cut))):
            if shots[t]:
                break
            both = carried(piece * np.uint8(1) + others * np.uint8(2), towards(t))
            piece, others = (touching(small(t), both == side) for side in (1, 2))
            if not piece.any() or (piece & others).any():
                return False
        return True

    nothing = np.zeros(size[::-1], np.uint8)
    splitter = Splitter(nothing) if carry is None else Splitter.unpack(carry[0], size)
    ids, crowded = np.zeros(cut.shape, np.uint8), np.zeros(len(cut), bool)
    for t in clip.indices:
        if shots[t]:
            splitter.start_shot()
        splitter.advance(small(t), View(resized(frames[t], size), towards(t)), partial(lasts, t))
        crowded[t] = splitter.is_crowded
        if (inside := cut[t] > 0).any():
            owner = splitter.everywhere()
            ids[t] = inside * (
                np.uint8(owner) if isinstance(owner, int) else stretched(owner, full)
            )
    table = np.zeros((len(clip.indices), IDS), np.uint8)
    return {
        "data": ids[clip.own],
        "kinds": table,
        "wanted": table == 0,
        "crowded": crowded[clip.own],
        "state": splitter.pack(),
    }
