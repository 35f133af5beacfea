"""Outline each picked object with SAM, on the frame where it was picked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import PICKED, Pick
from c2f.stages.contract.products import MAIN, Layout, Product
from c2f.stages.contract.types import Bools, Bytes, Floats, Size
from c2f.stages.imaging.arrays import size_of
from c2f.stages.labelling.maps import stretched
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.segmenter import FEATURES, OFF, ON, Features, Segmenter
from c2f.stages.picks import given_mask
from c2f.stages.tracking.crops import WHOLE, Crop
from c2f.stages.tracking.prompts import clicked, in_box, on_grid

AROUND = 1.4
"""An object gets a second look, in a square this many times as wide as it is long."""
LEAST, SMALL = 0.025, 0.2
"""That covers at least the first share of the frame, and is not worth it above the second."""
THREADS = 2
"""Somebody is waiting for a pick, and no other clip has work meanwhile."""

PICKS = Product(
    "picks",
    {
        **PICKED.arrays,
        "features": FEATURES,
        "keyframes": Layout("", "bool", "True on the keyframes, and on the frames with a pick."),
    },
)


@stage(PICKS)
def picks(
    frames: Bytes,
    embed: Features,
    keyframes: Bools,
    picks: Sequence[Pick],
    video: Pictures,
    sam: SamParams,
    clip: Clip,
) -> dict[str, NDArray[Any]]:
    """Later picks lie on top. There are features for each frame with a pick that `embed` lacks."""
    ids, features = np.zeros(frames.shape[:3], np.uint8), np.zeros_like(embed)
    own = [pick for pick in picks if pick.frame in clip.frames[clip.own]]
    last = max((clip.frames.index(pick.frame) for pick in own), default=-1)
    for t, picture in zip(range(clip.own.start, last + 1), video(clip.size), strict=False):
        for pick in (each for each in own if each.frame == clip.frames[t]):
            model = Segmenter.load(sam)
            if not keyframes[t]:
                features[t], keyframes[t] = model.encode(picture, THREADS), True
            mask = _outline(pick, model, embed[t] + features[t], picture, size_of(ids[t]))
            ids[t][mask] = pick.id
    return {MAIN: ids[clip.own], "features": features[clip.own], "keyframes": keyframes[clip.own]}


def _outline(pick: Pick, sam: Segmenter, features: Features, picture: Bytes, size: Size) -> Bools:
    """The pick's mask at `size`. If SAM sees nothing there, that is what was pointed at."""
    shown = size_of(picture)
    if pick.mask:
        return given_mask(pick, shown, size)
    crop, pointed = WHOLE, _pointed_at(pick, shown, sam.grid)
    logits = _asked(pick, sam, features, crop, shown)
    if (closer := WHOLE.around((logits > 0) | pointed).square(shown, AROUND, LEAST)).share <= SMALL:
        crop, features = closer, sam.encode(closer.cut(picture, sam.side), THREADS)
        logits = _asked(pick, sam, features, crop, shown)
    mask = crop.onto(WHOLE, logits, size) > 0
    return mask if mask.any() else stretched(pointed.view(np.uint8), size) > 0


def _asked(pick: Pick, sam: Segmenter, features: Features, crop: Crop, shown: Size) -> Floats:
    """SAM's log-odds for the pick, across a crop with these features."""

    def place(x: float, y: float) -> tuple[float, float]:
        return crop.place(x / shown[0], y / shown[1])

    labelled = [*((point, ON) for point in pick.on), *((point, OFF) for point in pick.off)]
    points = [(*place(x + 0.5, y + 0.5), label) for (x, y), label in labelled]
    clicks = [point for point in points if all(0 < at < 1 for at in point[:2])]
    if not pick.box:
        return clicked(sam, features, clicks).logits
    left, top, right, bottom = pick.box
    box = on_grid([*place(left, top), *place(right + 1, bottom + 1)], sam.grid)
    return in_box(sam, features, box, clicks).logits


def _pointed_at(pick: Pick, shown: Size, grid: int) -> Bools:
    """The points of the grid under the pick's clicks and box."""
    mask = np.zeros((grid, grid), np.bool_)
    for box in [*((x, y, x, y) for x, y in pick.on), *filter(None, [pick.box])]:
        mask[on_grid(np.divide(box, shown * 2).tolist(), grid)] = True
    return mask
