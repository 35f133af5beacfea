"""Crops of the full-size frame, for a closer look at small objects."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import cv2
import numpy as np

from c2f.stages.contract.types import Bools, Box, Floats, Size
from c2f.stages.imaging.arrays import around, size_of
from c2f.stages.models.segmenter import SURE

MARGIN = 0.2
"""A crop reaches this share of its object's longer side beyond the object."""
MOST_OBLONG = 1.6
"""Its longer side is at most this many times the shorter, if the frame allows."""
LEAST_SIDE = 0.2
"""Its sides are at least this share of the frame's shorter side."""


@dataclass(frozen=True)
class Crop:
    """A part of a frame of this displayed `size`, and the objects that it was made for."""

    box: Box
    size: Size
    ids: tuple[int, ...] = ()

    @classmethod
    def around(cls, mask: Bools, size: Size, *ids: int) -> Self:
        """mask: of any size, spanning the frame, and not empty."""
        whole = np.array(size[::-1])
        ends = np.array([(span.start, span.stop) for span in around(mask) or ()])
        ends = ends * (whole / mask.shape)[:, None]
        sides = np.ptp(ends, axis=1)
        sides += 2 * MARGIN * sides.max()
        least = max(sides.max() / MOST_OBLONG, LEAST_SIDE * min(size))
        sides = np.minimum(np.ceil(np.maximum(sides, least)), whole).astype(int)
        top, left = np.clip(ends.mean(axis=1) - sides / 2, 0, whole - sides).astype(int)
        return cls(np.s_[top : top + sides[0], left : left + sides[1]], size, ids)

    @property
    def share(self) -> float:
        """How much of the frame it covers."""
        rows, columns = (span.stop - span.start for span in self.box)
        return float(rows * columns / (self.size[0] * self.size[1]))

    def joined(self, other: Crop) -> Crop:
        pairs = zip(self.box, other.box, strict=True)
        rows, columns = (slice(min(a.start, b.start), max(a.stop, b.stop)) for a, b in pairs)
        return Crop((rows, columns), self.size, self.ids + other.ids)

    def inward(self, logits: Floats, grid: int) -> Floats:
        """Log-odds that span the frame, as a square grid that spans the crop."""
        way = self._transform((grid, grid), size_of(logits))
        return _warped(logits, way, (grid, grid), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    def outward(self, logits: Floats, size: Size) -> Floats:
        """Log-odds that span the crop, as a picture of `size` that spans the frame."""
        way = self._transform(size_of(logits), size)
        inside = cv2.warpAffine(np.ones_like(logits), way, size, flags=cv2.INTER_NEAREST)
        return np.where(inside > 0, _warped(logits, way, size, cv2.INTER_LINEAR), np.float32(-SURE))

    def place(self, x: float, y: float) -> tuple[float, float]:
        """A point in displayed pixels, from 0 to 1 across the crop."""
        pairs = zip((x, y), self.box[::-1], strict=True)
        across, down = ((at - span.start) / (span.stop - span.start) for at, span in pairs)
        return across, down

    def _transform(self, own: Size, whole: Size) -> Floats:
        """From the points of a grid over the crop to those of a grid over the frame."""
        ends = np.array([(span.start, span.stop) for span in self.box[::-1]]).T / self.size * whole
        scale = (ends[1] - ends[0]) / own
        return np.column_stack([np.diag(scale), ends[0] + scale / 2 - 0.5]).astype(np.float32)


def fewest(crops: Iterable[Crop], largest: float, most: int) -> list[Crop]:
    """Join crops while that keeps them within the `largest` share of the frame.

    Returns at most `most` of those that are that small, the ones with the most objects first.
    """
    left = [crop for crop in crops if crop.share <= largest]
    while len(left) > 1:
        first, second = min(combinations(left, 2), key=lambda pair: Crop.joined(*pair).share)
        if (both := first.joined(second)).share > largest:
            break
        left = [both, *(crop for crop in left if crop not in (first, second))]
    return sorted(left, key=lambda crop: (-len(crop.ids), -crop.share))[:most]


def _warped(logits: Floats, way: Floats, size: Size, how: int) -> Floats:
    moved = cv2.warpAffine(logits, way, size, flags=how, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(moved, np.float32)
