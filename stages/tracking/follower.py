"""Follow one object from keyframe to keyframe."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from c2f.stages.contract.types import Bools, Box, Floats
from c2f.stages.imaging.arrays import around, overlap
from c2f.stages.models.memory import DEPTH, Memory, follow, remember
from c2f.stages.models.segmenter import FINER, SURE, Answer, Features, Segmenter, finer
from c2f.stages.tracking.outlines import window_around
from c2f.stages.tracking.prompts import refined

PATIENCE = 3
"""A lost object is sought on this many keyframes. After that, only a seed can bring it back."""
RECENT = 2
"""How many of the latest keyframes an object is remembered from, besides its seed."""
WORTH_REMEMBERING = 0.5
"""A mask of a lower estimated quality would mislead the tracker."""
CONTINUITY = 0.25
"""How much a guess's overlap with the expected mask counts, beside its estimated quality."""
POINTER, FACTS = 256, 6


@dataclass(eq=False)
class Follower:
    id: int
    logits: Floats
    """Where the object was last seen, moved along the flow since."""
    serial: int = 0
    """Tells it from the other objects of a long shot that have had its id."""
    kind: int = 0
    missed: int = 0
    """For how many keyframes in a row it was not seen."""
    confirmed: int = 0
    unconfirmed: int = 0
    """How many searches have put a seed on it, and how many in a row have not."""
    memories: list[Memory] = field(default_factory=list)
    """Its seed, and then the latest first. A bystander has none, and is followed more cheaply."""
    quality: float = 1

    @property
    def mask(self) -> Bools:
        """Empty while the object is not seen."""
        return (self.logits > 0) & (not self.missed)

    def seed(self, sam: Segmenter, features: Features, logits: Floats) -> None:
        """Start afresh from an outline."""
        pointer = refined(sam, features, logits).pointer
        window, sure = window_around(logits > 0), np.clip(logits * SURE, -SURE, SURE)
        self.logits, self.missed, self.quality = logits, 0, 1
        self.memories = [remember(sam, features, window, sure, pointer)]

    def advance(self, sam: Segmenter, features: Features) -> None:
        """Find the object on the next keyframe."""
        answer = self.look(sam, features)
        if answer is None or not (answer.logits > 0).any():
            self.missed += 1
            return
        self.logits, self.missed, self.quality = answer.logits, 0, answer.quality
        if self.memories and answer.quality >= WORTH_REMEMBERING:
            latest = remember(sam, features, window_around(self.mask), self.logits, answer.pointer)
            self.memories = [self.memories[0], latest, *self.memories[1:RECENT]]

    def look(self, sam: Segmenter, features: Features) -> Answer | None:
        """Where the object is on a keyframe, if it is there. This changes nothing."""
        expected = self.logits > 0
        if not self.memories:
            return refined(sam, features, self.logits) if expected.any() else None

        def fit(guess: Answer) -> float:
            return guess.quality + CONTINUITY * overlap(guess.logits > 0, expected)

        near, everywhere = window_around(self.mask), window_around(np.zeros_like(expected))
        for window in [near] if near == everywhere else [near, everywhere]:
            best = max(follow(sam, features, window, self.memories[0], self.memories[1:]), key=fit)
            is_there = best.presence > 0 and (best.logits > 0).any()
            if is_there and not _runs_out(best.logits > 0, window):
                return best
        return None

    def pack(self, row: Floats) -> None:
        """Write the follower into a row of zeros of `packed_length`."""
        facts, logits, pointers, cells = _parts(row, len(self.logits) // FINER)
        facts[:] = self.id, self.serial, self.kind, self.missed, self.confirmed, self.unconfirmed
        logits[:] = self.logits
        for place, memory in enumerate(self.memories):
            pointers[place], cells[place][memory.window] = memory.pointer, memory.cells

    @classmethod
    def unpack(cls, row: Floats, side: int) -> Self:
        """side: the cells along a side of the grid."""
        facts, logits, pointers, cells = _parts(row, side)
        memories = [
            Memory(window, whole[window].copy(), pointer.copy())
            for pointer, whole in zip(pointers, cells, strict=True)
            if (window := around(whole.any(axis=-1)))
        ]
        id_, serial, kind, missed, confirmed, unconfirmed = map(int, facts)
        return cls(id_, logits.copy(), serial, kind, missed, confirmed, unconfirmed, memories)


def packed_length(cells: int) -> int:
    return sum(int(np.prod(shape)) for shape in _shapes(cells))


def _shapes(cells: int) -> list[tuple[int, ...]]:
    grid, memories = cells * FINER, 1 + RECENT
    return [(FACTS,), (grid, grid), (memories, POINTER), (memories, cells, cells, DEPTH)]


def _parts(row: Floats, cells: int) -> list[Floats]:
    shapes = _shapes(cells)
    parts = np.split(row, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _runs_out(mask: Bools, window: Box) -> bool:
    """Whether a mask meets a side of the window that is not a side of the frame."""
    return any(
        (reach.start <= span.start > 0) or (reach.stop >= span.stop < len(mask))
        for reach, span in zip(around(mask) or (), finer(window), strict=True)
    )
