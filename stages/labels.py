"""Give each pixel of the finished masks the id of its object."""

import numpy as np

from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import IDS, LAST_ID
from c2f.stages.contract.types import Bools, Bytes
from c2f.stages.labelling.maps import divided, translated, undivided


@stage("labels")
def labels(masks: Bytes, objects: Bytes, kept: Bools) -> Bytes:
    """Returns (own, H, W) ids, which are 0 exactly where the masks are.

    A pixel gets the id of the nearest kept object. What a correction adds to a frame that has
    none gets the id 254.
    """
    for mask, ids, is_kept in zip(masks, objects, kept, strict=True):
        present = np.flatnonzero(is_kept).tolist() or [LAST_ID]
        if len(present) > 1:
            mask[:] = divided(mask, translated(ids, is_kept * np.arange(IDS)))
        else:
            mask[:] = undivided(mask, present[0])
    return masks
