"""Let the pixels around where a pixel lies in a keyframe vote on it."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Bytes = NDArray[np.uint8]
type Floats = NDArray[np.float32]

VOTERS = 24
GOLDEN_ANGLE = 2.39996
OTHER_SIDE = 0.3
"""What a vote counts from a pixel that the motion's mask puts on the other side."""


def votes(
    here: Bytes,
    there: Bytes,
    beliefs: Bytes,
    towards: Floats,
    is_open: NDArray[np.bool_],
    radius: float,
    tolerance: float,
) -> Floats:
    """(H, W, 2): the weighted sum of the beliefs, and the weights' sum, which is at most 1.

    here, there: (H, W, 4), the colours and the mask of a frame and of the keyframe.
    A vote counts 1/e at `radius` pixels from where `towards` leads, or `tolerance` levels apart.
    """
    offsets, nearness = spiral(radius)
    likeness = np.exp(np.arange(3 * 255 + 1, dtype=np.float32) / np.float32(-tolerance))
    sums = np.zeros((*beliefs.shape, 2), np.float32)
    _votes(here, there, beliefs, towards, is_open, offsets, nearness, likeness, sums)
    return sums


def spiral(radius: float) -> tuple[NDArray[np.int64], Floats]:
    """The voters' (x, y) offsets, densest in the middle, and their weights."""
    turn = np.arange(VOTERS)
    distance, angle = 2 * turn / VOTERS, turn * GOLDEN_ANGLE
    offsets = radius * distance[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    weights = np.exp(-distance).astype(np.float32)
    return np.rint(offsets).astype(np.int64), weights / weights.sum()


@njit(cache=True, nogil=True, fastmath=True)
def _votes(
    here: Bytes,
    there: Bytes,
    beliefs: Bytes,
    towards: Floats,
    is_open: NDArray[np.bool_],
    offsets: NDArray[np.int64],
    nearness: Floats,
    likeness: Floats,
    sums: Floats,
) -> None:
    height, width = is_open.shape
    for y in range(height):
        for x in range(width):
            if not is_open[y, x]:
                continue
            column, row = x + round(towards[y, x, 0]), y + round(towards[y, x, 1])
            belief, total = 0.0, 0.0
            for voter in range(len(offsets)):
                u, v = column + offsets[voter, 0], row + offsets[voter, 1]
                if 0 <= u < width and 0 <= v < height:
                    apart = 0
                    for channel in range(3):
                        apart += abs(int(np.int32(here[y, x, channel]) - there[v, u, channel]))
                    weight = likeness[apart] * nearness[voter]
                    weight *= 1 if here[y, x, 3] == there[v, u, 3] else OTHER_SIDE
                    belief += weight * beliefs[v, u]
                    total += weight
            sums[y, x, 0], sums[y, x, 1] = belief / 255, total
