"""A simulated user, who clicks on objects, and draws along the middle of a mask's largest error."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.objects import Point
from c2f.stages.contract.strokes import Stroke
from c2f.stages.contract.types import Bools
from c2f.stages.imaging.arrays import distance_to

WIDEST_BRUSH = 0.015
"""The largest radius, as a share of the frame's diagonal."""
MIDDLE = 1 / 3
"""The stroke stays where the error is at least this deep, as a share of its greatest depth."""
CLICKS = 3


def clicks_on(truth: Bools) -> tuple[Point, ...]:
    """Clicks on an object, each where its depth times its distance from the others is greatest."""
    depth, clicked = distance_to(~np.pad(truth, 1))[1:-1, 1:-1], np.zeros_like(truth)
    clicks: list[Point] = []
    for _ in range(min(CLICKS, int(truth.sum()))):
        worth = depth * distance_to(clicked) if clicks else depth
        y, x = np.unravel_index(worth.argmax(), truth.shape)
        clicked[y, x] = True
        clicks.append((int(x), int(y)))
    return tuple(clicks)


def largest_error(mask: Bools, truth: Bools) -> Bools:
    """The largest connected part that the mask misses, or that it has too many."""
    return max(_largest(truth & ~mask), _largest(mask & ~truth), key=np.count_nonzero)


def stroke_for(mask: Bools, truth: Bools) -> Stroke | None:
    """The stroke that this user draws, or None if the mask is right."""
    if not (error := largest_error(mask, truth)).any():
        return None
    is_keep = truth[error].any()
    # Padded, so that the frame's edge counts as the error's edge.
    padded = np.pad(error, 1).view(np.uint8)
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    line = _middle_line(_largest(depth >= MIDDLE * depth.max()))
    room = float(depth[line[:, 1], line[:, 0]].min())
    radius = int(min(room - 2, room * 2 / 3, WIDEST_BRUSH * math.hypot(*mask.shape)))
    corners = cv2.approxPolyDP(line, 1 if radius > 0 else 0, closed=False)[:, 0]
    return Stroke(
        kind="keep" if is_keep else "drop", points=corners.tolist(), radius=max(radius, 1)
    )


def _largest(mask: Bools) -> Bools:
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return mask if count == 1 else np.asarray(labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())


def _middle_line(region: Bools) -> NDArray[np.int32]:
    """(x, y) along the longest path in a connected region's skeleton."""
    from skimage.graph import MCP_Geometric
    from skimage.morphology import skeletonize

    skeleton = skeletonize(region)
    paths = MCP_Geometric(np.where(skeleton, 1.0, -1.0))
    end = tuple(np.argwhere(skeleton)[0])
    # The point farthest from any point is one end, and the farthest from that is the other.
    for _ in range(2):
        lengths, _ = paths.find_costs([end])
        end = np.unravel_index(np.where(np.isfinite(lengths), lengths, -1).argmax(), region.shape)
    return np.array(paths.traceback(end), np.int32)[:, ::-1].copy()
