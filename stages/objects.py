"""Put the found and the picked objects together, and say which of them are kept."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import IDS, LAST_FOUND, LAST_ID, OBJECTS, Pick
from c2f.stages.contract.products import MAIN, Layout, Product
from c2f.stages.contract.types import Bools, Bytes
from c2f.stages.contract.verdicts import DROPPED, FOUND_ROW, KEPT, PICKED_ROW, REPLACED, UNDECIDED
from c2f.stages.labelling.maps import areas, translated

CHOSEN = Product(
    "chosen",
    {
        MAIN: Layout(
            "h w", "int8", "1 where picks and choices add to the cut, -1 where they take away."
        )
    },
)


@stage(OBJECTS)
def objects(
    picks: Sequence[Pick],
    clip: Clip,
    found: Bytes | None = None,
    kinds: Bytes | None = None,
    wanted: Bools | None = None,
    picked: Bytes | None = None,
    verdicts: Bytes | None = None,
) -> dict[str, NDArray[Any]]:
    """Lay the picked objects over the found ones that they do not replace.

    A picked object has the kind of the found one with its id, if it replaces that.
    """
    count, theirs = len(clip.indices), sorted({pick.id for pick in picks})
    ids = np.zeros_like(picked, np.uint8) if found is None else found
    all_kinds, kept = np.zeros((count, IDS), np.uint8), np.zeros((count, IDS), bool)
    verdicts = np.full((count, 2, IDS), UNDECIDED, np.uint8) if verdicts is None else verdicts
    numbers = _renumbering(theirs)
    for t, verdict in enumerate(verdicts):
        if found is not None and kinds is not None and wanted is not None:
            is_replaced = verdict[FOUND_ROW] == REPLACED
            new = np.where(is_replaced, 0, numbers)
            ids[t], all_kinds[t, new] = translated(found[t], new), kinds[t]
            kept[t, new] = np.where(verdict[FOUND_ROW], verdict[FOUND_ROW] == KEPT, wanted[t])
            all_kinds[t, theirs] = (kinds[t] * is_replaced)[theirs]
        if picked is not None:
            np.copyto(ids[t], picked[t], where=picked[t] > 0)
            kept[t, theirs] = verdict[PICKED_ROW, theirs] != DROPPED
    sizes = np.stack([areas(each) for each in ids])
    return {
        "data": ids,
        "areas": sizes,
        "kinds": all_kinds * (sizes > 0),
        "kept": kept & (sizes > 0),
    }


@stage(CHOSEN)
def chosen(
    objects: Bytes, kept: Bools, found: Bytes | None = None, wanted: Bools | None = None
) -> NDArray[np.int8]:
    """How the kept objects differ from those that the workflow wanted by itself."""
    changes = np.stack([translated(*each) for each in zip(objects, kept, strict=True)])
    if found is not None and wanted is not None:
        wanted[:, 0] = False
        changes -= np.stack([translated(*each) for each in zip(found, wanted, strict=True)])
    return changes.view(np.int8)


def _renumbering(taken: Sequence[int]) -> Bytes:
    """For each found id, its id among all objects. It gives way to a pick that has the same."""
    numbers = np.arange(IDS, dtype=np.uint8) * (np.arange(IDS) <= LAST_FOUND)
    free = [n for n in range(LAST_FOUND + 1, LAST_ID + 1) if n not in taken]
    for number, instead in zip((n for n in taken if n <= LAST_FOUND), free, strict=False):
        numbers[number] = instead
    return np.asarray(numbers, np.uint8)
