"""Count the picked objects in each shot, for a tracker that has room for only so many."""

from collections.abc import Sequence

import numpy as np

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import IDS, Pick
from c2f.stages.contract.products import MAIN, Layout, Product
from c2f.stages.contract.types import Bools

PICK_COUNT = Product(
    "pick_count",
    {MAIN: Layout("256", "bool", "For each id, whether it has been picked in the shot so far.")},
)


@stage(PICK_COUNT, scan="forward")
def pick_count(shots: Bools, picks: Sequence[Pick], carry: Bools | None, clip: Clip) -> Bools:
    """A run is refused if this finds more objects in a shot than the tracker can follow."""
    found = np.zeros((len(clip.frames), IDS), np.bool_)
    so_far = np.zeros(IDS, np.bool_) if carry is None else carry[-1]
    for t in clip.indices:
        so_far = so_far & ~shots[t]
        so_far[[each.id for each in picks if each.frame == clip.frames[t]]] = True
        found[t] = so_far
    return found[clip.own]
