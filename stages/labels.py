"""Give each pixel of the finished masks the id of its object."""

from collections.abc import Sequence

import numpy as np

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.strokes import KEEP, Correction
from c2f.stages.contract.types import Bools, Bytes
from c2f.stages.labelling.belonging import Things, dabs
from c2f.stages.labelling.editing import Edits, added_to, identified, strongest


@stage("labels")
def labels(
    masks: Bytes,
    objects: Bytes,
    kept: Bools,
    corrections: Sequence[Correction],
    clip: Clip,
    edits_after: Edits | None = None,
    edits_before: Edits | None = None,
) -> Bytes:
    """Returns (own, H, W) ids, which are 0 exactly where the masks are.

    What a correction adds to an object gets that object's id, and any other pixel that of the
    nearest kept object. On a frame that has none, it gets the id 254.
    """
    edits = strongest(edits_after, edits_before)
    for t, frame in enumerate(clip.frames):
        things = Things(objects[t], kept[t], clip.size)
        ids = things.kept_ids
        if edits is not None and (added := added_to(edits[t])).any():
            ids = np.where(added, added, ids)
        masks[t] = identified(masks[t], ids)
        for dab in dabs(corrections, frame, things, clip.size):
            if dab.named and dab.sign == KEEP:
                masks[t][dab.covered & (masks[t] > 0)] = dab.named
    return masks[clip.own]
