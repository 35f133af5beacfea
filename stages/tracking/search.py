"""Compare a frame's seeds with the objects that are being followed."""

from dataclasses import dataclass, field

import numpy as np

from c2f.stages.contract.kinds import UNKNOWN
from c2f.stages.contract.objects import MOST_OBJECTS
from c2f.stages.contract.types import Bools, Floats
from c2f.stages.imaging.arrays import overlap, size_of
from c2f.stages.tracking.crops import WHOLE
from c2f.stages.tracking.crowd import Crowd
from c2f.stages.tracking.follower import PATIENCE, Follower
from c2f.stages.tracking.kinds import FAMILY, MOBILE
from c2f.stages.tracking.outlines import share
from c2f.stages.tracking.sight import Sight

MOST_RECALLED = 3
"""How many of the objects that were lost last are compared with a new seed."""
UNCONFIRMED = 2
"""An object is dropped after more than this many searches in a row without a seed on it.
One that the tracker follows may go this many for each seed that it has had."""
CONVINCING = 0.85
"""The tracker starts from a seed with this score, or else from the second seed on an object."""
MATCH, PARTIAL, AGREEMENT = 0.3, 0.6, 0.75
"""A seed is of the object whose mask it overlaps most, if that intersection over union is above
the first value. Up to the second, the tracker may have only a part. Above the third, they agree."""
MOVING, LARGE = 0.2, 0.02
"""A thing is worth the tracker if this share of it moves, or if it is alive or a vehicle and
covers this share of the frame. Any other is a bystander."""
TINY = 0.001
"""A bystander must cover this share of the frame."""
CONTAINED = 0.7
"""A mask lies within another if this share of it does."""


@dataclass(frozen=True)
class Seed:
    logits: Floats
    kind: int
    score: float
    moving: float

    @property
    def mask(self) -> Bools:
        return self.logits > 0

    @property
    def matters(self) -> bool:
        is_large = FAMILY[self.kind] in MOBILE and self.mask.mean() > LARGE
        return bool(self.moving > MOVING or is_large)


@dataclass
class Search:
    """The comparison of one frame's seeds with the objects that are known."""

    crowd: Crowd
    sight: Sight
    matches: dict[int, Seed] = field(default_factory=dict)
    """By the id of the object that the seed is of."""
    seeded: set[int] = field(default_factory=set)
    """The objects whose tracker starts afresh here."""
    is_crowded: bool = False

    def take(self, seeds: list[Seed]) -> None:
        pairs = [
            (_likeness(seed, follower), number, follower)
            for number, seed in enumerate(seeds)
            for follower in self.crowd.followers
        ]
        left = dict(enumerate(seeds))
        for likeness, number, follower in sorted(pairs, key=lambda pair: -pair[0]):
            if likeness > MATCH and number in left and follower.id not in self.matches:
                self._confirm(follower, left.pop(number))
        for seed in left.values():
            if not self._is_known(seed) and (new := self._recalled(seed) or self._admitted(seed)):
                self._confirm(new, seed)
        for each in self.crowd.followers:
            each.unconfirmed = 0 if each.id in self.matches else each.unconfirmed + 1
        self.crowd.followers = [
            each
            for each in self.crowd.followers
            if each.unconfirmed <= UNCONFIRMED * (each.confirmed if each.memories else 1)
        ]

    def _confirm(self, follower: Follower, seed: Seed) -> None:
        """Note that a seed is of this object, and start from it if it is the better mask."""
        self.matches[follower.id] = seed
        follower.confirmed += 1
        is_real = seed.score > CONVINCING or follower.confirmed > 1
        if not (follower.memories or (seed.matters and is_real)):
            follower.logits = seed.logits
        elif not follower.memories or follower.missed or self._is_better(seed, follower):
            follower.logits, follower.crop = seed.logits, WHOLE
            follower.seed(self.sight)
            self.seeded.add(follower.id)
        follower.kind = seed.kind or follower.kind

    def _is_better(self, seed: Seed, follower: Follower) -> bool:
        """Whether the tracker has only a part of the thing, and the rest is no other object's."""
        if overlap(seed.mask, follower.mask) > PARTIAL or (follower.kind and not seed.kind):
            return False
        is_taken = share(seed.mask & ~follower.mask, self._taken()) > 1 / 2
        return share(follower.mask, seed.mask) > CONTAINED and not is_taken

    def _is_known(self, seed: Seed) -> bool:
        """Whether a seed is only a part of known objects of its family, or several of them."""
        return share(seed.mask, self._taken(seed.kind)) > 1 / 2

    def _taken(self, kind: int = UNKNOWN) -> Bools:
        """Where objects of this kind's family are. For no kind, where any followed object is."""
        taken = np.zeros((self.crowd.sam.grid,) * 2, np.bool_)
        for each in self.crowd.followers:
            if FAMILY[each.kind] == FAMILY[kind] if kind else each.memories:
                taken |= each.mask
        return taken

    def _recalled(self, seed: Seed) -> Follower | None:
        """The lost object that the tracker finds where the seed is, if there is one."""
        lost = [each for each in self.crowd.followers if each.missed >= PATIENCE]
        alike = [each for each in lost if FAMILY[each.kind] == FAMILY[seed.kind]]
        for follower in sorted(alike, key=lambda each: each.missed)[: MOST_RECALLED * seed.matters]:
            sighting = follower.look(self.sight)
            if sighting and overlap(sighting.mask(size_of(seed.mask)), seed.mask) > MATCH:
                return follower
        return None

    def _admitted(self, seed: Seed) -> Follower | None:
        """A new object. If need be, one that matters displaces a lost one or a bystander."""
        crowd = self.crowd
        if not seed.matters and seed.mask.mean() < TINY:
            return None
        if len(crowd.followers) == MOST_OBJECTS:
            spare = [each for each in crowd.followers if each.missed or not each.memories]
            self.is_crowded |= seed.matters and not spare
            if not (seed.matters and spare):
                return None
            crowd.followers.remove(min(spare, key=lambda each: (each.mask.sum(), -each.missed)))
        return crowd.admit(seed.logits)


def _likeness(seed: Seed, follower: Follower) -> float:
    """Their overlap. A thing of one family is not taken for a part of one of another."""
    if follower.missed:
        return 0
    likeness = overlap(seed.mask, follower.mask)
    is_alike = UNKNOWN in (seed.kind, follower.kind) or FAMILY[seed.kind] == FAMILY[follower.kind]
    return likeness if is_alike or likeness > AGREEMENT else 0
