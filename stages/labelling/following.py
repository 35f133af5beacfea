"""Follow picked objects from frame to frame, by flow, colour and the objects that were found."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from c2f.stages.contract.types import Bools, Bytes, Floats, Size
from c2f.stages.cuts.mixtures import TERMS, Mixture, samples
from c2f.stages.cuts.selection import COMPONENTS, SAMPLES, Canvas, Colours
from c2f.stages.imaging.arrays import around, touching
from c2f.stages.imaging.warping import fetched
from c2f.stages.labelling.depths import depth_of, redrawn
from c2f.stages.labelling.maps import areas

REACH = 16
"""An object is sought within this many pixels of where the flow brings it."""
FIRMNESS, EDGE = 1.5, 3
"""The log-odds that the flow gives a pixel, once it lies this many pixels from the outline."""
COLOUR_WEIGHT = 0.5
"""How much the colour models count against that."""
FOUND_WEIGHT = 2
"""The log-odds that a found object gives, where it is taken for the same thing."""
GROWTH_DOUBT = 1
"""Log-odds against every pixel, times the logarithm of how far the object has outgrown its pick."""
HEADER = 2 + 2 * COMPONENTS * TERMS


@dataclass
class Follower:
    id: int
    area: int
    """In pixels, on the frame of its pick."""
    colours: Colours
    depth: Floats
    """How far inside the outline each pixel lies, negative outside."""

    @classmethod
    def start(cls, number: int, picture: Bytes, mask: Bools) -> Self | None:
        """None for an empty mask."""
        depth = depth_of(mask)
        rest = (depth > -2 * REACH) & ~mask
        colours = Canvas.of(picture).colours(mask, rest if rest.any() else mask)
        return cls(number, int(mask.sum()), colours, depth) if colours else None

    def pack(self) -> Floats:
        models = (model.padded(COMPONENTS).ravel() for model in self.colours)
        return np.concatenate([[self.id, self.area], *models, self.depth.ravel()], dtype=np.float32)

    @classmethod
    def unpack(cls, row: Floats, size: Size) -> Self:
        own, rest = map(Mixture, row[2:HEADER].reshape(2, COMPONENTS, TERMS))
        return cls(int(row[0]), int(row[1]), (own, rest), row[HEADER:].reshape(size[::-1]))

    def advance(self, picture: Bytes, towards: Floats, found: Bytes | None) -> None:
        """Find the object on the scan's next frame, given that frame's flow `towards` the last."""
        self.depth = moved = fetched(self.depth, towards)
        if not (box := around(expected := moved > 0, REACH)):
            return
        if (rest := moved[box] < -EDGE).any():
            surroundings = samples(picture[box], rest, SAMPLES)
            self.colours = self.colours[0], self.colours[1].refit(surroundings)
        prior = FIRMNESS * np.clip(moved[box] / EDGE, -1, 1)
        prior -= GROWTH_DOUBT * np.log(max(np.count_nonzero(expected) / self.area, 1))
        if found is not None:
            prior += FOUND_WEIGHT * _support(found, expected)[box]
        region = Canvas.of(picture).cut(box, prior, self.colours, COLOUR_WEIGHT)
        region = touching(region, expected)
        if region.any():
            self.depth = redrawn(moved, region)


def _support(found: Bytes, expected: Bools) -> Floats:
    """1 on the found objects that lie mostly where the pick is expected, and -1 on the others.

    The background gets -1 too, if the former make up most of the pick.
    """
    inside = areas(found * expected)
    is_same = inside > areas(found) / 2
    table = np.where(is_same, np.float32(1), np.float32(0))
    if inside[is_same].sum() > 0.6 * np.count_nonzero(expected):
        table[~is_same] = -1
    return table[found]
