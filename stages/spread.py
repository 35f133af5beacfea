"""Carry the keyframes' objects to the frames between them.

The flow says roughly where a pixel lies in a keyframe, and the pixels around there that look
like it say what it is.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import FOUND, IDS
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.products import MAIN, Layout, Product
from c2f.stages.contract.shots import own_spans
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow, Size
from c2f.stages.imaging.arrays import size_of, to_bytes
from c2f.stages.imaging.warping import NEXT, PREVIOUS, fetched, field, halved, resized
from c2f.stages.tracking.spacing import LONGEST_GAP

DOUBT = np.ones((15, 15), np.uint8)
"""A pixel is voted on unless the keyframes say the same throughout this square around it."""

SPREAD = Product(
    "spread",
    {
        MAIN: FOUND.arrays[MAIN],
        "chances": Layout("h w", "uint8", "How likely the pixel is on a subject, from 0 to 255."),
    },
)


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


@stage(SPREAD, margin=LONGEST_GAP)
def spread(
    drawn: Bytes,
    chances: Bytes,
    keyframes: Bools,
    frames: Bytes,
    flow: Flow,
    shots: Bools,
    clip: Clip,
    params: SpreadParams,
    wanted: Bools | None = None,
) -> dict[str, NDArray[Any]]:
    """A frame goes by the nearest keyframe on either side in its shot, and a keyframe by itself."""
    wanted = np.ones((len(drawn), IDS), np.bool_) if wanted is None else wanted
    ids, likely = drawn * (chances > 127), np.zeros_like(drawn)
    views = {t: np.dstack([frames[t], drawn[t], chances[t]]) for t in np.flatnonzero(keyframes)}
    for span, own in own_spans(shots, clip):
        keys = [int(key) for key in views if span.start <= key < span.stop]
        for t in own:
            if t in keys:
                likely[t] = chances[t] * wanted[t][drawn[t]]
                continue
            near = [key for key in keys if key < t][-1:] + [key for key in keys if key > t][:1]
            towards = np.stack([_towards(flow, t, key, size_of(ids[t])) for key in near])
            there, ages = np.stack([views[np.intp(key)] for key in near]), np.subtract(near, t)
            kept = wanted[near].any(axis=0)
            ids[t], likely[t] = _voted(frames[t], there, ids[near], towards, ages, kept, params)
    return {MAIN: ids[clip.own], "chances": likely[clip.own]}


def _voted(
    here: Bytes,
    there: Bytes,
    their_ids: Bytes,
    towards: Floats,
    ages: NDArray[np.intp],
    wanted: Bools,
    params: SpreadParams,
) -> tuple[Bytes, Bytes]:
    """A frame's ids and chances, from keyframes that lie `ages` frames away."""
    from c2f.stages.kernels.keyframe_votes import votes

    moved = np.stack([_moved(*each) for each in zip(their_ids, towards, strict=True)])
    is_open = cv2.dilate(moved.max(axis=0), DOUBT) != cv2.erode(moved.min(axis=0), DOUBT)
    weights = np.asarray(1 / np.abs(ages), np.float32)
    voted, chance = votes(
        here, there, towards, weights, wanted, is_open, params.radius, params.tolerance
    )
    ids = np.where(is_open, voted, moved[0])
    return ids, np.where(is_open, to_bytes(chance), (wanted[ids] & (ids > 0)) * np.uint8(255))


def _moved(ids: Bytes, towards: Floats) -> Bytes:
    how = cv2.INTER_NEAREST | cv2.WARP_RELATIVE_MAP
    return np.asarray(cv2.remap(ids, towards, None, how, borderMode=cv2.BORDER_REPLICATE), np.uint8)


def _towards(flow: Flow, t: int, key: int, size: Size) -> Floats:
    """The flow from frame t to the keyframe."""
    way, step = (NEXT, 1) if key > t else (PREVIOUS, -1)
    coarse = halved(size)
    total = np.zeros((*coarse[::-1], 2), np.float32)
    for u in range(t, key, step):
        total += fetched(field(flow[u, way], coarse, 0.5), total)
    return resized(2 * total, size)
