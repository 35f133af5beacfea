"""Let the pixels around where a pixel lies in the keyframes vote on which object it is on."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Bytes = NDArray[np.uint8]
type Bools = NDArray[np.bool_]
type Floats = NDArray[np.float32]

VOTERS = 24
GOLDEN_ANGLE = 2.39996
UNLIKE = 1e-3
"""What a vote counts from a pixel of quite another colour. If all are so, the flow decides."""


def votes(
    here: Bytes,
    there: Bytes,
    towards: Floats,
    weights: Floats,
    wanted: Bools,
    is_open: Bools,
    radius: float,
    tolerance: float,
) -> tuple[Bytes, Floats]:
    """Each open pixel's object or 0, and how likely the pixel is on any of the `wanted` ones.

    here: (H, W, 3), a frame. towards: (K, H, W, 2), its flow to each keyframe.
    there: (K, H, W, 5), the keyframes' colours, their ids, and their chances from 0 to 255.
    A vote counts its keyframe's weight, and 1/e of that at `radius` pixels from where the flow
    leads, or if the colours are `tolerance` levels apart.
    """
    offsets, nearness = spiral(radius)
    likeness = (np.exp(np.arange(3 * 255 + 1) / -tolerance) + UNLIKE).astype(np.float32)
    ids, chances = np.zeros(is_open.shape, np.uint8), np.zeros(is_open.shape, np.float32)
    by_voter = np.outer(weights, nearness).astype(np.float32)
    _votes(here, there, towards, wanted, is_open, offsets, by_voter, likeness, ids, chances)
    return ids, chances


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
    towards: Floats,
    wanted: Bools,
    is_open: Bools,
    offsets: NDArray[np.int64],
    weights: Floats,
    likeness: Floats,
    ids: Bytes,
    chances: Floats,
) -> None:
    height, width = is_open.shape
    tally, named = np.zeros(256, np.float32), np.zeros(weights.size, np.uint8)
    for y in range(height):
        for x in range(width):
            if not is_open[y, x]:
                continue
            total, count = 0.0, 0
            for key in range(len(there)):
                column, row = x + round(towards[key, y, x, 0]), y + round(towards[key, y, x, 1])
                for voter in range(len(offsets)):
                    u = min(max(column + offsets[voter, 0], 0), width - 1)
                    v = min(max(row + offsets[voter, 1], 0), height - 1)
                    apart = 0
                    for channel in range(3):
                        apart += abs(int(np.int32(here[y, x, channel]) - there[key, v, u, channel]))
                    weight = likeness[apart] * weights[key, voter]
                    total += 255 * weight
                    id_, vote = there[key, v, u, 3], weight * there[key, v, u, 4]
                    if vote > 0:
                        if tally[id_] == 0:
                            named[count] = id_
                            count += 1
                        tally[id_] += vote
            on_wanted, on_any = 0.0, 0.0
            for id_ in named[:count]:
                on_wanted += tally[id_] * wanted[id_]
                on_any += tally[id_]
            chances[y, x], most = on_wanted / total, 0.0
            for id_ in named[:count]:
                may_win = on_any > total / 2 and wanted[id_] == (on_wanted > total / 2)
                if may_win and tally[id_] > most:
                    ids[y, x], most = id_, tally[id_]
                tally[id_] = 0
