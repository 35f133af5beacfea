"""Find the thing that a stroke was drawn on, and find it again in another frame.

A selection lies within a domain: the automatic mask for a drop, the rest for a keep.
"""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from c2f.stages.contract.types import Bools, Box, Bytes, Floats, Labels
from c2f.stages.cuts.graph_cut import CERTAIN, boundary_costs, cut
from c2f.stages.cuts.mixtures import Mixture, samples
from c2f.stages.imaging.arrays import around, distance_to, overlap, pieces

COMPONENTS, SAMPLES, ROUNDS = 5, 1500, 4
SMOOTHNESS, STIFFNESS = 2, 0.15
COLOUR_LIMIT = 3
NEAR, MOST_NEAR = 2.5, 12
"""A pixel is more likely selected than not within this many brush radii, or at most pixels."""
FINE, HAIRLINE = 2, 1
"""Brush radii that are meant for details, and for lines with nothing around them to select."""
CLICK = 3
APART = 0.25
"""The share of the mask that must lie elsewhere for a piece of it to be a subject of its own."""
RADII = 8 * 1.4 ** np.arange(9)

type Colours = tuple[Mixture, Mixture]
"""Of the selection, and of the rest of its domain."""


@dataclass(frozen=True)
class Canvas:
    picture: Bytes
    supervoxels: Labels
    domain: Bools

    def colours(self, region: Bools, rest: Bools) -> Colours | None:
        if not (region.any() and rest.any()):
            return None
        sides = (samples(self.picture, side, SAMPLES) for side in (region, rest))
        first, second = (Mixture.start(terms, COMPONENTS).refit(terms) for terms in sides)
        return first, second

    def cut(self, box: Box, prior: Floats, colours: Colours, weight: float) -> Bools:
        """The best selection in the box, given its pixels' prior log-odds and their colours."""
        domain, region = self.domain[box], np.zeros_like(self.domain)
        terms, labels = samples(self.picture[box], domain), self.supervoxels[box][domain]
        own = colours[0].log_density(terms) - colours[1].log_density(terms)
        own = np.clip(own, -COLOUR_LIMIT, COLOUR_LIMIT)
        shared = np.bincount(labels, own) / np.maximum(np.bincount(labels), 1)
        logits = np.full(domain.shape, -CERTAIN)
        logits[domain] = prior[domain] + weight * (own + shared[labels]) / 2
        costs = boundary_costs(self.picture[box], SMOOTHNESS, STIFFNESS)
        # The domain's own outline is there already, so following it costs nothing.
        costs *= cv2.erode(domain.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        region[box] = cut(logits, costs)
        return region


def separate_subject(scene: Canvas, stroke: Bools) -> Bools | None:
    """The pieces of the mask whose middle the stroke is on, if other subjects lie apart."""
    touched = touching(scene.domain, stroke)
    depth = distance_to(~touched)
    is_in_middle = touched.any() and depth[stroke].max() > depth.max() / 2
    is_one_of_several = (scene.domain & ~touched).sum() > APART * scene.domain.sum()
    return touched if is_in_middle and is_one_of_several else None


def separate_object(scene: Canvas, stroke: Bools) -> Bools | None:
    """The largest thing under the stroke that stands out from its surroundings, if any does.

    GrabCut starts from ever larger discs. An object comes out the same from two in a row.
    """
    distance = distance_to(stroke)
    if (distance[~scene.domain] < 3).any() or _radius(stroke) < FINE:
        return None
    found = []
    for radius in RADII:
        prior = np.where(distance < radius, np.float32(0), -CERTAIN)
        region = _grown(scene, stroke, distance < radius, prior, distance < 1.5 * radius)
        found.append((region, distance[region].max() < radius - 2))
    stable = [
        second
        for (first, is_inside), (second, is_still_inside) in pairwise(found)
        if is_inside and is_still_inside and overlap(first, second) > 0.85
    ]
    return stable[-1] if stable and stable[-1].sum() > 2 * stroke.sum() else None


def part(scene: Canvas, stroke: Bools, barred: Bools) -> Bools:
    """Grow a stroke over what is joined to it and coloured like it, but not into `barred`."""
    if _radius(stroke) <= HAIRLINE:
        return stroke
    distance = distance_to(stroke) / min(NEAR * _radius(stroke), MOST_NEAR)
    prior = np.interp(distance, [0, 1, 2, 5], [0.6, -0.6, -1.3, -2]).astype(np.float32)
    prior[barred] = -CERTAIN
    return _grown(scene, stroke, stroke, prior, scene.domain, unknown=distance <= 1)


def touching(mask: Bools, seeds: Bools) -> Bools:
    piece = pieces(mask)
    return np.isin(piece, piece[seeds & mask])


def _radius(stroke: Bools) -> float:
    """A user picks a brush to suit the thing. A click, however small, says nothing of its size."""
    radius = float(np.percentile(distance_to(~stroke)[stroke], 90))
    return max(radius, CLICK) if np.ptp(np.argwhere(stroke), axis=0).max() <= 2 * CLICK else radius


def _grown(
    scene: Canvas,
    stroke: Bools,
    start: Bools,
    prior: Floats,
    within: Bools,
    unknown: Bools | None = None,
) -> Bools:
    """GrabCut from `start`. At first the `unknown` pixels teach neither colour model."""
    prior, region = np.where(stroke, CERTAIN, prior), (start & scene.domain) | stroke
    excluded, box = region if unknown is None else unknown, around(within, 1)
    for _ in range(ROUNDS):
        colours = scene.colours(region, scene.domain & within & ~excluded)
        if not (colours and box):
            break
        excluded = region = touching(scene.cut(box, prior[box], colours, 0.6), stroke) | stroke
    return region
