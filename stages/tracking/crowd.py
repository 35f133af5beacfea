"""All the objects that a scan is following, and what it hands on to its next clip."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.objects import LAST_FOUND, MOST_OBJECTS
from c2f.stages.contract.products import Layout
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow
from c2f.stages.imaging import warping
from c2f.stages.imaging.arrays import overlap, size_of
from c2f.stages.models.segmenter import Segmenter
from c2f.stages.tracking.crops import WHOLE
from c2f.stages.tracking.follower import Follower, packed_length
from c2f.stages.tracking.outlines import CROPS, OUTLINES, store
from c2f.stages.tracking.sight import Sight

SAME_PLACE = 0.5
"""Two objects claim the same thing if their masks' intersection over union is above this."""
PRESENCE = 0.05
"""How much the log-odds of an object's presence count in such a dispute."""

FOLLOWED = {
    **OUTLINES,
    "crops": CROPS,
    "serials": Layout("slots", "int32", "Counts the objects, whereas their ids come round again."),
    "kinds": Layout("slots", "uint8", "The object's place in the list of kinds."),
    "quality": Layout("slots", "float32", "SAM's estimate of the mask's quality, from 0 to 1."),
    "followed": Layout("slots", "bool", "Whether the tracker made the mask. Not for bystanders."),
    "seeded": Layout("slots", "bool", "Whether the tracker starts afresh from this mask."),
}
"""What a scan stores about the objects that it sees on a keyframe."""


@dataclass
class Crowd:
    sam: Segmenter
    followers: list[Follower] = field(default_factory=list)
    serial: int = 0
    """That of the newest object."""

    @classmethod
    def unpack(cls, sam: Segmenter, carry: Floats | None) -> Self:
        if carry is None:
            return cls(sam)
        serial, rows = int(carry[0, 0]), carry[0, 1:].reshape(MOST_OBJECTS, -1)
        return cls(sam, [Follower.unpack(row, sam.cells) for row in rows if row[0]], serial)

    def pack(self) -> Floats:
        state = np.zeros(1 + MOST_OBJECTS * packed_length(self.sam.cells), np.float32)
        state[0] = self.serial
        for follower, row in zip(self.followers, state[1:].reshape(MOST_OBJECTS, -1), strict=False):
            follower.pack(row)
        return state

    def walk(
        self, frames: Bytes, flow: Flow, shots: Bools, clip: Clip
    ) -> Iterator[tuple[int, int]]:
        """Go through the clip, moving the objects along the flow and forgetting them at cuts.

        Yields each frame's row among the clip's own frames, and its position in the inputs.
        """
        grid, back = (self.sam.grid,) * 2, warping.PREVIOUS if clip.step > 0 else warping.NEXT
        scale = np.divide(grid, size_of(frames[0]), dtype=np.float32)
        for t in clip.indices[:: clip.step]:
            if shots[t] and clip.step > 0:
                self.followers = []
            towards = warping.field(flow[t, back], grid) * scale
            for follower in self.followers:
                follower.drift(towards)
            yield t - clip.own.start, t
            if shots[t] and clip.step < 0:
                self.followers = []

    def advance(self, sight: Sight, followers: Sequence[Follower]) -> None:
        """Find these objects on a keyframe. Of two that claim the same thing, one is hidden."""
        size = (2 * self.sam.grid,) * 2
        seen = {each: sighting for each in followers if (sighting := each.look(sight))}
        masks = {each: sighting.mask(size) for each, sighting in seen.items()}

        def claim(each: Follower) -> tuple[bool, bool, float]:
            answer, expected = seen[each].answer, each.crop.onto(WHOLE, each.logits, size) > 0
            continuity = overlap(masks[each], expected) * (not each.missed)
            strength = answer.quality + continuity + PRESENCE * answer.presence
            return bool(each.memories), bool(each.kind), strength

        winners: list[Follower] = []
        for each in sorted(seen, key=claim, reverse=True):
            rivals = (masks[other] for other in winners if masks[other].any())
            if all(overlap(masks[each], mask) <= SAME_PLACE for mask in rivals):
                winners.append(each)
        for each in followers:
            each.settle(sight, seen[each] if each in winners else None)

    def admit(self, logits: Floats) -> Follower:
        """A new object, with the next id that is free."""
        taken = {each.id for each in self.followers}
        self.serial = next(n for n in count(self.serial) if n % LAST_FOUND + 1 not in taken) + 1
        self.followers.append(
            Follower((self.serial - 1) % LAST_FOUND + 1, logits, serial=self.serial)
        )
        return self.followers[-1]

    def start(self, follower: Follower, sight: Sight) -> None:
        """Follow one more object from its outline, if there is room for it."""
        if len(self.followers) < MOST_OBJECTS:
            follower.seed(sight)
            self.followers.append(follower)

    def store(
        self, arrays: Mapping[str, NDArray[Any]], row: int, seeded: Collection[int] = ()
    ) -> None:
        """Put the objects that are in view into a frame's row of the arrays of FOLLOWED."""
        for each in self.followers:
            if not each.missed:
                facts = {"serials": each.serial, "kinds": each.kind, "quality": each.quality}
                facts |= {"followed": bool(each.memories), "seeded": each.id in seeded}
                store(arrays, row, each.id, each.logits, crops=each.crop, **facts)
