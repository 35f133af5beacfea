"""The objects that the page lists, which show a choice before any run has applied it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from c2f.errors import InputError
from c2f.objects.listing import Object
from c2f.pipeline.errors import DamagedClip
from c2f.results.result import Result
from c2f.stages.contract.objects import IDS
from c2f.stages.contract.types import Bools, Bytes
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.warping import resized
from c2f.stages.labelling.maps import divided, translated


@dataclass(frozen=True)
class Roster:
    result: Result
    """The run that the objects were read from."""
    objects: tuple[Object, ...]

    @classmethod
    def of(cls, result: Result | None) -> Self | None:
        """None if the run has no objects, or if some of their clips are not in the cache."""
        if result and "objects" in result.record.stages:
            with suppress(DamagedClip):
                if result.entry("objects").survey()[0].issuperset(result.clips):
                    return cls(result, result.objects)
        return None

    def lists(self, result: Result) -> bool:
        """Whether these are exactly the objects of that run."""
        if "objects" not in result.record.stages:
            return False
        ours, theirs = ((r.stage("objects").key, r.record.names) for r in (self.result, result))
        return ours == theirs and self.objects == self.result.objects

    def find(self, key: str) -> Object:
        if found := [each for each in self.objects if key_of(each) == key]:
            return found[0]
        raise InputError("That object is gone. Choose another from the list.")

    def replacing(self, old: Object, new: Object) -> Roster:
        return replace(self, objects=tuple(new if each == old else each for each in self.objects))

    def kept(self, result: Result, frame: int) -> Bools:
        """For each id on a run's frame, whether it is kept now. The run may be an earlier one."""
        kept = result.at("objects", frame, "kept").copy()
        if _numbering(result) == _numbering(self.result):
            seen = result.at("objects", frame, "areas") > 0
            for each in self.objects:
                if frame in each.shot:
                    kept[each.id] = each.kept and seen[each.id]
        return kept


def key_of(thing: Object) -> str:
    """What the page calls an object. Its id alone may be another's in the next shot."""
    return f"{thing.shot[0]}:{thing.id}"


def rechosen(mask: Bytes, ids: Bytes, before: Bools, now: Bools) -> Bytes:
    """A mask of the objects `before` as one of the objects `now`. Added ones have rough edges."""
    if (before & ~now).any():
        mask = translated(owners(mask, ids, before), now * 255)
    if (added := now & ~before).any():
        mask = mask | (resized(translated(ids, added * 255), size_of(mask)) > 127) * np.uint8(255)
    return mask


def owners(mask: Bytes, ids: Bytes, kept: Bools) -> Bytes:
    """Wherever the mask is not 0, the id of the nearest kept object, or 1 if none is kept."""
    if np.count_nonzero(kept) > 1:
        return divided(mask, translated(ids, kept * np.arange(IDS)))
    return mask & np.uint8(kept.argmax() or 1)


def _numbering(result: Result) -> object:
    """Runs that agree in this give each object the same id, whatever was chosen."""
    found = result.record.stages.get("found")
    return found and found.key, result.record.picks
