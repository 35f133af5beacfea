"""Follow one object from keyframe to keyframe."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from c2f.stages.contract.types import Bools, Box, Floats, Size
from c2f.stages.imaging.arrays import around, overlap, size_of
from c2f.stages.imaging.warping import fetched
from c2f.stages.models.memory import DEPTH, Memory, follow, remember
from c2f.stages.models.segmenter import FINER, SURE, Answer, finer
from c2f.stages.tracking.crops import WHOLE, Crop
from c2f.stages.tracking.outlines import window_around
from c2f.stages.tracking.prompts import on_grid, refined
from c2f.stages.tracking.sight import Sight, View

PATIENCE = 3
"""A lost object is sought on this many keyframes. After that, only a seed can bring it back."""
RECENT = 2
"""How many of the latest keyframes an object is remembered from, besides its seed."""
WORTH_REMEMBERING = 0.5
"""A mask of a lower estimated quality would mislead the tracker."""
CONTINUITY = 0.25
"""How much a guess's overlap with the expected mask counts, beside its estimated quality."""
POINTER, FACTS = 256, 10


class Sighting(NamedTuple):
    view: View
    answer: Answer

    def mask(self, size: Size) -> Bools:
        """In a picture of `size` that spans the frame."""
        return self.view.crop.onto(WHOLE, self.answer.logits, size) > 0


@dataclass(eq=False)
class Follower:
    id: int
    logits: Floats
    """Where the object was last seen, moved along the flow since."""
    crop: Crop = WHOLE
    """The part of the frame that those log-odds span."""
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
        """On the grid that spans the frame. Empty while the object is not seen."""
        return (self.crop.onto(WHOLE, self.logits, size_of(self.logits)) > 0) & (not self.missed)

    @property
    def extent(self) -> Crop:
        return self.crop.around(self.logits > 0)

    def drift(self, towards: Floats) -> None:
        """Move into the next frame, given that frame's flow back, in points of the grid."""
        if self.crop == WHOLE:
            self.logits = fetched(self.logits, towards)
        else:
            under = towards[on_grid(self.extent, len(towards))]
            self.crop = self.crop.moved(np.median(under, axis=(0, 1)) / np.float32(-len(towards)))

    def seed(self, sight: Sight) -> None:
        """Start afresh from the present log-odds, which may be of any size."""
        sam, grid = sight.sam, (sight.sam.grid,) * 2
        view = sight.close(self.extent) or sight.near(self.extent)
        self.logits, self.crop = self.crop.onto(view.crop, self.logits, grid), view.crop
        pointer = refined(sam, view.features, self.logits, view.window).pointer
        sure = np.clip(self.logits * SURE, -SURE, SURE)
        self.memories = [remember(sam, view.features, view.window, sure, pointer)]
        self.missed, self.quality = 0, 1

    def settle(self, sight: Sight, sighting: Sighting | None) -> None:
        """Take an answer of `look` as where the object now is."""
        if not sighting:
            self.missed += 1
            return
        view, answer = sighting
        self.logits, self.crop, self.quality = answer.logits, view.crop, answer.quality
        self.missed = 0
        if self.memories and answer.quality >= WORTH_REMEMBERING:
            window = window_around(self.logits > 0)
            latest = remember(sight.sam, view.features, window, self.logits, answer.pointer)
            self.memories = [self.memories[0], latest, *self.memories[1:RECENT]]

    def look(self, sight: Sight) -> Sighting | None:
        """Where the object is on a keyframe, if it is there. This changes nothing."""
        if not self.memories:
            view = sight.near(self.extent)
            tidied = refined(sight.sam, view.features, self.logits, view.window)
            is_there = self.mask.any() and (tidied.logits > 0).any()
            return Sighting(view, tidied) if is_there else None
        for view in self._views(sight):
            if answer := self._sought(sight, view):
                close = sight.close(WHOLE.around(answer.logits > 0)) if view.crop == WHOLE else None
                better = close and self._sought(sight, close)
                return Sighting(close, better) if close and better else Sighting(view, answer)
        return None

    def _views(self, sight: Sight) -> Iterator[View]:
        """Where to look: ever more widely."""
        if not self.missed and (close := sight.close(self.extent)):
            yield close
        near = sight.near(WHOLE if self.missed else self.extent)
        yield near
        if (everywhere := sight.near()).window != near.window:
            yield everywhere

    def _sought(self, sight: Sight, view: View) -> Answer | None:
        """The tracker's best guess, if the object lies wholly within the view."""
        expected = self.crop.onto(view.crop, self.logits, size_of(self.logits)) > 0

        def fit(guess: Answer) -> float:
            return guess.quality + CONTINUITY * overlap(guess.logits > 0, expected)

        seed, *recent = self.memories
        best = max(follow(sight.sam, view.features, view.window, seed, recent), key=fit)
        is_there = best.presence > 0 and (best.logits > 0).any()
        return best if is_there and not _runs_out(best.logits > 0, view.window) else None

    def pack(self, row: Floats) -> None:
        """Write the follower into a row of zeros of `packed_length`."""
        facts, logits, pointers, cells = _parts(row, len(self.logits) // FINER)
        counts = self.serial, self.kind, self.missed, self.confirmed, self.unconfirmed
        facts[:], logits[:] = (self.id, *self.crop, *counts), self.logits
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
        id_, crop = int(facts[0]), Crop(*facts[1:5].tolist())
        serial, kind, missed, confirmed, unconfirmed = map(int, facts[5:])
        return cls(id_, logits.copy(), crop, serial, kind, missed, confirmed, unconfirmed, memories)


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
