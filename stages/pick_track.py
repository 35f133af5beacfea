"""Follow the picked objects forward through their shots."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.needs import stage
from c2f.stages.contract.products import CARRIED, STATE, Product
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.segmenter import SURE, Features, Segmenter
from c2f.stages.tracking.crowd import FOLLOWED, Crowd
from c2f.stages.tracking.follower import Follower
from c2f.stages.tracking.outlines import no_outlines
from c2f.stages.tracking.sight import CloseUpParams, sights


@stage(Product("followed", {**FOLLOWED, STATE: CARRIED}), scan="forward")
def pick_track(
    given: Bytes,
    features: Features,
    keyframes: Bools,
    frames: Bytes,
    flow: Flow,
    shots: Bools,
    video: Pictures,
    sam: SamParams,
    carry: Floats | None,
    clip: Clip,
    params: CloseUpParams,
) -> dict[str, NDArray[Any]]:
    """A picked object is sought on every keyframe, for however long it has been gone.

    given: the picked objects' ids on the frames where they were picked.
    """
    crowd = Crowd.unpack(Segmenter.load(sam), carry)
    found = no_outlines(FOLLOWED, len(clip.indices), crowd.sam.grid)
    sight_of = sights(crowd.sam, video, keyframes, clip, params)
    for row, t in crowd.walk(frames, flow, shots, clip):
        if not keyframes[t]:
            continue
        sight = sight_of(t, features[t])
        new = np.unique(given[t][given[t] > 0]).tolist()
        crowd.followers = [each for each in crowd.followers if each.id not in new]
        crowd.advance(sight, crowd.followers)
        for id_ in new:
            logits = np.where(given[t] == id_, SURE, -SURE).astype(np.float32)
            crowd.start(Follower(id_, logits), sight)
        crowd.store(found, row, seeded=new)
    return {**found, STATE: crowd.pack()}
