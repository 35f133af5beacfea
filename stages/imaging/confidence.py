"""How far to trust each frame's mask, judged without the truth."""

import cv2
import numpy as np

from c2f.stages.contract.types import Bools, Bytes, Floats, Flow
from c2f.stages.imaging.arrays import overlap, size_of
from c2f.stages.imaging.warping import NEXT, PREVIOUS, fetched, field, halved, resized

RIM = np.ones((9, 9), np.uint8)
"""The evidence is compared within four pixels on either side of the outline."""


def confidence(masks: Bools, chances: Bytes, flow: Flow, own: range) -> Floats:
    """A confidence from 0 to 1 for each of the `own` frames among one shot's masks.

    `chances` holds the probabilities that the masks were cut from. A mask is trusted if it is
    close to those, they drop sharply at its outline, and the flow moves the neighbouring frames'
    masks onto it.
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
    """How much higher the probabilities are just inside the outline than just outside, up to 1."""
    rims = cv2.subtract(mask, cv2.erode(mask, RIM)), cv2.subtract(cv2.dilate(mask, RIM), mask)
    if not cv2.hasNonZero(rims[0]):
        return 1
    inside, outside = (cv2.mean(chances, rim)[0] for rim in rims)
    return max(inside - outside, 0) / 255
