"""Apply maps of edits, which are above 0 where pixels are to be kept and below 0 to drop them.

An edit's whole part is its strength. Its fraction, if any, is its object's id over 256.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.objects import IDS, LAST_ID
from c2f.stages.contract.types import Bools, Bytes
from c2f.stages.labelling.maps import divided, translated, undivided

type Edits = NDArray[Any]


def strongest(first: Edits | None, second: Edits | None) -> Edits | None:
    """For each pixel the stronger of two edits."""
    if first is None or second is None:
        return second if first is None else first
    both, at = first.astype(np.result_type(first, second)), second != 0  # Edits are few.
    both[at] = np.where(np.abs(second[at]) > np.abs(first[at]), second[at], first[at])
    return both


def edited(cut: Bytes, edits: Edits | None) -> Bytes:
    return cut if edits is None else np.where(edits != 0, (edits > 0) * np.uint8(255), cut)


def added_to(edits: Edits) -> Bytes:
    """The id of the object that an edit adds each pixel to, or 0."""
    ids, at = np.zeros(edits.shape, np.uint8), edits > 0
    ids[at] = edits[at] % 1 * IDS
    return ids


def only_kept(objects: Bytes, kept: Bools) -> Bytes:
    """One frame's ids, with 0 on the objects that are not kept."""
    return translated(objects, kept * np.arange(IDS))


def identified(mask: Bytes, ids: Bytes) -> Bytes:
    """Wherever the mask is not 0, the id of the nearest object, or LAST_ID if there is none."""
    highest = int(ids.max())
    is_alone = not ((ids > 0) & (ids < highest)).any()
    return undivided(mask, highest or LAST_ID) if is_alone else divided(mask, ids)


def subjects(cut: Bytes | None, chosen: Edits | None, objects: Bytes, kept: Bools) -> Bytes:
    """The ids of the kept objects on some frames, before any correction.

    There is no cut if only picked objects are wanted.
    """
    masks = edited(np.zeros_like(objects) if cut is None else cut, chosen)
    frames = zip(masks, objects, kept, strict=True)
    return np.stack([identified(mask, only_kept(ids, is_kept)) for mask, ids, is_kept in frames])
