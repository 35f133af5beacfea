"""Split the cut into objects, and give each an id that it keeps through its shot."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import CROWDED, FOUND, IDS
from c2f.stages.contract.products import CARRIED, STATE, Product
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow, Size
from c2f.stages.imaging.arrays import size_of, touching
from c2f.stages.imaging.warping import NEXT, PREVIOUS, carried, field, halved, resized
from c2f.stages.labelling.maps import stretched
from c2f.stages.labelling.splitting import Splitter
from c2f.stages.labelling.things import Thing, View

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
    half = _HalfSize(frames, flow, shots, cut, halved(size_of(cut[0])))
    nothing = np.zeros(half.size[::-1], np.uint8)
    splitter = Splitter(nothing) if carry is None else Splitter.unpack(carry[0], half.size)
    ids, crowded = np.zeros(cut.shape, np.uint8), np.zeros(len(cut), bool)
    for t in clip.indices:
        if shots[t]:
            splitter.start_shot()
        splitter.advance(half.mask(t), half.view(t, PREVIOUS), partial(half.lasts, t))
        crowded[t] = splitter.is_crowded
        if cut[t].any():
            ids[t] = splitter.label(cut[t])
        for pair in splitter.partings:
            half.split_earlier(ids, range(t, clip.own.start, -1), pair, splitter.ids)
    table = np.zeros((len(clip.indices), IDS), np.uint8)
    return {
        "data": ids[clip.own],
        "kinds": table,
        "wanted": table == 0,
        "crowded": crowded[clip.own],
        "state": splitter.pack(),
    }


@dataclass(frozen=True)
class _HalfSize:
    """The stage's inputs, read at half the working size."""

    frames: Bytes
    flow: Flow
    shots: Bools
    cut: Bytes
    size: Size

    def mask(self, t: int) -> Bools:
        return stretched(self.cut[t], self.size) > 0

    def view(self, t: int, way: int) -> View:
        return View(resized(self.frames[t], self.size), field(self.flow[t, way], self.size, 0.5))

    def lasts(self, now: int, piece: Bools, others: Bools) -> bool:
        """Whether a piece stays in the cut for AHEAD frames, and apart from the other pixels."""
        for t in range(now + 1, min(now + 1 + AHEAD, len(self.cut))):
            if self.shots[t]:
                break
            towards = field(self.flow[t, PREVIOUS], self.size, 0.5)
            both = carried(piece * np.uint8(1) + others * np.uint8(2), towards)
            piece, others = (touching(self.mask(t), both == side) for side in (1, 2))
            if not piece.any() or (piece & others).any():
                return False
        return True

    def split_earlier(self, ids: Bytes, back: range, pair: tuple[int, int], now: Bytes) -> None:
        """Two objects that had the first one's id have parted. Tell them apart on earlier frames.

        back: the frames whose previous frame may be changed, starting with that of the parting.
        """
        view = self.view(back.start, NEXT)
        things = [Thing.first_seen(n, now == n, view) for n in pair if n in now]
        splitter = Splitter(now * np.isin(now, pair), things)
        for t in back:
            if self.shots[t] or not (joint := ids[t - 1] == pair[0]).any():
                break
            small = stretched(joint.view(np.uint8), self.size) > 0
            splitter.advance(small, self.view(t - 1, NEXT), lambda *_: False)
            if not splitter.ids.any():
                break
            ids[t - 1][joint] = splitter.label(joint.view(np.uint8))[joint]
