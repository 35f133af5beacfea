"""Hold on to a subject that stops moving, for as long as it stays there and looks the same.

Run forward it bridges a pause; run backward it also finds a subject that rests at the start.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow
from c2f.stages.imaging.arrays import from_bytes, size_of, to_bytes
from c2f.stages.imaging.warping import (
    NEXT,
    PREVIOUS,
    camera_field,
    fetched,
    field,
    grey_at,
    halved,
    length,
    resized,
)

SAME = 12
"""A pixel that changes by this many grey levels from one frame to the next is let go."""
FADE = 0.93
"""A belief that neither motion nor rest supports is multiplied by this in each frame."""
SURE = 0.75
"""The highest probability of a held pixel. It is below 1 so that the cut can mend the outline."""
SQUARE = np.ones((3, 3), np.uint8)


class PausesParams(Parameters):
    still: float = Field(
        default=0.5,
        ge=0,
        le=10,
        description="A subject that moves less than this many pixels a frame against the camera "
        "is at rest, and stays in the mask; 0 keeps no resting subject.",
    )
    share: float = Field(
        default=0.1,
        ge=0,
        le=1,
        description="A resting part is kept only if it has this share of all subjects' area; "
        "lower keeps smaller parts.",
    )
    history: int = Field(
        default=8,
        ge=1,
        le=1000,
        description="A resting part is kept only if it was a subject for this many frames before.",
    )


@stage("pauses", margin=1, scan="either")
def pauses(
    frames: Bytes,
    flow: Flow,
    camera: Floats,
    shots: Bools,
    consensus: Bytes,
    carry: Floats | None,
    clip: Clip,
    params: PausesParams,
) -> dict[str, NDArray[Any]]:
    """Find the parts of the subject that motion has lost because they came to rest.

    Returns (own, h/2, w/2) probabilities. The state holds, for each of those pixels, the
    probability that it is a subject and the number of frames for which it has been one.
    """
    step = clip.step
    size, back = halved(size_of(frames[0])), PREVIOUS if step > 0 else NEXT
    grey = [grey_at(frame, size) for frame in frames]
    held = np.zeros((len(frames), size[1], size[0]), np.uint8)
    state = np.zeros((2, size[1], size[0]), np.float32) if carry is None else carry[0]
    for t in clip.indices[::step]:
        before, belief = t - step, from_bytes(resized(consensus[t], size))
        if not 0 <= before < len(frames) or shots[max(t, before)]:
            state = np.stack([belief, np.zeros_like(belief)])
            continue
        towards = field(flow[t, back], size, 0.5)
        earlier, lasted = (fetched(plane, towards) for plane in state)
        earlier *= cv2.blur(cv2.absdiff(fetched(grey[before], towards), grey[t]), (3, 3)) < SAME
        speed = length(towards - camera_field(camera[t, back], size, 0.5)) * 2
        is_now = cv2.morphologyEx((belief > 0.5).view(np.uint8), cv2.MORPH_CLOSE, SQUARE) > 0
        # Thin remnants are a moving outline's trail, which must not pile up.
        lost = cv2.morphologyEx(((earlier > 0.5) & ~is_now).view(np.uint8), cv2.MORPH_OPEN, SQUARE)
        least = params.share * np.count_nonzero((earlier > 0.5) | is_now)
        resting = _resting(lost > 0, least, speed, lasted, params)
        # Raise the contrast a little, or interpolating frame after frame would blur it away.
        kept = np.clip(1.1 * earlier - 0.05, 0, 1) * resting
        held[t] = to_bytes(SURE * kept)
        belief_now = np.maximum(np.maximum(belief, kept), FADE * earlier * ((lost > 0) | is_now))
        state = np.stack([belief_now, (lasted + (belief > 0.5)) * (belief_now > 0.1)])
    return {"data": held[clip.own], "state": state}


def _resting(
    lost: Bools, least: float, speed: Floats, lasted: Floats, params: PausesParams
) -> Bools:
    """The pieces of `lost` that are over `least` pixels, still, and were long a subject."""
    resting = np.zeros_like(lost)
    if np.count_nonzero(lost) > least:
        _, parts, stats, _ = cv2.connectedComponentsWithStats(lost.view(np.uint8))
        for number in 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] > least):
            part = parts == number
            if np.median(speed[part]) < params.still and np.median(lasted[part]) >= params.history:
                resting |= cv2.dilate(part.view(np.uint8), SQUARE, iterations=3) > 0
    return resting
