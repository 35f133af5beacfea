"""What is remembered of an object, so that it is known again after touching or hiding."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from c2f.stages.contract.types import Bools, Box, Bytes, Floats, Indices
from c2f.stages.imaging.arrays import around, size_of
from c2f.stages.imaging.warping import length, positions

LEVELS = 8
"""Each colour channel is counted in this many bins."""
FACTS = 14
PACKED = FACTS + LEVELS**3
LEARNING = 0.2
"""The share of an object's colours that each frame replaces, if all of it is seen."""
FORGETTING = 0.98
"""An object's largest area is multiplied by this in each frame."""
INERTIA = 0.5
"""The share of an object's velocity that each frame keeps."""
FRICTION = 0.7
"""The velocity of an object that is out of sight, and behind no other, falls by this each frame."""
IN_VIEW = 0.3
"""An object's velocity is measured only while this share of it can be seen."""


@dataclass(frozen=True)
class View:
    """One frame."""

    picture: Bytes
    towards: Floats
    """Its flow to the frame before."""

    def bins(self, box: Box) -> Indices:
        coarse = (self.picture[box] // (256 // LEVELS)).astype(np.intp)
        return (coarse[..., 0] * LEVELS + coarse[..., 1]) * LEVELS + coarse[..., 2]

    def colours(self, mask: Bools) -> Floats:
        """The share of the mask's pixels in each bin of colour."""
        counts = cv2.calcHist(
            [self.picture], [0, 1, 2], mask.view(np.uint8), [LEVELS] * 3, [0, 256] * 3
        ).ravel()
        return np.asarray(counts / counts.sum(), np.float32)

    def velocity(self, mask: Bools) -> Floats:
        """How far the mask's pixels have typically moved since the frame before."""
        box = around(mask) or np.s_[:, :]
        vectors = self.towards[box].view(np.complex64)[mask[box], 0]
        vectors = vectors[:: len(vectors) // 200 + 1]
        parts = np.sort([vectors.real, vectors.imag])
        return np.asarray(-parts[:, len(vectors) // 2], np.float32)


@dataclass
class Thing:
    id: int
    area: int
    """In pixels, when it was last apart from the others, as are `spread` and `colours`."""
    peak: int
    """Its largest area of late. An object that leaves the frame is remembered at this size."""
    unseen: int
    """For how many frames it has been out of sight."""
    apart: int
    """For how many frames it has been apart from the others, less those spent moving with one."""
    is_behind: bool
    """Whether it touched another object on the latest frame, or was hidden by one."""
    centre: Floats
    velocity: Floats
    spread: Floats
    """The covariance of its pixels' x and y."""
    colours: Floats

    @classmethod
    def first_seen(cls, number: int, mask: Bools, view: View) -> Self:
        area, centre, spread = _shape(mask)
        motion, colours = view.velocity(mask), view.colours(mask)
        return cls(number, area, area, 0, 0, False, centre, motion, spread, colours)

    def pack(self) -> Floats:
        facts = [self.id, self.area, self.peak, self.unseen, self.apart, self.is_behind]
        parts = facts, self.centre, self.velocity, self.spread.ravel(), self.colours
        return np.concatenate(parts, dtype=np.float32)

    @classmethod
    def unpack(cls, row: Floats) -> Self:
        facts, centre, velocity, spread, colours = np.split(row, [6, 8, 10, FACTS])
        number, area, peak, unseen, apart, is_behind = map(int, facts)
        arrays = centre, velocity, spread.reshape(2, 2), colours
        return cls(number, area, peak, unseen, apart, bool(is_behind), *arrays)

    def see(self, mask: Bools, view: View, is_apart: bool) -> None:
        """Learn from its pixels on a frame. Its shape and colours change only while it is apart."""
        area, centre, spread = _shape(mask)
        self.unseen, self.is_behind = 0, not is_apart
        if is_apart or area > IN_VIEW * self.area:
            self.velocity = INERTIA * self.velocity + (1 - INERTIA) * view.velocity(mask)
        if is_apart:
            self.area, self.centre, self.spread, self.apart = area, centre, spread, self.apart + 1
            self.peak = max(area, int(FORGETTING * self.peak))
            rate = LEARNING * area / self.peak
            self.colours = (1 - rate) * self.colours + rate * view.colours(mask)
        else:
            # The middle of what shows is the object's middle only as far as all of it shows.
            pull = np.float32(0.3 * min(area / self.area, self.area / area) ** 2)
            self.centre = self.centre + pull * (centre - self.centre)

    def miss(self, is_behind: bool) -> None:
        """Note a frame on which it is out of sight."""
        self.unseen, self.is_behind = self.unseen + 1, is_behind
        if not is_behind:
            self.velocity = FRICTION * self.velocity

    def likelihood(self, view: View, box: Box, expected: Bytes) -> Floats:
        """A score for each pixel of the box, which is higher where it is likelier this object's.

        expected: the ids that the flow brings from the frame before.
        """
        offset = positions(size_of(expected))[box] - self.centre
        # The outline of an ellipse lies two standard deviations from its middle.
        deviations = np.sqrt(((offset @ np.linalg.inv(self.spread)) * offset).sum(axis=-1))
        slip = length(view.towards[box] + self.velocity)
        score = (
            1.0 * (expected[box] == self.id)
            + 0.7 * np.log(self.colours + 1e-3).take(view.bins(box))
            - 1.0 * np.minimum(slip, 2)
            - 2.0 * np.maximum(deviations - 1.8, 0)
        )
        return np.asarray(score, np.float32)


def _shape(mask: Bools) -> tuple[int, Floats, Floats]:
    """A mask's area, its middle, and the covariance of its pixels' x and y."""
    moments = cv2.moments(mask.view(np.uint8))
    area = moments["m00"]
    centre = np.array([moments["m10"], moments["m01"]]) / area
    xx, xy, yy = (moments[name] / area for name in ("mu20", "mu11", "mu02"))
    return int(area), centre.astype(np.float32), np.array([[xx + 1, xy], [xy, yy + 1]], np.float32)
