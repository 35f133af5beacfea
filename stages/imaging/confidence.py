"""How far to trust each frame's mask, judged without the truth."""

import cv2
import numpy as np

from c2f.stages.contract.types import Bools, Bytes, Floats, Flow
from c2f.stages.imaging.arrays import overlap, size_of
from c2f.stages.imaging.warping import NEXT, PREVIOUS, fetched, field, halved, resized

AROUND = np.ones((9, 9), np.uint8)


def confidence(masks: Bools, chances: Bytes, flow: Flow, own: list[int]) -> Floats:
    """From 0 to 1 for the `own` frames of a shot. `chances` is the evidence that the cut had.

    A mask is trusted if the cut changed little, the evidence drops sharply at its outline, and
    the neighbouring frames' masks move onto it.
    """
    size = halved(size_of(masks[0]))
    small = [resized(mask * np.uint8(255), size) for mask in masks]
    trust = []
    for t in own:
        neighbours = [
            overlap(small[t] > 127, fetched(small[other], field(flow[t, way], size, 0.5)) > 127)
            for way, other in ((NEXT, t + 1), (PREVIOUS, t - 1))
            if 0 <= other < len(masks)
        ]
        firmness = np.mean(neighbours or [1]) * _sharpness(masks[t].view(np.uint8), chances[t])
        trust.append(overlap(masks[t], chances[t] > 127) * firmness**0.25)
    return np.array(trust, np.float32)


def _sharpness(mask: Bytes, chances: Bytes) -> float:
    rims = cv2.subtract(mask, cv2.erode(mask, AROUND)), cv2.subtract(cv2.dilate(mask, AROUND), mask)
    if not cv2.hasNonZero(rims[0]):
        return 1
    inside, outside = (cv2.mean(chances, rim)[0] for rim in rims)
    return max(inside - outside, 0) / 255
