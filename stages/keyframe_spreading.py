"""Carry the keyframes' masks to the frames between them.

The flow says roughly where a pixel lies in a keyframe, and the pixels around there that look
like it say what it is. Where none does, the motion's mask stands.
"""

from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.shots import spans
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow, Size
from c2f.stages.imaging.arrays import overlap, size_of, to_bytes
from c2f.stages.imaging.warping import NEXT, PREVIOUS, fetched, field, halved, resized

REACH = 15
"""Frames over which a keyframe is carried at most."""
FADING = 4
"""Frames after which its votes count for 1/e."""
DOUBT = np.ones((15, 15), np.uint8)
"""Pixels are voted on if the masks are not unanimous within this square."""


class SpreadParams(Parameters):
    radius: float = Field(
        default=7, ge=0, le=100, description="How many pixels the flow may be off by."
    )
    tolerance: float = Field(
        default=25,
        ge=1,
        le=1000,
        description="Colours this many levels apart, summed over RGB, count as alike.",
    )
    motion: float = Field(
        default=0.04,
        gt=0,
        le=100,
        description="Weight of the motion's mask, if it agreed with the keyframes. "
        "A perfect match in a keyframe weighs 1.",
    )


@stage("probability", margin=15)
def spread(
    keyframes: Bytes,
    quality: Floats,
    grabcut: Bytes,
    frames: Bytes,
    flow: Flow,
    shots: Bools,
    clip: Clip,
    params: SpreadParams,
) -> Bytes:
    """Return (own, h, w) probabilities."""
    found = grabcut.copy()
    for keys, t in keys_around(quality > 0, shots, clip.indices):
        keys += [t] if quality[t] else []
        if keys and grabcut[t].any():
            beliefs = {key: keyframes[key] for key in keys}
            weights = [quality[key] * np.exp(-abs(key - t) / FADING) for key in keys]
            agreement = np.mean([overlap(keyframes[key] > 127, grabcut[key] > 0) for key in keys])
            own = params.motion * float(agreement) ** 2 + 1e-4
            found[t] = to_bytes(carried(beliefs, weights, own, t, grabcut, frames, flow, params))
    return found[clip.own]


def keys_around(
    is_key: Bools, shots: Bools, frames: Sequence[int]
) -> Iterator[tuple[list[int], int]]:
    """Each frame after the nearest keyframes before and after it, within REACH and its shot."""
    for span in spans(shots):
        keys = (np.flatnonzero(is_key[span]) + span.start).tolist()
        for t in frames:
            if span.start <= t < span.stop:
                before = [key for key in keys if t - REACH <= key < t]
                after = [key for key in keys if t < key <= t + REACH]
                yield before[-1:] + after[:1], t


def carried(
    beliefs: Mapping[int, Bytes],
    weights: Sequence[float],
    own: float,
    t: int,
    masks: Bytes,
    frames: Bytes,
    flow: Flow,
    params: SpreadParams,
) -> Floats:
    """Frame t's probabilities from some keyframes' beliefs and, weighing `own`, its mask."""
    from c2f.stages.kernels.keyframe_votes import votes

    ways = {key: _towards(flow, t, key, size_of(masks[t])) for key in beliefs}
    opinions = np.stack([masks[t], *(fetched(beliefs[key], ways[key]) for key in beliefs)])
    highest, lowest = cv2.dilate(opinions.max(0), DOUBT), cv2.erode(opinions.min(0), DOUBT)
    is_open = (highest > 64) & (lowest < 192)
    views = {u: np.asarray(cv2.merge([frames[u], masks[u]]), np.uint8) for u in {t, *beliefs}}
    sums = np.zeros((*is_open.shape, 2), np.float32)
    for (key, belief), weight in zip(beliefs.items(), weights, strict=True):
        sums += np.float32(weight) * votes(
            views[t], views[key], belief, ways[key], is_open, params.radius, params.tolerance
        )
    agreed, total = cv2.split(cv2.GaussianBlur(sums, (3, 3), 0.6))
    return np.asarray((agreed + (masks[t] > 0) * np.float32(own)) / (total + own), np.float32)


def _towards(flow: Flow, t: int, key: int, size: Size) -> Floats:
    """The flow from frame t to the keyframe."""
    way, step = (NEXT, 1) if key > t else (PREVIOUS, -1)
    coarse = halved(size)
    total = np.zeros((*coarse[::-1], 2), np.float32)
    for u in range(t, key, step):
        total += fetched(field(flow[u, way], coarse, 0.5), total)
    return resized(2 * total, size)
