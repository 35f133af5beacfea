"""Outline each picked object with SAM, on the frame where it was picked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import PICKED, Pick
from c2f.stages.contract.products import MAIN, Layout, Product
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow, Size
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.warping import NEXT, PREVIOUS, field, sampled
from c2f.stages.labelling.maps import stretched
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.segmenter import OFF, ON, Features, Segmenter
from c2f.stages.picks import given_mask
from c2f.stages.tracking.crops import WHOLE, Crop
from c2f.stages.tracking.prompts import clicked, in_box, on_grid

AROUND = 1.4
"""A small object is outlined in a square this many times as wide as it is long."""
LEAST, SMALL = 0.025, 0.2
"""That covers at least the first share of the frame, and is not worth it above the second."""
THREADS = 2
"""Somebody is waiting for a pick, and no other clip has work meanwhile."""

PICKS = Product(
    "picks",
    {
        **PICKED.arrays,
        "keyframes": Layout("", "bool", "True on the keyframes, and on the frames with a pick."),
    },
)


@stage(PICKS)
def picks(
    frames: Bytes,
    flow: Flow,
    embed: Features,
    keyframes: Bools,
    picks: Sequence[Pick],
    video: Pictures,
    sam: SamParams,
    clip: Clip,
) -> dict[str, NDArray[Any]]:
    """Later picks lie on top.

    The nearest keyframe's cached features show how large the thing is. So only one picture
    is encoded: a crop if it is small, and else the whole frame.
    """
    ids, size = np.zeros(frames.shape[:3], np.uint8), size_of(frames[0])
    own = [pick for pick in picks if pick.frame in clip.frames[clip.own]]
    last = max((clip.frames.index(pick.frame) for pick in own), default=-1)
    keys = np.flatnonzero(keyframes)
    for t, picture in zip(range(clip.own.start, last + 1), video(clip.size), strict=False):
        for pick in (each for each in own if each.frame == clip.frames[t]):
            keyframes[t] = True
            if pick.mask:
                ids[t][given_mask(pick, clip.size, size)] = pick.id
                continue
            model, pointing = Segmenter.load(sam), Pointing.of(pick, clip.size)
            key = int(keys[np.abs(keys - t).argmin()])
            shift = _shift(pointing, flow, range(t, key, 1 if key > t else -1), size)
            guess = pointing.moved(shift).extent(model, embed[key]).moved(-shift)
            whole = embed[t] if key == t else None
            ids[t][_outline(pointing, guess, model, whole, picture, size)] = pick.id
    return {MAIN: ids[clip.own], "keyframes": keyframes[clip.own]}


@dataclass(frozen=True)
class Pointing:
    """A pick's clicks and the two corners of its box, from 0 to 1 across the frame."""

    on: Floats
    off: Floats
    corners: Floats

    @classmethod
    def of(cls, pick: Pick, shown: Size) -> Self:
        corners = np.reshape(np.add(pick.box, (0, 0, 1, 1)) if pick.box else (), (-1, 2))
        on, off = (np.reshape(points, (-1, 2)) + 0.5 for points in (pick.on, pick.off))
        return cls(*(np.asarray(each / shown, np.float32) for each in (on, off, corners)))

    def moved(self, by: Floats) -> Self:
        on, off, corners = (np.clip(each + by, 1e-4, 1 - 1e-4) for each in vars(self).values())
        return replace(self, on=on, off=off, corners=corners)

    def mask(self, grid: int) -> Bools:
        """The points of a grid over the frame that lie under the clicks and the box."""
        mask = np.zeros((grid, grid), np.bool_)
        for box in [*np.tile(self.on, 2), *self.corners.reshape(-1, 4)]:
            mask[on_grid(box.tolist(), grid)] = True
        return mask

    def asked(self, sam: Segmenter, features: Features, crop: Crop) -> Floats:
        """SAM's log-odds for it, across a crop with these features."""
        labelled = [*((point, ON) for point in self.on), *((point, OFF) for point in self.off)]
        points = [(*crop.place(*point), label) for point, label in labelled]
        clicks = [point for point in points if all(0 < at < 1 for at in point[:2])]
        if not self.corners.size:
            return clicked(sam, features, clicks, is_crop=crop != WHOLE).logits
        box = on_grid([at for corner in self.corners for at in crop.place(*corner)], sam.grid)
        return in_box(sam, features, box, clicks).logits

    def extent(self, sam: Segmenter, features: Features) -> Crop:
        """The rectangle around it and what it points at, given a whole frame's features."""
        return WHOLE.around((self.asked(sam, features, WHOLE) > 0) | self.mask(sam.grid))


def _shift(pointing: Pointing, flow: Flow, steps: range, size: Size) -> Floats:
    """How far the flow moves what is pointed at through these frames, as shares of the frame."""
    start = np.vstack([pointing.on, *pointing.corners.reshape(-1, 2, 2).mean(axis=1)])
    places, way = start.copy(), NEXT if steps.step > 0 else PREVIOUS
    sides = np.array(size, np.float32)
    for t in steps:
        places += sampled(field(flow[t, way], size), (places * sides)[None])[0] / sides
    return np.asarray(np.median(places - start, axis=0), np.float32)


def _outline(
    pointing: Pointing,
    guess: Crop,
    sam: Segmenter,
    whole: Features | None,
    picture: Bytes,
    size: Size,
) -> Bools:
    """The pick's mask at `size`. If SAM sees nothing there, that is what was pointed at.

    guess: the thing's likely extent. whole: the frame's features, if they are known.
    """
    crop = guess.square(size_of(picture), AROUND, LEAST)
    if crop.share <= SMALL:
        features = sam.encode(crop.cut(picture, sam.side), THREADS)
    else:
        crop, features = WHOLE, sam.encode(picture, THREADS) if whole is None else whole
    mask = crop.onto(WHOLE, pointing.asked(sam, features, crop), size) > 0
    return mask if mask.any() else stretched(pointing.mask(sam.grid).view(np.uint8), size) > 0
