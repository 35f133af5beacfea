"""Decide which frames the segmentation model sees."""

import numpy as np

from c2f.stages.contract.types import Bytes, Flow
from c2f.stages.imaging.arrays import overlap, size_of
from c2f.stages.imaging.warping import NEXT, PREVIOUS, fetched, field

RESTLESSNESS = 6
"""A mask that the flow cannot predict at all would need this many more keyframes."""
MOST_HASTE = 3


def place(masks: Bytes, flow: Flow, shot: range, own: range, gap: float) -> list[int]:
    """Keyframes among `own`, a part of the `shot`: `gap` apart where the masks follow the flow,
    closer where they do not, and none where they are empty."""
    needs = np.zeros(len(own))
    for row, t in enumerate(own):
        way, other = (PREVIOUS, t - 1) if t - 1 in shot else (NEXT, min(t + 1, shot[-1]))
        if masks[t].any():
            expected = fetched(masks[other], field(flow[t, way], size_of(masks[t])))
            surprise = 1 - overlap(masks[t] > 127, expected > 127)
            needs[row] = min(1 + RESTLESSNESS * surprise, MOST_HASTE, gap) / gap
    if not needs.any():
        return []
    total = needs.cumsum()
    count = max(round(total[-1]), 1)
    rows = np.searchsorted(total, (np.arange(count) + 0.5) * total[-1] / count)
    return [own[row] for row in np.unique(rows)]
