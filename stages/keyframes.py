"""Choose the few frames that the models look at: closer together where things move quickly."""

import numpy as np
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.products import MAIN, Layout, Product
from c2f.stages.contract.shots import own_spans
from c2f.stages.contract.types import Bools, Floats, Flow
from c2f.stages.imaging.warping import camera_field, field, length
from c2f.stages.tracking.spacing import LONGEST_GAP, frames_in, spaced

GRID = 80, 45
"""The columns and rows of points at which speed is measured."""
QUICKEST = 99
"""A frame's speed is this percentile of its points' speeds, so that a small subject counts."""
MOST_HASTE = 2
"""Keyframes come at most this many times as close as `gap` says."""

KEYFRAMES = Product("keys", {MAIN: Layout("", "bool", "True on the frames that the models see.")})


class KeyframesParams(Parameters):
    gap: float = Field(
        default=0.3,
        gt=0,
        le=2,
        description="Seconds between keyframes while all is calm, counted at 30 frames a second "
        "or more; shorter follows limbs more exactly and takes longer.",
    )
    travel: float = Field(
        default=30,
        gt=0,
        le=1000,
        description="Keyframes come closer once something would move more than this many working "
        "pixels between two, apart from the camera's motion.",
    )


@stage(KEYFRAMES)
def keyframes(
    flow: Flow, camera: Floats, shots: Bools, clip: Clip, params: KeyframesParams
) -> Bools:
    """Every shot gets at least one keyframe in each clip."""
    calm = 1 / np.clip(frames_in(params.gap, clip.rate), 1, LONGEST_GAP)
    speeds = np.array([_speed(*each) for each in zip(flow, camera, strict=True)])
    needs = np.clip(speeds / params.travel, calm, min(MOST_HASTE * calm, 1))
    chosen = np.zeros(len(flow), np.bool_)
    for _, own in own_spans(shots, clip):
        chosen[own.start + spaced(needs[own])] = True
    return chosen[clip.own]


def _speed(flow: Flow, camera: Floats) -> float:
    """How far the quickest things move on their own. Of the two directions, one may span a cut."""
    own = [field(flow[way], GRID) - camera_field(camera[way], GRID) for way in range(2)]
    return float(np.percentile(np.minimum(*map(length, own)), QUICKEST))
