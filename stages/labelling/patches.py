"""Follow the parts that corrections mark, all in one map, so that their number hardly matters.

A patch lies on its ground, which is its object if it drops, and usually the background if it keeps.
Only there can it gain pixels. Elsewhere it is carried along, in case it is needed again.
"""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.objects import IDS
from c2f.stages.contract.strokes import DROP, KEEP
from c2f.stages.contract.types import Bools, Box, Bytes, Floats, Labels, Size
from c2f.stages.cuts.graph_cut import CERTAIN, boundary_costs, cut
from c2f.stages.cuts.mixtures import TERMS, Mixture, samples
from c2f.stages.cuts.selection import (
    COLOUR_LIMIT,
    COMPONENTS,
    SAMPLES,
    SMOOTHNESS,
    STIFFNESS,
    Canvas,
    colour_odds,
    pooled,
)
from c2f.stages.imaging.arrays import around, distance_to, size_of, touching
from c2f.stages.imaging.warping import agreement, carried, fetched
from c2f.stages.labelling.depths import redrawn
from c2f.stages.labelling.maps import areas, filled

STRONGEST, AGEING = 127, 10
"""An edit's strength on its own frame, and how fast that falls with the logarithm of its age."""
MOST_OF_AN_OBJECT = 0.8
"""Patches that come to cover more than this share of an object are not applied to it."""
REACH, EDGE = 12, 2
"""A patch is sought within REACH pixels of where the flow brings it. The flow speaks fully for or
against a pixel that lies EDGE pixels from that outline."""
COLOUR_WEIGHT = 0.6
"""How much colour counts against the flow, if it tells the patch from its surroundings."""
GROWTH_DOUBT, MOST_GROWTH = 1.5, 1.5
"""The most log-odds against a pixel, times the logarithm of its patch's growth in area.
At MOST_GROWTH times its first area, a patch gains no pixel at all."""
UPKEEP, FITS = 0.3, 0.5
"""Warping wears a patch down. It gets up to UPKEEP log-odds back, if the flow fits this well."""
MISFITS = 0.15
"""Where the flow fits worse than this, even the innermost pixel of a patch may be lost."""
FEW = 60
"""Colours that were learnt from only this many pixels count half."""
LARGE = 400
"""From this area up, a patch's outline has its full cost, and its surroundings are learnt anew."""
SLACK, FADING = 8, 2
"""A patch that strays this many pixels further from its object than it began shrinks by FADING
pixels a frame."""
PIXELS_A_PATCH = 16
"""The scan's state has room for a patch in every so many pixels of the frame."""

PATCH = np.dtype(
    [
        *((name, "i4") for name in ("sign", "owner", "ground", "reach", "age", "area")),
        ("start", "i4"),  # Its number among those begun on its frame. With its age, this names it.
        ("gap", "f4"),  # Its distance from its owner, and like the area, on its first frame.
        ("trust", "f4"),  # How well colour told it from its surroundings there, from 0 to 1.
        ("colours", "f4", (2, COMPONENTS, TERMS)),
    ]
)

type Numbers = NDArray[Any]


@dataclass(frozen=True)
class Scene:
    """A frame, with the ids of its kept objects."""

    picture: Bytes
    supervoxels: Labels
    ids: Bytes


def ground_of(sign: int, owner: int, under: Bytes) -> int:
    """The id that a patch lies on, given the ids under it.

    A keep that lies on an object overrules a drop there, or takes a part from that object.
    """
    if sign == DROP:
        return owner
    counts = np.bincount(under, minlength=IDS)
    counts[owner] //= 9 if owner else 1  # Where it overlaps its own object, it adds the rest.
    return int(counts.argmax())


@dataclass
class Patches:
    table: NDArray[Any]
    """A PATCH for each number. The first stands for none."""
    numbers: Numbers
    """The number of the nearest patch, for each pixel within REACH of one."""
    depth: Floats
    """How far inside a patch each pixel lies, negative outside."""
    picture: Bytes
    """The frame that the patches lie on."""

    @classmethod
    def none(cls, size: Size) -> Self:
        numbers, depth = np.zeros(size[::-1], np.uint16), np.full(size[::-1], -1, np.float32)
        return cls(np.zeros(1, PATCH), numbers, depth, np.zeros((*size[::-1], 3), np.uint8))

    def __bool__(self) -> bool:
        return len(self.table) > 1

    def clear(self) -> None:
        vars(self).update(vars(self.none(size_of(self.depth))))

    def region(self, patch: Any) -> Bools:
        """Where a patch lies now. It is empty if the patch is lost."""
        is_it = (self.table["age"] == patch["age"]) & (self.table["start"] == patch["start"])
        return np.asarray(is_it[self.numbers] & (self.depth > 0))

    def place(self, patch: Any, scene: Scene, region: Bools) -> None:
        """Move a patch onto a region of the present frame, even if it was lost."""
        others = self.numbers * ((self.depth > 0) & ~self.region(patch))
        numbers = np.where(region, len(self.table), others)
        self.table, self.picture = np.append(self.table, patch), scene.picture
        self._settle(numbers)

    def pack(self) -> Bytes:
        table = np.zeros(self._room, PATCH)
        table[: len(self.table)] = self.table
        parts: tuple[NDArray[Any], ...] = self.depth, self.numbers, self.picture, table
        return np.concatenate([each.ravel().view(np.uint8) for each in parts])

    @classmethod
    def unpack(cls, state: Bytes, size: Size) -> Self:
        shape, ends = size[::-1], np.array([4, 6, 9]) * size[0] * size[1]
        depth, numbers, picture, table = np.split(state.copy(), ends)
        numbers, picture = numbers.view("u2").reshape(shape), picture.reshape(*shape, 3)
        used = table.view(PATCH)[: numbers.max() + 1]
        return cls(used, numbers, depth.view("f4").reshape(shape), picture)

    def add(
        self, scene: Scene, signs: NDArray[np.int8], owners: Bytes, reach: NDArray[Any]
    ) -> None:
        """Start a patch on each connected part that is marked, on top of the present ones."""
        parts, boxes = _parts(np.sign(signs) * (reach.astype(np.int64) * IDS + owners))
        new = np.zeros(len(boxes), PATCH)
        new["start"] = np.arange(len(new)) + 1
        for number, (patch, box) in enumerate(zip(new, boxes, strict=True), 1):
            region, ids = parts[box] == number, scene.ids[box]
            at = np.unravel_index(region.argmax(), region.shape)
            sign, owner = int(np.sign(signs[box][at])), int(owners[box][at])
            ground, gap = ground_of(sign, owner, ids[region]), distance_to(ids == owner)[region]
            patch["sign"], patch["owner"], patch["ground"] = sign, owner, ground
            patch["reach"], patch["area"], patch["gap"] = reach[box][at], region.sum(), gap.min()
            _learn_colours(patch, Canvas(scene.picture[box], None, ids == ground), region)
        numbers = np.where(parts, parts + len(self.table) - 1, self.numbers * (self.depth > 0))
        self.table, self.picture = np.concatenate([self.table, new]), scene.picture
        self._settle(numbers)

    def advance(self, scene: Scene, towards: Floats) -> None:
        """Find the patches on the scan's next frame, given that frame's flow `towards` the last."""
        match = agreement(fetched(self.picture, towards), scene.picture)
        self.picture = scene.picture
        self.table["age"] += 1
        self.depth, numbers = fetched(self.depth, towards), carried(self.numbers, towards)
        numbers = numbers * (self.table["age"] <= self.table["reach"])[numbers]
        if box := around(numbers > 0):
            self.numbers = numbers
            numbers[box] *= self._cut(scene, box, match[box])
        self._settle(numbers)

    def edits(self, ids: Bytes) -> Floats:
        """The frame's edits. They touch no other object, and never take all of one."""
        inside = self.depth > 0
        numbers, under = self.numbers[inside], ids[inside]
        sign, owner, ground = (self.table[key][numbers] for key in ("sign", "owner", "ground"))
        takes = (under == ground) & ((sign == DROP) | (under != owner))
        is_whole = np.bincount(under[takes], minlength=IDS) > MOST_OF_AN_OBJECT * areas(ids)
        applies = (under == 0) | np.where(takes, ~is_whole[under], under == owner)
        strength = np.maximum(STRONGEST - np.rint(AGEING * np.log1p(self.table["age"])), 1)
        found = np.zeros(ids.shape, np.float32)
        found[inside] = applies * sign * (strength[numbers] + owner / IDS)
        return found

    @property
    def _room(self) -> int:
        return min(self.depth.size // PIXELS_A_PATCH + 2, 2**16)

    def _cut(self, scene: Scene, box: Box, match: Floats) -> Bools:
        """Which pixels of the box are in a patch, by one minimum cut for all of them.

        match: how well the flow fits each of those pixels, from 0 to 1.
        """
        table, near, ids = self.table, self.numbers[box] > 0, scene.ids[box]
        numbers, depth = self.numbers[box][near], self.depth[box][near]
        peaks = np.full(len(table), -np.inf, np.float32)
        np.maximum.at(peaks, numbers, depth)
        # Warping blurs, and the smallest patches would fall between the pixels.
        is_core = (depth == peaks[numbers]) & (depth > -1)
        depth = np.where(is_core & (match[near] > MISFITS), np.maximum(depth, EDGE), depth)
        expected, on_ground = depth > 0, ids[near] == table["ground"][numbers]

        def total(values: NDArray[Any]) -> NDArray[Any]:
            return np.bincount(numbers, values, len(table))

        first, area = np.maximum(table["area"], 1), np.maximum(total(expected), 1)
        fit = total(match[near] * expected) / area
        growth = total(expected & on_ground) / first
        # The log-odds that move a disc's outline back to its first area. More would overshoot.
        pull = np.minimum(np.sqrt(first / np.pi) / 2 / EDGE, GROWTH_DOUBT)
        bias = np.clip(pull * np.log(first / area), 0, UPKEEP) * (fit > FITS)
        bias -= pull * np.log(np.maximum(growth, 1))
        odds = self._colour_odds(samples(scene.picture[box], near), numbers, on_ground, depth)
        odds = COLOUR_WEIGHT * table["trust"][numbers] * pooled(odds, scene.supervoxels[box][near])
        has_strayed = self._strayed(ids, near, numbers, expected)[numbers]
        depth = depth - FADING * has_strayed
        own = np.clip(depth / EDGE, -1, 1) * (1 + match[near]) / 2 + bias[numbers]
        own += np.where(on_ground, odds, np.minimum(odds, 0))
        may_gain = on_ground & ~has_strayed & (growth < MOST_GROWTH)[numbers]
        logits, smoothness = np.full(near.shape, -CERTAIN), np.zeros(near.shape, np.float32)
        logits[near] = np.where(may_gain | (depth > 0), own, -CERTAIN)
        smoothness[near] = np.minimum(area / LARGE, 1)[numbers] * on_ground
        # Where its ground ends there is an outline already, so following that costs nothing.
        costs = boundary_costs(scene.picture, SMOOTHNESS, STIFFNESS)[:, *box]
        costs = (costs * cv2.erode(smoothness, np.ones((3, 3), np.uint8))).astype(np.int32)
        seeds = np.zeros_like(near)
        seeds[near] = expected
        return touching(cut(logits, costs), seeds)

    def _colour_odds(
        self, terms: Floats, numbers: Numbers, on_ground: Bools, depth: Floats
    ) -> Floats:
        """What each pixel's colour says about its belonging to the patch nearest to it."""
        order, odds = np.argsort(numbers, kind="stable"), np.zeros(len(numbers), np.float32)
        for pixels in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
            patch = self.table[numbers[pixels[0]]]
            own, rest = map(Mixture, patch["colours"])
            outside = pixels[on_ground[pixels] & (depth[pixels] < -EDGE)]
            if patch["ground"] == 0 and patch["area"] >= LARGE and len(outside) > LARGE:
                rest = rest.refit(terms[:, outside[:: len(outside) // SAMPLES + 1]])
                patch["colours"][1] = rest.padded(COMPONENTS)
            odds[pixels] = colour_odds(terms[:, pixels], (own, rest))
        return odds

    def _strayed(self, ids: Bytes, near: Bools, numbers: Numbers, expected: Bools) -> Bools:
        """For each patch, whether it keeps a part that has come away from its object."""
        table, gaps = self.table, np.full(len(self.table), np.inf, np.float32)
        is_tied = (table["sign"] == KEEP) & (table["owner"] > 0) & (table["gap"] < 2 * REACH)
        for owner in np.unique(table["owner"][is_tied]):
            own = expected & (table["owner"][numbers] == owner)
            np.minimum.at(gaps, numbers[own], distance_to(ids == owner)[near][own])
        return np.asarray(is_tied & (gaps > table["gap"] + SLACK))

    def _settle(self, numbers: NDArray[Any]) -> None:
        """Take on the patches that a map shows, and forget the others."""
        sizes = np.bincount(numbers[numbers > 0], minlength=len(self.table))
        alive = np.sort(np.argsort(-sizes, kind="stable")[: self._room - 1])
        alive = np.concatenate([[0], alive[sizes[alive] > 0]])
        renumbered = np.zeros(len(self.table), np.uint16)
        renumbered[alive] = range(len(alive))
        self.table, self.numbers = self.table[alive], renumbered[numbers]
        old, self.depth = self.depth, np.full_like(self.depth, -REACH)
        if box := around(self.numbers > 0, REACH + 1):
            self.depth[box] = np.maximum(redrawn(old[box], self.numbers[box] > 0), -REACH)
            self.numbers[box] = filled(self.numbers[box]) * (self.depth[box] > -REACH)


def _parts(kinds: Numbers) -> tuple[Numbers, list[Box]]:
    """Number the connected parts of each kind but 0 from 1, and give a wide box around each."""
    parts, boxes, margin = np.zeros(kinds.shape, np.int32), list[Box](), 2 * REACH
    for kind in np.unique(kinds[kinds != 0]):
        _, own, stats, _ = cv2.connectedComponentsWithStats((kinds == kind).view(np.uint8))
        parts[own > 0] = own[own > 0] + len(boxes)
        for x, y, width, height, _ in stats[1:]:
            rows = slice(max(y - margin, 0), y + height + margin)
            boxes.append((rows, slice(max(x - margin, 0), x + width + margin)))
    return parts, boxes


def _learn_colours(patch: Any, canvas: Canvas, region: Bools) -> None:
    """Give a new patch its colour models, and say how well they tell it from its surroundings."""
    rest = canvas.domain & ~region
    sides = region, rest if rest.any() else ~region
    if colours := canvas.colours(*sides):
        own, other = (colour_odds(samples(canvas.picture, s, SAMPLES), colours) for s in sides)
        patch["colours"] = [each.padded(COMPONENTS) for each in colours]
        patch["trust"] = max(float(own.mean() - other.mean()), 0) / (2 * COLOUR_LIMIT)
        patch["trust"] *= patch["area"] / (patch["area"] + FEW)
