"""Draw the keyframes' objects at the working size, after a closer look at the small ones."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.products import MAIN, Layout, Product
from c2f.stages.contract.types import Bools, Bytes, Size
from c2f.stages.imaging.arrays import logistic, overlap, size_of, to_bytes
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.segmenter import Segmenter
from c2f.stages.tracking.crops import Crop, fewest
from c2f.stages.tracking.outlines import Outlines, Stored, slots_of
from c2f.stages.tracking.prompts import refined

SAME_OBJECT = 0.5
"""A closer look counts only if its intersection over union with the tracker's mask exceeds this."""
TRACKERS_SHARE = 0.25
"""The tracker's log-odds keep this weight, because only it knows the other frames."""

DRAWN = Product(
    "drawn",
    {
        MAIN: Layout("h w", "uint8", "On a keyframe, the id of the likeliest object at the pixel."),
        "chances": Layout("h w", "uint8", "How likely the pixel is on that object, from 0 to 255."),
    },
)


class ZoomParams(Parameters):
    crops: int = Field(
        default=1,
        ge=0,
        le=16,
        description="The most crops of one keyframe; each takes the model as long as a keyframe.",
    )
    largest: float = Field(
        default=0.06,
        ge=0,
        le=1,
        description="A crop may cover at most this share of the frame; "
        "higher also looks closer at larger objects.",
    )


@stage(DRAWN)
def zoom(
    outlines: Stored,
    ids: Bytes,
    frames: Bytes,
    video: Pictures,
    sam: SamParams,
    clip: Clip,
    params: ZoomParams,
    wanted: Bools | None = None,
    given: Bytes | None = None,
) -> dict[str, NDArray[Any]]:
    """Only `wanted` objects get a closer look, and they lie on top of the others.

    given: objects' ids on the frames where their masks are known already.
    """
    size, shape = size_of(frames[0]), frames[clip.own].shape[:3]
    found, chances = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    pictures = enumerate(video(clip.size))
    for row, t in enumerate(clip.indices):
        known = np.zeros(shape[1:], np.uint8) if given is None else given[t]
        rough = {id_: each for _, id_, each in slots_of(outlines[t], ids[t]) if id_ not in known}
        drawn = {id_: np.asarray(cv2.resize(each, size), np.float32) for id_, each in rough.items()}
        main = [id_ for id_ in rough if wanted is None or wanted[t, id_]]
        seen = [id_ for id_ in main if (rough[id_] > 0).any()]
        crops = (Crop.around(rough[id_] > 0, clip.size, id_) for id_ in seen)
        if small := fewest(crops, params.largest, params.crops):
            picture = next(picture for at, picture in pictures if at == row)
            for crop in small:
                drawn |= _closer(rough, crop, picture, size, Segmenter.load(sam))
        for layer in [id_ for id_ in drawn if id_ not in main], main:
            _lay({id_: drawn[id_] for id_ in layer}, found[row], chances[row])
        found[row][known > 0], chances[row][known > 0] = known[known > 0], 255
    return {MAIN: found, "chances": chances}


def _closer(rough: Outlines, crop: Crop, picture: Bytes, size: Size, sam: Segmenter) -> Outlines:
    """Finer log-odds of a crop's objects, at `size`."""
    features, finer = sam.encode(picture[crop.box]), {}
    for id_ in crop.ids:
        hint = crop.inward(rough[id_], sam.grid)
        logits = refined(sam, features, hint).logits
        if overlap(logits > 0, hint > 0) > SAME_OBJECT:
            finer[id_] = crop.outward(logits + np.float32(TRACKERS_SHARE) * (hint - logits), size)
    return finer


def _lay(layer: Outlines, ids: Bytes, chances: Bytes) -> None:
    """Draw objects over those that a frame has already. Among them, the likeliest gets a pixel."""
    if layer:
        logits = np.stack(list(layer.values()))
        chance = to_bytes(logistic(logits.max(axis=0)))
        is_on_top = (chance > 127) | (chance > chances)
        ids[is_on_top] = np.array(list(layer), np.uint8)[logits[:, is_on_top].argmax(axis=0)]
        chances[is_on_top] = chance[is_on_top]
