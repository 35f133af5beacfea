"""What a simulated user could do about one wrong frame, and which act helps that frame most."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from c2f.scoring.user import clicks_on, largest_error, stroke_for
from c2f.stages.contract.objects import Pick
from c2f.stages.contract.strokes import Stroke
from c2f.stages.contract.types import Bools, Bytes
from c2f.stages.imaging.arrays import around, overlap, size_of
from c2f.stages.labelling.maps import areas, stretched
from c2f.stages.labelling.places import replaced

LARGEST = 3
"""Picks are tried on this many of the true objects, the largest first."""
STROKE_SHARE = 0.5
"""A stroke is expected to mend this share of the error that it is drawn on."""


@dataclass(frozen=True)
class Choosing:
    """The ids to keep as well, and those to drop."""

    keep: tuple[int, ...]
    drop: tuple[int, ...]


@dataclass(frozen=True)
class Picking:
    """Clicks, with or without a box, and whether all other objects are dropped."""

    pick: Pick
    only: bool


type Act = Choosing | Picking | Stroke


@dataclass(frozen=True)
class Sight:
    """What the user sees of one frame."""

    frame: int
    truth: Bytes
    """The true ids, at the displayed size."""
    mask: Bools
    """The mask, likewise."""
    objects: Bytes
    kept: Bools
    """These two are the products of those names, at the working size."""
    preview: Callable[[Pick], Bytes]
    """What a pick would take, as the viewer shows it before a click."""

    def acts(self) -> list[Act]:
        """The acts that promise a better J on this frame, the best first."""
        truth = stretched(self.truth, size_of(self.objects)) > 0
        mask = stretched(self.mask.view(np.uint8), size_of(self.objects)) > 0
        outcomes = [*self._choices(mask, truth), *self._picks(mask)]
        promises = [(overlap(after, truth) - overlap(mask, truth), act) for act, after in outcomes]
        if stroke := stroke_for(self.mask, whole := self.truth > 0):
            mended = overlap(self.mask ^ largest_error(self.mask, whole), whole)
            promises.append((STROKE_SHARE * (mended - overlap(self.mask, whole)), stroke))
        return [act for gain, act in sorted(promises, key=lambda each: -each[0]) if gain > 0]

    def _choices(self, mask: Bools, truth: Bools) -> Iterator[tuple[Act, Bools]]:
        """Drop the objects that lie mostly off the truth, and keep those that lie mostly on it."""
        sizes, right = areas(self.objects), areas(self.objects * truth)
        keep, drop = ~self.kept & (2 * right > sizes), self.kept & (4 * right < sizes)
        ids = (tuple(np.flatnonzero(each).tolist()) for each in (keep, drop))
        yield Choosing(*ids), (mask | keep[self.objects]) & ~drop[self.objects]

    def _picks(self, mask: Bools) -> Iterator[tuple[Act, Bools]]:
        """A box with clicks in it, or clicks alone, judged by the outline that a preview shows."""
        sizes = areas(self.truth)
        for number in np.argsort(-sizes)[:LARGEST]:
            if not (box := around(thing := self.truth == number) if sizes[number] else None):
                continue
            rows, columns = box
            corners = columns.start, rows.start, columns.stop - 1, rows.stop - 1
            clicked = Pick(id=1, frame=self.frame, on=clicks_on(thing))
            is_a_box = min(thing[box].shape) > 1
            for pick in [clicked, *[clicked.model_copy(update={"box": corners})] * is_a_box]:
                outline = stretched(self.preview(pick), size_of(self.objects)) > 0
                others = mask & ~replaced(self.objects, outline)[self.objects]
                yield Picking(pick, only=False), outline | others
                yield Picking(pick, only=True), outline
