"""Operations on maps of ids, in which 0 is the background."""

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.objects import IDS, Point
from c2f.stages.contract.types import Bools, Bytes, Size
from c2f.stages.imaging.arrays import around, distance_to, size_of

SQUARE, NEARBY = np.ones((3, 3), np.uint8), np.ones((7, 7), np.uint8)


def areas(ids: Bytes) -> NDArray[np.int32]:
    """How many pixels have each id. The background's are not counted."""
    counts = np.zeros(IDS, np.int32)
    if box := around(ids):
        counts[1:] = cv2.calcHist([ids[box]], [0], None, [IDS], [0, IDS]).ravel()[1:]
    return counts


def translated(ids: Bytes, table: NDArray[np.generic]) -> Bytes:
    """Each id replaced by its entry in a table of 256 bytes."""
    return np.asarray(cv2.LUT(ids, table.astype(np.uint8)), np.uint8)


def stretched(ids: Bytes, size: Size) -> Bytes:
    """The map at another size, without mixing any ids."""
    return np.asarray(cv2.resize(ids, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)


def undivided(mask: Bytes, number: int) -> Bytes:
    """One id wherever the mask is not 0."""
    return np.asarray(cv2.threshold(mask, 0, number, cv2.THRESH_BINARY)[1], np.uint8)


def divided(mask: Bytes, ids: Bytes) -> Bytes:
    """Wherever the mask is not 0, the id of the nearest object in a map that may be smaller."""

    def within_mask(nearest: Bytes) -> Bytes:
        return np.asarray(cv2.copyTo(_smoothly_stretched(nearest, ids, size_of(mask)), mask), "u1")

    # Most masks lie within a few pixels of their objects, and then this is much quicker.
    near = within_mask(np.where(ids, ids, cv2.dilate(ids, NEARBY)))
    return near if cv2.countNonZero(near) == cv2.countNonZero(mask) else within_mask(filled(ids))


def filled[T: np.integer](ids: NDArray[T]) -> NDArray[T]:
    """Every pixel with the id of the object nearest to it. The map must hold one."""
    _, nearest = cv2.distanceTransformWithLabels(
        (ids == 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(ids[ids > 0].take(nearest - 1))


def deepest(mask: Bools) -> Point:
    """The pixel that lies furthest inside a mask, which must not be empty."""
    rows, columns = around(mask) or (slice(0), slice(0))
    depth = distance_to(~np.pad(mask[rows, columns], 1))
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    return columns.start + int(x) - 1, rows.start + int(y) - 1


def rescaled(point: Point, old: Size, new: Size) -> Point:
    """The pixel of a frame of the `new` size that holds the middle of one of the `old` size."""
    x, y = (min(int((p + 0.5) * n / o), n - 1) for p, o, n in zip(point, old, new, strict=True))
    return x, y


def _smoothly_stretched(nearest: Bytes, ids: Bytes, size: Size) -> Bytes:
    """The map `nearest` at a larger size, without steps where two of the objects `ids` touch."""
    large, scale = stretched(nearest, size), size[0] / ids.shape[1]
    if scale > 2 and (seam := around((cv2.dilate(ids, SQUARE) > ids) & (ids > 0), 2)):
        rows, columns = (slice(int(side.start * scale), int(side.stop * scale)) for side in seam)
        smooth = cv2.medianBlur(large[rows, columns], 2 * int(scale) + 1)
        np.copyto(large[rows, columns], smooth, where=smooth > 0)
    return large
