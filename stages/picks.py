"""Outline each picked object on the frame where it was picked."""

from collections.abc import Sequence

import numpy as np

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import PICKED, Pick
from c2f.stages.contract.strokes import from_run_lengths
from c2f.stages.contract.types import Bools, Bytes, Size
from c2f.stages.cuts.picking import boxed, clicked
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.warping import resized
from c2f.stages.labelling.maps import rescaled


@stage(PICKED)
def picks(frames: Bytes, picks: Sequence[Pick], clip: Clip, found: Bytes | None = None) -> Bytes:
    """Returns (own, h, w) ids, which are 0 on frames without a pick. Later picks lie on top."""
    ids = np.zeros(frames.shape[:3], np.uint8)
    for pick in picks:
        if pick.frame in clip.frames:
            t = clip.frames.index(pick.frame)
            objects = np.zeros_like(ids[t]) if found is None else found[t]
            ids[t][_outline(pick, frames[t], objects, clip.size)] = pick.id
    return ids[clip.own]


def given_mask(pick: Pick, displayed: Size, size: Size) -> Bools:
    """A pick's own mask at `size`. However thin it is, some of it stays."""
    shares = resized(from_run_lengths(pick.mask, displayed).astype(np.float32), size)
    return np.asarray(shares > shares.max() / 2)


def _outline(pick: Pick, picture: Bytes, found: Bytes, displayed: Size) -> Bools:
    size = size_of(picture)
    if pick.mask:
        return given_mask(pick, displayed, size)
    on, off = ([rescaled(p, displayed, size) for p in points] for points in (pick.on, pick.off))
    if not pick.box:
        return clicked(picture, on, off, found)
    left, top = rescaled(pick.box[:2], displayed, size)
    right, bottom = rescaled(pick.box[2:], displayed, size)
    return boxed(picture, np.s_[top : bottom + 1, left : right + 1], on, off, found)
