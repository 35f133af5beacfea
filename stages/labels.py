"""Give each pixel of the finished masks the id of its object."""

import cv2
import numpy as np

from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import LAST_ID
from c2f.stages.contract.types import Bools, Box, Bytes
from c2f.stages.imaging.arrays import around, size_of
from c2f.stages.labelling.maps import filled, stretched, translated


@stage("labels")
def labels(masks: Bytes, objects: Bytes, kept: Bools) -> Bytes:
    """Returns (own, H, W) ids, which are 0 exactly where the masks are.

    A pixel gets the id of the nearest kept object. What a correction adds to a frame that has
    none gets the id 254.
    """
    for mask, ids, is_kept in zip(masks, objects, kept, strict=True):
        if box := around(mask):
            present = np.flatnonzero(is_kept)
            owners: Bytes | np.uint8 = np.uint8(present[0] if present.size else LAST_ID)
            if present.size > 1:
                owners = _enlarged(translated(ids, is_kept * np.arange(len(is_kept))), mask, box)
            mask[box] = (mask[box] > 0) * owners
    return masks


def _enlarged(ids: Bytes, mask: Bytes, box: Box) -> Bytes:
    """The nearest object's id in a box of the mask, without steps where two objects touch."""
    nearest = filled(ids)
    owners = stretched(nearest, size_of(mask))
    square = np.ones((3, 3), np.uint8)
    seams = (cv2.morphologyEx(nearest, cv2.MORPH_GRADIENT, square) > 0) & (ids > 0)
    scale = mask.shape[1] / ids.shape[1]
    if scale > 1.5 and (seam := around(seams, 2)):
        rows, columns = (slice(int(side.start * scale), int(side.stop * scale)) for side in seam)
        owners[rows, columns] = cv2.medianBlur(owners[rows, columns], 2 * int(scale) + 1)
    return owners[box]
