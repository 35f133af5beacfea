"""Simple linear iterative clustering of a video volume."""

from collections.abc import Sequence

import numpy as np
from numba import njit, uint32
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Features = NDArray[np.int16]
type Labels = NDArray[np.uint16]

X, Y, Z, L, A, B, U, V = range(8)

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def slic(
    features: Features,
    side: float,
    depth: int,
    weights: Sequence[float],
    iterations: int,
    fragment: int = 0,
    drift: float = 0,
) -> Labels:
    """Cluster (T, 5, H, W) features L, a, b, u, v, searching 2·side x 2·side x 2·depth.

    weights: of dz², dL², da², db², du² and dv², where dx² and dy² weigh 1.
    fragment: pieces of fewer pixels than this in a frame are merged.
    drift: pixels a frame that a search region moves for each unit of u and v. Returns (T, H, W).
    """
    shape = features[:, 0].shape
    steps = depth, side, side
    counts = [max(round(n / step), 1) for n, step in zip(shape, steps, strict=True)]
    cells = [np.arange(n) * count // n for n, count in zip(shape, counts, strict=True)]
    z, y, x = (cell.astype(np.uint16) for cell in np.ix_(*cells))
    labels = (z * counts[1] + y) * counts[2] + x
    centres = np.zeros((np.prod(counts), 8), np.float32)
    scales = np.array(weights, np.float32)
    for left in reversed(range(iterations)):
        _average(features, labels, centres)
        # Until the last round, only the rows that the next mean reads matter.
        _assign(features, centres, scales, float(side), depth, float(drift), 1 + (left > 0), labels)
    if fragment > 1:
        for frame in labels:
            _merge_fragments(frame.ravel(), shape[2], centres, fragment)
    return np.asarray(labels, np.uint16)


@kernel
def _average(features: Features, labels: Labels, centres: Floats) -> None:
    """Move each centre to the mean of its voxels, reading only every other row and column."""
    sums = np.zeros((len(centres), 9))
    for t in range(labels.shape[0]):
        for y in range(t % 2, labels.shape[1], 2):
            for x in range(t // 2 % 2, labels.shape[2], 2):
                k = labels[t, y, x]
                sums[k, X] += x
                sums[k, Y] += y
                sums[k, Z] += t
                for channel in range(5):
                    sums[k, L + channel] += features[t, channel, y, x]
                sums[k, 8] += 1
    for k in range(len(centres)):
        if sums[k, 8]:
            for column in range(8):
                centres[k, column] = sums[k, column] / sums[k, 8]


@kernel
def _assign(
    features: Features,
    centres: Floats,
    weights: Floats,
    side: float,
    depth: int,
    drift: float,
    row_step: int,
    labels: Labels,
) -> None:
    """Give each voxel to the nearest centre whose search region holds it."""
    frames, height, width = labels.shape
    nearest = np.empty((height, width), np.float32)
    wz, wl, wa, wb, wu, wv = weights[0], weights[1], weights[2], weights[3], weights[4], weights[5]
    for t in range(frames):
        nearest.fill(1e30)
        planes, owners = features[t], labels[t]
        for k in range(len(centres)):
            dz = np.float32(t) - centres[k, Z]
            if abs(dz) > depth:
                continue
            cl, ca, cb = centres[k, L], centres[k, A], centres[k, B]
            cu, cv = centres[k, U], centres[k, V]
            shift = dz * np.float32(drift)
            cx, cy = centres[k, X] + shift * cu, centres[k, Y] + shift * cv
            # A run of whole vectors, with unsigned indices, lets the inner loop vectorise.
            run = min((int(2 * side) + 7) // 8 * 8, width)
            left = max(min(int(cx + 1 - run / 2), width - run), 0)
            top = max(int(cy - side + 1), 0)
            for y in range(top + (top + t) % row_step, min(int(cy + side + 1), height), row_step):
                base, row = wz * dz * dz + (np.float32(y) - cy) ** 2, uint32(y)
                for x in range(uint32(left), uint32(left + run)):
                    distance = (
                        base
                        + (np.float32(np.int32(x)) - cx) ** 2
                        + wl * (np.float32(planes[0, row, x]) - cl) ** 2
                        + wa * (np.float32(planes[1, row, x]) - ca) ** 2
                        + wb * (np.float32(planes[2, row, x]) - cb) ** 2
                        + wu * (np.float32(planes[3, row, x]) - cu) ** 2
                        + wv * (np.float32(planes[4, row, x]) - cv) ** 2
                    )
                    is_nearer = distance < nearest[row, x]
                    owners[row, x] = np.uint16(k) if is_nearer else owners[row, x]
                    nearest[row, x] = distance if is_nearer else nearest[row, x]


@kernel
def _merge_fragments(labels: Labels, width: int, centres: Floats, least: int) -> None:
    """Give each small connected piece of a flat frame to the neighbour nearest in colour.

    Only neighbours that are settled count, or a piece could join one that then moves away.
    """
    seen = np.zeros(labels.size, np.bool_)
    piece = np.empty(labels.size, np.int32)
    for start in range(labels.size):
        if seen[start]:
            continue
        own = heir = labels[start]
        seen[start], piece[0], size, done, closest = True, start, 1, 0, 1e30
        while done < size:
            at = piece[done]
            done += 1
            x = at % width
            for step in (-1, 1, -width, width):
                other = at + step
                if not 0 <= other < labels.size or (abs(step) == 1 and not 0 <= x + step < width):
                    continue
                if labels[other] == own:
                    if not seen[other]:
                        seen[other], piece[size] = True, other
                        size += 1
                elif size < least and seen[other]:
                    distance = 0.0
                    for column in (L, A, B):
                        distance += (centres[own, column] - centres[labels[other], column]) ** 2
                    if distance < closest:
                        heir, closest = labels[other], distance
        if size < least:
            for member in range(size):
                labels[piece[member]] = heir
