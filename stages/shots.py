"""Find the cuts between shots."""

from itertools import pairwise

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bools, Bytes, Flow
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.warping import PREVIOUS, fetched, field, grey_at, halved

NEIGHBOURS = 3
"""A frame is compared with this many frames on either side."""


class ShotsParams(Parameters):
    mismatch: float = Field(
        default=0.3,
        gt=0,
        le=10,
        description="A frame starts a new shot if the share of its detail that cannot be predicted "
        "from the frame before exceeds its neighbours' by this much; lower finds more cuts.",
    )


@stage("shots", margin=4)
def shots(frames: Bytes, flow: Flow, clip: Clip, params: ShotsParams) -> Bools:
    """Mark each frame that starts a new shot: the flow predicts it far worse than those nearby."""
    mismatches = _mismatches(frames, flow)
    cuts = []
    for t in clip.indices:
        around = [*mismatches[max(t - NEIGHBOURS, 1) : t], *mismatches[t + 1 :][:NEIGHBOURS]]
        cuts.append(mismatches[t] > np.median(around or [0]) + params.mismatch)
    return np.array(cuts, bool)


def _mismatches(frames: Bytes, flow: Flow) -> list[float]:
    """For each frame, 0 if the flow explains its detail from the one before, about 1 if not."""
    size = halved(size_of(frames[0]))
    grey = [grey_at(frame, size) for frame in frames]
    detail = [np.subtract(each, cv2.blur(each, (9, 9)), dtype=np.float32) for each in grey]
    found = [0.0]
    for (before, now), stored in zip(pairwise(detail), flow[1:, PREVIOUS], strict=True):
        expected = fetched(before, field(stored, size, 0.5))
        noise = now.size  # Grain on a blank wall is no detail.
        total = cv2.norm(now, cv2.NORM_L1) + cv2.norm(expected, cv2.NORM_L1) + noise
        found.append(2**0.5 * cv2.norm(now, expected, cv2.NORM_L1) / total)
    return found
