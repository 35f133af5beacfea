"""How to read the `shots` product, which is true on the first frame after each cut."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.types import Bools


def spans(shots: Bools) -> list[slice]:
    """The stretches of frames that no cut interrupts."""
    starts = [0, *(np.flatnonzero(shots[1:]) + 1).tolist(), len(shots)]
    return [slice(*bounds) for bounds in pairwise(starts)]


def own_spans(shots: Bools, clip: Clip) -> Iterator[tuple[slice, range]]:
    """Each stretch that holds some of the clip's own frames, and which frames those are.

    Both are positions in the stage's inputs. The stretch may run on into the margins.
    """
    for span in spans(shots):
        if own := range(max(span.start, clip.own.start), min(span.stop, clip.own.stop)):
            yield span, own
