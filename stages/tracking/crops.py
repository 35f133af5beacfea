"""Rectangles of a frame, and masks that span them."""

from typing import NamedTuple

import cv2
import numpy as np

from c2f.stages.contract.types import Bools, Bytes, Floats, Size
from c2f.stages.imaging.arrays import around, size_of
from c2f.stages.imaging.warping import resized
from c2f.stages.models.segmenter import SURE


class Crop(NamedTuple):
    """Its sides, from 0 to 1 across the frame. It may stick out."""

    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1

    @property
    def corner(self) -> Floats:
        return np.array(self[:2], np.float32)

    @property
    def sides(self) -> Floats:
        return np.array(self[2:], np.float32) - self.corner

    @property
    def share(self) -> float:
        """Its area as a share of the frame's."""
        return float(self.sides.prod())

    def around(self, mask: Bools) -> Crop:
        """The rectangle around a mask that spans this one, or all of this if the mask is empty."""
        if not (box := around(mask)):
            return self
        ends = np.array([(span.start, span.stop) for span in box[::-1]]).T / size_of(mask)
        return _between(*(self.corner + ends * self.sides))

    def moved(self, by: Floats) -> Crop:
        return _between(self.corner + by, self.corner + by + self.sides)

    def widened(self, times: float | Floats) -> Crop:
        more = self.sides * (np.float32(times) - 1) / 2
        return _between(self.corner - more, self.corner + self.sides + more)

    def square(self, size: Size, times: float, least: float) -> Crop:
        """A square with this many times the longer side, in a frame of the displayed `size`.

        least: its least area, as a share of the frame's.
        """
        pixels = self.sides * np.array(size, np.float32)
        return self.widened(max(times * pixels.max(), (least * size[0] * size[1]) ** 0.5) / pixels)

    def holds(self, other: Crop) -> bool:
        return all(0 <= at <= 1 for at in (*self.place(*other[:2]), *self.place(*other[2:])))

    def snapped(self, least: float) -> Crop:
        """The nearest rectangle of its shape among a few, so that neighbours often get the same.

        Its area is `least` times a power of two, and it lies on a grid of quarters of its sides.
        """
        sides = self.sides * (least * 2 ** round(np.log2(self.share / least)) / self.share) ** 0.5
        middle = np.round((self.corner + self.sides / 2) / sides * 4) * sides / 4
        return _between(middle - sides / 2, middle + sides / 2)

    def place(self, x: float, y: float) -> tuple[float, float]:
        """A point from 0 to 1 across the frame, as one from 0 to 1 across this."""
        across, down = ((np.array([x, y]) - self.corner) / self.sides).tolist()
        return across, down

    def cut(self, picture: Bytes, side: int) -> Bytes:
        """This part of the frame's picture as a square, black where it sticks out."""
        shrink = min(side / float((self.sides * size_of(picture)).max()), 1)
        if shrink < 0.75:  # Warping alone would skip pixels.
            width, height = (max(round(length * shrink), 1) for length in size_of(picture))
            picture = resized(picture, (width, height))
        way = WHOLE._transform(size_of(picture), self, (side, side))
        return np.asarray(cv2.warpAffine(picture, way, (side, side), flags=cv2.INTER_CUBIC), "u1")

    def onto(self, other: Crop, logits: Floats, size: Size) -> Floats:
        """Log-odds that span this rectangle, as a picture of `size` that spans another."""
        if self == other:
            return np.asarray(cv2.resize(logits, size), np.float32)
        way = self._transform(size_of(logits), other, size)
        inside = cv2.warpAffine(np.ones_like(logits), way, size, flags=cv2.INTER_NEAREST)
        moved = cv2.warpAffine(logits, way, size, borderMode=cv2.BORDER_REPLICATE)
        return np.where(inside > 0, moved, np.float32(-SURE))

    def _transform(self, own: Size, other: Crop, size: Size) -> Floats:
        """From the points of a grid over this rectangle to those of a grid over the other."""
        scale = self.sides / other.sides * size / own
        shift = (self.corner - other.corner) / other.sides * size + scale / 2 - 0.5
        return np.column_stack([np.diag(scale), shift]).astype(np.float32)


WHOLE = Crop()


def _between(corner: Floats, opposite: Floats) -> Crop:
    """Rounded as it is stored, so that the end of a clip changes nothing."""
    return Crop(*np.array([*corner, *opposite], np.float32).tolist())
