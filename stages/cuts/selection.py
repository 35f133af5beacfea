"""Find the part or the thing that a stroke was drawn on.

A selection stays within its domain, which is the part of the frame that the stroke could change:
its object for a stroke that drops, and the background for one that keeps.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import cv2
import numpy as np

from c2f.stages.contract.types import Bools, Box, Bytes, Floats, Labels
from c2f.stages.cuts.graph_cut import CERTAIN, boundary_costs, cut
from c2f.stages.cuts.mixtures import Mixture, samples
from c2f.stages.imaging.arrays import around, distance_to, overlap, touching

COMPONENTS, SAMPLES, ROUNDS = 5, 1500, 4
"""Gaussians in a colour model, pixels that it is fitted to, and rounds of fitting and cutting."""
SMOOTHNESS, STIFFNESS = 2, 0.15
"""The cost of a selection's outline, as in the parameters of `grabcut`."""
COLOUR_LIMIT = 3
"""The most log-odds that colour may give a pixel."""
NEAR, MOST_NEAR = 2.5, 12
"""A stroke reaches this many brush radii beyond itself, but at most this many pixels. Pixels
further off are selected only if their colour speaks for it."""
FURTHEST = 4
"""Nothing is selected at more than this many times that distance."""
FINE = 2
"""A brush of a smaller radius is meant for details, and never selects a whole object."""
HAIRLINE = 1
"""A brush of at most this radius selects only what it paints."""
CLICK = 3
"""A click counts as a brush of at least this radius."""
RADII = 8 * 1.4 ** np.arange(9)
"""The distances from a stroke, in pixels, within which a whole object is sought in turn."""

type Colours = tuple[Mixture, Mixture]
"""The colour models of a selection, and of the rest of its domain."""


@dataclass(frozen=True)
class Canvas:
    """One frame, and the domain within which to select."""

    picture: Bytes
    supervoxels: Labels | None
    domain: Bools

    @classmethod
    def of(cls, picture: Bytes) -> Self:
        """A whole frame, whose pixels each count by themselves."""
        return cls(picture, None, np.ones(picture.shape[:2], bool))

    def cropped(self, box: Box) -> Canvas:
        supervoxels = None if self.supervoxels is None else self.supervoxels[box]
        return Canvas(self.picture[box], supervoxels, self.domain[box])

    def colours(self, region: Bools, rest: Bools) -> Colours | None:
        """Fit a colour model to each of two areas, unless one is empty."""
        if not (region.any() and rest.any()):
            return None
        sides = (samples(self.picture, side, SAMPLES) for side in (region, rest))
        first, second = (Mixture.start(terms, COMPONENTS).refit(terms) for terms in sides)
        return first, second

    def cut(self, box: Box, prior: Floats, colours: Colours, weight: float) -> Bools:
        """The best selection in the box, given its pixels' prior log-odds and their colours."""
        domain, region = self.domain[box], np.zeros_like(self.domain)
        terms = samples(self.picture[box], domain)
        odds = colour_odds(terms, colours)
        if self.supervoxels is not None:
            odds = pooled(odds, self.supervoxels[box][domain])
        logits = np.full(domain.shape, -CERTAIN)
        logits[domain] = prior[domain] + weight * odds
        costs = boundary_costs(self.picture[box], SMOOTHNESS, STIFFNESS)
        # The domain's own outline is there already, so following it costs nothing.
        costs *= cv2.erode(domain.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        region[box] = cut(logits, costs)
        return region


def colour_odds(terms: Floats, colours: Colours) -> Floats:
    """The log-odds that each sample's colour gives for the selection."""
    odds = colours[0].log_density(terms) - colours[1].log_density(terms)
    return np.asarray(np.clip(odds, -COLOUR_LIMIT, COLOUR_LIMIT))


def pooled(values: Floats, supervoxels: Labels) -> Floats:
    """Each pixel's value, moved half way to the mean of its supervoxel."""
    means = np.bincount(supervoxels, values) / np.maximum(np.bincount(supervoxels), 1)
    return np.asarray((values + means[supervoxels]) / 2, np.float32)


def separate_object(canvas: Canvas, stroke: Bools) -> Bools | None:
    """The largest thing under the stroke that stands out from its surroundings, if any does.

    GrabCut is run within ever larger discs around the stroke. Its result is taken for an object
    if two discs in a row give nearly the same one, and it reaches the rim of neither.
    """
    distance = distance_to(stroke)
    if (distance[~canvas.domain] < 3).any() or _radius(stroke) < FINE:
        return None
    found = []
    for radius in RADII:
        prior = np.where(distance < radius, np.float32(0), -CERTAIN)
        region = grown(canvas, stroke, distance < radius, prior, distance < 1.5 * radius)
        found.append((region, distance[region].max() < radius - 2))
    stable = [
        second
        for (first, is_inside), (second, is_still_inside) in pairwise(found)
        if is_inside and is_still_inside and overlap(first, second) > 0.85
    ]
    return stable[-1] if stable and stable[-1].sum() > 2 * stroke.sum() else None


def part(canvas: Canvas, stroke: Bools, barred: Bools) -> Bools:
    """Grow a stroke over what is near it, joined to it and coloured like it, except `barred`."""
    if not (box := around(stroke, 1)) or (radius := _radius(stroke[box])) <= HAIRLINE:
        return stroke
    near, region = min(NEAR * radius, MOST_NEAR), stroke.copy()
    box = around(stroke, int(FURTHEST * near)) or box
    distance = distance_to(stroke[box]) / near
    prior = np.interp(distance, [0, 1, 2, FURTHEST], [0.6, -0.6, -1.3, -2]).astype(np.float32)
    prior[barred[box]] = -CERTAIN
    local, start = canvas.cropped(box), stroke[box]
    region[box] = grown(local, start, start, prior, local.domain, unknown=distance <= 1)
    return region


def _radius(stroke: Bools) -> float:
    """The radius of the brush, which hints at the size of what the user means to select."""
    radius = float(np.percentile(distance_to(~stroke)[stroke], 90))
    return max(radius, CLICK) if np.ptp(np.argwhere(stroke), axis=0).max() <= 2 * CLICK else radius


def grown(
    canvas: Canvas,
    stroke: Bools,
    start: Bools,
    prior: Floats,
    within: Bools,
    unknown: Bools | None = None,
    is_joined: bool = True,
) -> Bools:
    """Run GrabCut from `start` inside `within`, keeping only what `is_joined` to the stroke.

    In the first round, the `unknown` pixels are left out of the background's colour model.
    """
    prior, region = np.where(stroke, CERTAIN, prior), (start & canvas.domain) | stroke
    excluded, box = region if unknown is None else unknown, around(within, 1)
    for _ in range(ROUNDS):
        colours = canvas.colours(region, canvas.domain & within & ~excluded)
        if not (colours and box):
            break
        before, region = excluded, canvas.cut(box, prior[box], colours, 0.6)
        excluded = region = (touching(region, stroke) if is_joined else region) | stroke
        if np.array_equal(before, region):
            break
    return region
