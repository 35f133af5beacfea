"""Describe an object by places on it, and tell from those which objects are meant."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.objects import IDS, Reference
from c2f.stages.contract.types import Bools, Bytes, Size
from c2f.stages.imaging.arrays import size_of
from c2f.stages.labelling.maps import areas, deepest, rescaled

STEP = 5
"""A reference has a place on the object's first frame, and on every frame that this divides."""
HITS, CHANCES = range(2)


def places_of(
    number: int, maps: Iterable[tuple[int, Bytes]], displayed: Size
) -> tuple[tuple[int, int, int], ...]:
    """The object's deepest point on each of some frames, given with their maps of ids."""
    return tuple(
        (frame, *rescaled(deepest(ids == number), size_of(ids), displayed)) for frame, ids in maps
    )


class Ballot:
    """A vote on which objects of a shot a reference means.

    It means those that most of its places lie on, of the frames where they are seen. So it can
    mean several objects that follow one another, but none that only crosses its path.
    """

    def __init__(self, reference: Reference, displayed: Size) -> None:
        self.reference, self.displayed = reference, displayed

    def counts(self, frame: int) -> bool:
        """Whether the frame has a vote."""
        is_within = self.reference.first <= frame <= self.reference.last
        return frame in self._places or (is_within and frame % STEP == 0 and bool(self._places))

    def votes(self, frame: int, ids: Bytes) -> NDArray[np.int32]:
        """(2, 256): for each id, whether the frame's place lies on it, and whether it could."""
        votes = np.zeros((2, IDS), np.int32)
        votes[CHANCES] = areas(ids) > 0
        if frame in self._places:
            x, y = rescaled(self._places[frame], self.displayed, size_of(ids))
            votes[HITS, ids[y, x]] = ids[y, x] > 0
        return votes

    @staticmethod
    def winners(votes: NDArray[np.integer]) -> Bools:
        """For each id, whether the sum of a shot's votes is for it."""
        return np.asarray(2 * votes[HITS] > votes[CHANCES])

    @cached_property
    def _places(self) -> dict[int, tuple[int, int]]:
        return {frame: (x, y) for frame, x, y in self.reference.places}


def replaced(found: Bytes, pick: Bools) -> Bools:
    """For each id, whether most of its object lies in the pick, or most of the pick in it."""
    shared = areas(found * pick)
    return np.asarray(2 * shared > np.minimum(areas(found), np.count_nonzero(pick)))
