"""What corrections paint on a frame, and which object each stroke belongs to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from c2f.stages.contract.objects import Point
from c2f.stages.contract.strokes import DROP, KEEP, Correction, Stroke, scaled_mask
from c2f.stages.contract.types import Bools, Bytes, Size
from c2f.stages.imaging.arrays import distance_to, size_of
from c2f.stages.labelling.editing import only_kept
from c2f.stages.labelling.maps import areas, filled, rescaled, stretched

BESIDE = 0.08
"""A keep belongs to an object that lies within this share of the frame's shorter side."""


@dataclass(frozen=True)
class Things:
    """One frame's objects, at the working size."""

    ids: Bytes
    kept: Bools
    displayed: Size

    @cached_property
    def kept_ids(self) -> Bytes:
        return only_kept(self.ids, self.kept)

    def at(self, point: Point | None) -> int:
        """The id at a point of the displayed frame, or 0."""
        if point is None:
            return 0
        x, y = rescaled(point, self.displayed, size_of(self.ids))
        return int(self.ids[y, x])

    def owner(self, stroke: Stroke) -> int:
        """The object that a stroke names, or else the kept one under it. 0 if there is none.

        A keep may also lie beside its object.
        """
        if named := self.at(stroke.object_at):
            return named
        covered = stroke.covered(self.displayed, size_of(self.ids))
        under = int(areas(self.kept_ids * covered).argmax())
        if under or stroke.sign == DROP or not self.kept_ids.any():
            return under
        distances = distance_to(self.kept_ids > 0)[covered]
        is_beside = distances.min() <= BESIDE * min(self.ids.shape)
        return int(filled(self.kept_ids)[covered][distances.argmin()]) if is_beside else 0


@dataclass(frozen=True)
class Dab:
    """The pixels of one stroke, or of one side of a whole mask."""

    correction: Correction
    stroke: Stroke | None
    sign: int
    covered: Bools
    named: int = 0
    """The id of the object that the stroke names, or 0."""


def dabs(
    corrections: Iterable[Correction], frame: int, things: Things, size: Size
) -> Iterator[Dab]:
    """What is painted on a frame that is scaled to `size`, oldest first.

    A stroke that names an object goes when that is dropped, and takes nothing from another one.
    """
    for correction in (each for each in corrections if each.frame == frame):
        if correction.mask:
            mask = scaled_mask(correction.mask, things.displayed, size)
            yield from (Dab(correction, None, KEEP, mask), Dab(correction, None, DROP, ~mask))
        for stroke in correction.strokes:
            covered, named = stroke.covered(things.displayed, size), things.at(stroke.object_at)
            if named and not things.kept[named]:
                continue
            if named and stroke.sign == DROP:
                covered &= stretched(filled(things.kept_ids), size) == np.uint8(named)
            yield Dab(correction, stroke, stroke.sign, covered, named)
