"""Split each frame's mask into objects that keep their ids from frame to frame.

A connected piece of the mask belongs to the objects that the flow brings onto it. One that several
share is divided by their colours, velocities and shapes. One that none reaches is a loose part of
an object nearby, an object that was lost, a new object, or a speck.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.objects import LAST_FOUND, MOST_OBJECTS
from c2f.stages.contract.types import Bools, Bytes, Floats, Size
from c2f.stages.imaging.arrays import around, distance_to, size_of
from c2f.stages.imaging.warping import carried
from c2f.stages.labelling.maps import divided, undivided
from c2f.stages.labelling.things import PACKED, Thing, View

CLAIM = 0.15
"""An object claims a piece if they overlap by this share of the smaller of them."""
SPECK, SMALL = 0.001, 0.05
"""A new object covers at least these shares of the frame, and of the largest piece."""
GAP = 0.3
"""A piece is an object of its own if it lies further than this from every other, where 1 is the
square root of the other's area."""
MEMORY = 90
"""For how many frames an object that is out of sight is remembered."""
RETURN, LIKENESS = 1.5, 0.6
"""A lost object returns within this distance, in the units of GAP, and with this share of its
colours."""
TOGETHER = 0.5
"""Objects whose velocities differ by less than this many pixels a frame move together."""
PART = 0.5
"""An object that moves with another for longer than it was ever apart becomes a part of it, if it
has less than this share of the other's area."""

type Lasts = Callable[[Bools, Bools], bool]
"""Whether a piece stays in the mask on the next few frames, and apart from some other pixels."""


@dataclass
class Splitter:
    ids: Bytes
    """The objects on the latest frame, without specks."""
    things: list[Thing] = field(default_factory=list)
    latest: int = 0
    """The id that was given out last."""
    is_lent: bool = False
    """Whether only specks have had that id so far, so that the next object gets it."""
    is_crowded: bool = False
    """Whether the latest frame had a new object for which there was no room."""
    partings: list[tuple[int, int]] = field(default_factory=list)
    """The ids of each object that fell in two on the latest frame, and of its new half."""

    def pack(self) -> Floats:
        rows = np.zeros((MOST_OBJECTS, PACKED), np.float32)
        for row, thing in zip(rows, self.things, strict=False):
            row[:] = thing.pack()
        parts = [self.latest, self.is_lent], rows.ravel(), self.ids.ravel()
        return np.concatenate(parts, dtype=np.float32)

    @classmethod
    def unpack(cls, state: Floats, size: Size) -> Self:
        (latest, is_lent), rows, ids = np.split(state, [2, 2 + MOST_OBJECTS * PACKED])
        things = [Thing.unpack(row) for row in rows.reshape(-1, PACKED) if row[0]]
        return cls(ids.astype(np.uint8).reshape(size[::-1]), things, int(latest), bool(is_lent))

    def start_shot(self) -> None:
        self.ids, self.things, self.is_lent = np.zeros_like(self.ids), [], False

    def advance(self, mask: Bools, view: View, lasts: Lasts) -> None:
        """Divide the next frame's mask among the objects."""
        expected = carried(self.ids, view.towards)
        _, piece, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
        sizes = np.asarray(stats[:, cv2.CC_STAT_AREA] * (np.arange(len(stats)) > 0), np.int32)
        for thing in self.things:
            thing.centre = thing.centre + thing.velocity
        claims = self._claims(np.asarray(piece, np.int32), sizes, expected)
        self.ids, self.is_crowded, self.partings = np.zeros_like(expected), False, []
        least = max(SPECK * mask.size, SMALL * sizes.max())
        for number in np.argsort(-sizes, kind="stable")[:-1].tolist():
            owners, is_large = claims.get(number, []), sizes[number] >= least
            if len(owners) > 1:
                self._share(piece == number, owners, view, expected)
            elif owners and not (is_large and (self.ids == owners[0].id).any()):
                self.ids[piece == number] = owners[0].id
            elif is_large:
                known = {thing.id for thing in self.things}
                owner = self._owner(piece == number, view, lasts, claims)
                self.ids[piece == number] = owner or (owners[0].id if owners else 0)
                if owners and owner and owner not in known:
                    self.partings.append((owners[0].id, owner))
        self._learn(mask, view, [owners for owners in claims.values() if len(owners) > 1])

    def label(self, mask: Bytes) -> Bytes:
        """An id for every pixel of the latest frame's mask, which may be larger than `ids`."""
        seen = [thing for thing in self.things if not thing.unseen]
        if len(seen) > 1:
            return divided(mask, self.ids)
        if self.things:
            return undivided(mask, min(self.things, key=lambda thing: thing.unseen).id)
        self.latest, self.is_lent = self._new_id(), True
        return undivided(mask, self.latest)

    def _claims(
        self, piece: NDArray[np.int32], sizes: NDArray[np.int32], expected: Bytes
    ) -> dict[int, list[Thing]]:
        """The objects that claim each piece."""
        claims: dict[int, list[Thing]] = {}
        for thing in self.things:
            overlaps = np.bincount(piece[expected == thing.id], minlength=len(sizes))
            is_claimed = overlaps > CLAIM * np.minimum(sizes, overlaps.sum())
            if thing.is_behind:
                is_claimed[_at(piece, thing.centre)] = True
            for number in (1 + np.flatnonzero(is_claimed[1:])).tolist():
                claims.setdefault(number, []).append(thing)
        # An object that has come free leaves no pixels behind on the one that it touched.
        free = {
            owners[0].id
            for number, owners in claims.items()
            if len(owners) == 1 and sizes[number] > owners[0].area / 2
        }
        return {
            number: [each for each in owners if each.id not in free] or owners
            for number, owners in claims.items()
        }

    def _share(self, piece: Bools, owners: list[Thing], view: View, expected: Bytes) -> None:
        box = around(piece) or np.s_[:, :]
        inside = piece[box]
        scores = [
            cv2.blur(each.likelihood(view, box, expected) * inside, (7, 7)) for each in owners
        ]
        winners = np.array([each.id for each in owners], np.uint8)[np.argmax(scores, axis=0)]
        self.ids[box][inside] = winners[inside]

    def _owner(self, piece: Bools, view: View, lasts: Lasts, claims: dict[int, list[Thing]]) -> int:
        """The id for a piece that is no object's main one, or 0 if it is a speck."""
        present = {each.id for owners in claims.values() for each in owners}
        lost = [each for each in self.things if each.id not in present]
        if returned := _returned(piece, view, [each for each in lost if each.id not in self.ids]):
            return returned.id
        if self.ids.any():
            gaps = np.where(self.ids, distance_to(piece), np.inf)
            nearest = int(self.ids.flat[gaps.argmin()])
            if gaps.min() < GAP * np.count_nonzero(self.ids == nearest) ** 0.5:
                return nearest
        if not lasts(piece, self.ids > 0):
            return 0
        if len(self.things) == MOST_OBJECTS:
            spare = [each for each in lost if each.id not in self.ids]
            if not spare:
                self.is_crowded = True
                return 0
            oldest = max(spare, key=lambda each: each.unseen)
            self.things = [each for each in self.things if each is not oldest]
        self.latest, self.is_lent = self._new_id(), False
        self.things.append(Thing.first_seen(self.latest, piece, view))
        return self.latest

    def _new_id(self) -> int:
        if self.is_lent:
            return self.latest
        in_turn = ((self.latest + step) % LAST_FOUND + 1 for step in range(LAST_FOUND))
        return next(n for n in in_turn if all(n != thing.id for thing in self.things))

    def _learn(self, mask: Bools, view: View, groups: list[list[Thing]]) -> None:
        """groups: for each shared piece, the objects that share it."""
        for group in groups:
            largest = max(group, key=lambda thing: thing.area)
            for thing in group:
                is_along = np.hypot(*(thing.velocity - largest.velocity)) < TOGETHER
                if is_along and thing.area < PART * largest.area:
                    thing.apart -= 1
                    if thing.apart < 0 and largest.apart >= 0:
                        self.ids[self.ids == thing.id], thing.unseen = largest.id, MEMORY
        touching = {thing.id for group in groups for thing in group}
        for thing in self.things:
            if (own := self.ids == thing.id).any():
                thing.see(own, view, is_apart=thing.id not in touching)
            else:
                thing.miss(is_behind=bool(_at(mask, thing.centre)) and thing.is_behind)
        self.things = [thing for thing in self.things if thing.unseen <= MEMORY]


def _returned(piece: Bools, view: View, lost: list[Thing]) -> Thing | None:
    """The nearest of the lost objects that the piece could be."""
    if not lost:
        return None
    seen = Thing.first_seen(0, piece, view)

    def distance(thing: Thing) -> float:
        return float(np.hypot(*(thing.centre - seen.centre)) / max(thing.peak, seen.area) ** 0.5)

    alike = [each for each in lost if np.sqrt(each.colours * seen.colours).sum() > LIKENESS]
    return min((each for each in alike if distance(each) < RETURN), key=distance, default=None)


def _at(picture: NDArray[np.int32] | Bools, place: Floats) -> int:
    """The value at (x, y), or 0 outside the picture."""
    x, y = np.rint(place).astype(int)
    width, height = size_of(picture)
    return int(picture[y, x]) if 0 <= x < width and 0 <= y < height else 0
