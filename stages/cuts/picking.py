"""Outline the thing that clicks or a box point at, by its colours."""

from collections.abc import Sequence

import cv2
import numpy as np

from c2f.stages.contract.objects import Point
from c2f.stages.contract.types import Bools, Box, Bytes
from c2f.stages.cuts.graph_cut import CERTAIN
from c2f.stages.cuts.selection import CLICK, Canvas, grown, separate_object
from c2f.stages.imaging.arrays import distance_to, touching
from c2f.stages.labelling.maps import areas, deepest

LEAST_REACH = 0.06
"""Clicks on a thing that does not stand out reach at least this share of the frame's height."""
INSIDE, FILLS = 0.8, 0.25
"""A box means the found objects that lie this much inside it, if they fill this share of it."""


def clicked(picture: Bytes, on: Sequence[Point], off: Sequence[Point], found: Bytes) -> Bools:
    """The thing under the `on` clicks. A click on a found object means all of that object."""
    canvas, barred = Canvas.of(picture), _dots(off, found)
    known = np.isin(found, [found[y, x] for x, y in on if found[y, x]])
    if off and (known & barred).any():
        lean = np.tanh((distance_to(barred) - distance_to(_dots(on, found))) / 8)
        prior = np.where(known & ~barred, lean, -CERTAIN)
        known = grown(canvas, _dots(on, found) & known, prior > 0, prior, canvas.domain)
    if not (others := [(x, y) for x, y in on if not found[y, x]]):
        return known
    dots = _dots(others, found)
    if len(others) == 1:
        whole = separate_object(canvas, dots)
        if whole is not None and not (whole & barred).any():
            return known | whole
    hull = np.zeros_like(found)
    cv2.fillConvexPoly(hull, cv2.convexHull(np.array(on, np.int32)), 1)
    reach = max(np.ptp(on, axis=0).max() / 3, LEAST_REACH * min(found.shape))
    distance = distance_to(hull > 0) / reach
    prior = np.interp(distance, [0, 1, 2, 4], [0.5, 0, -0.7, -2]).astype(np.float32)
    prior[barred] = -CERTAIN
    return known | grown(canvas, dots, distance < 0.4, prior, distance < 4, unknown=distance < 1.5)


def boxed(
    picture: Bytes, box: Box, on: Sequence[Point], off: Sequence[Point], found: Bytes
) -> Bools:
    """The thing that fills the box. Clicks say what is part of it, and what is not."""
    inside, barred = np.zeros(found.shape, bool), _dots(off, found)
    inside[box] = True
    is_meant = areas(found[box]) > INSIDE * areas(found)
    is_meant[found[barred]] = False
    known, dots = is_meant[found] & inside, _dots(on, found)
    if known.sum() > FILLS * inside.sum() and all(known[y, x] for x, y in on):
        return np.asarray(known)
    depth = distance_to(~np.pad(inside, 1))[1:-1, 1:-1]
    prior = np.where(inside & ~barred, 0.6 * depth / depth.max() - 0.1, -CERTAIN)
    near = distance_to(inside) < depth.max() + 2
    canvas = Canvas.of(picture)
    region = grown(canvas, dots, inside & ~barred, prior.astype(np.float32), near, is_joined=False)
    if region.sum() < FILLS**2 * inside.sum():
        return np.asarray(inside & ~barred)  # Nothing in the box stands out from what is around it.
    return touching(region, dots | _dots([deepest(region)], found))


def _dots(points: Sequence[Point], like: Bytes) -> Bools:
    canvas = np.zeros_like(like)
    for point in points:
        cv2.circle(canvas, point, CLICK, 1, cv2.FILLED)
    return canvas > 0
