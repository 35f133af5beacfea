"""Minimum cut of an 8-connected grid, by Boykov and Kolmogorov's augmenting paths."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Ints = NDArray[np.int32]
type Small = NDArray[np.int8]

DIRECTIONS = ((1, 0), (0, 1), (1, 1), (-1, 1))
"""(dx, dy) to four of a pixel's neighbours. Arc number d leads there, and arc d ^ 4 leads back."""

SOURCE, SINK, FREE = 1, -1, 0
ROOT, ORPHAN = 8, 9
FAR = 1 << 30

kernel = njit(cache=True, nogil=True, error_model="numpy")


def minimum_cut(pull: Ints, links: Ints) -> NDArray[np.bool_]:
    """Return the (H, W) pixels on the source's side.

    pull: (H, W), a pixel's capacity from the source if positive, to the sink if negative.
    links: (4, H, W), the capacity between a pixel and its neighbour in each of DIRECTIONS.
    """
    height, width = pull.shape
    steps = np.array([dx + dy * (width + 2) for dx, dy in DIRECTIONS], np.int32)
    steps = np.concatenate([steps, -steps])
    excess = np.pad(pull, 1).ravel()
    capacity = np.zeros((excess.size, 8), np.int32)
    side = np.zeros(excess.size, np.int8)
    _connect(np.ascontiguousarray(links), steps, excess, capacity, side)
    _augment(steps, excess, capacity, side)
    return np.asarray(side.reshape(height + 2, width + 2)[1:-1, 1:-1] == SOURCE)


@kernel
def _connect(links: Ints, steps: Ints, excess: Ints, capacity: Ints, side: Small) -> None:
    """Fill in the arcs' capacities.

    A pixel whose pull exceeds the sum of its links is settled at once. Its links are removed, and
    become pulls on its neighbours.
    """
    _, height, width = links.shape
    for d in range(4):
        dx, dy = DIRECTIONS[d]
        for y in range(height - dy):
            for x in range(max(-dx, 0), width - max(dx, 0)):
                p = (y + 1) * (width + 2) + x + 1
                capacity[p, d] = capacity[p + steps[d], d ^ 4] = links[d, y, x]
    for p in range(width + 3, excess.size - width - 3):
        total = 0
        for d in range(8):
            total += capacity[p, d]
        if abs(excess[p]) > total:
            side[p] = SOURCE if excess[p] > 0 else SINK
            for d in range(8):
                excess[p + steps[d]] += side[p] * capacity[p, d]
                capacity[p, d] = capacity[p + steps[d], d ^ 4] = 0


@kernel
def _augment(steps: Ints, excess: Ints, capacity: Ints, side: Small) -> None:
    """Grow a tree from each terminal, push flow where they meet, and mend them."""
    count = excess.size
    parent = np.zeros(count, np.int8)
    depth, checked = np.zeros(count, np.int32), np.zeros(count, np.int32)
    orphans = np.empty(count, np.int32)
    # A ring of the nodes that may still grow: queue[count] is its head, queue[count + 1] its size.
    queue, is_queued = np.zeros(count + 2, np.int32), np.zeros(count, np.bool_)
    for p in range(count):
        if side[p] == FREE and excess[p]:
            side[p], parent[p] = SOURCE if excess[p] > 0 else SINK, ROOT
            _enqueue(p, queue, is_queued)
    clock = 0
    while queue[count + 1]:
        p, bridge = int(queue[queue[count]]), -1
        for d in range(8 if side[p] else 0):
            q = p + steps[d]
            if not (capacity[p, d] if side[p] == SOURCE else capacity[q, d ^ 4]):
                continue
            if side[q] == -side[p]:
                bridge = d
                break
            if side[q] == FREE:
                side[q] = side[p]
                _enqueue(q, queue, is_queued)
            elif checked[q] > checked[p] or depth[q] <= depth[p] + 1:
                continue
            parent[q], depth[q], checked[q] = d ^ 4, depth[p] + 1, checked[p]
        if bridge < 0:
            is_queued[p] = False
            queue[count] = queue[count] + 1 if queue[count] + 1 < count else 0
            queue[count + 1] -= 1
            continue
        if side[p] == SINK:
            p, bridge = p + steps[bridge], bridge ^ 4
        lost = _push(p, bridge, steps, excess, capacity, parent, orphans)
        clock += 1
        while lost:
            lost -= 1
            p = orphans[lost]
            if _adopt(p, clock, steps, capacity, side, parent, depth, checked):
                continue
            for d in range(8):
                q = p + steps[d]
                if side[q] == side[p] and (capacity[p, d] or capacity[q, d ^ 4]):
                    if capacity[q, d ^ 4] if side[p] == SOURCE else capacity[p, d]:
                        _enqueue(q, queue, is_queued)
                    if parent[q] == d ^ 4:
                        parent[q], orphans[lost] = ORPHAN, q
                        lost += 1
            side[p] = FREE


@kernel
def _enqueue(p: int, queue: Ints, is_queued: NDArray[np.bool_]) -> None:
    count = is_queued.size
    if not is_queued[p]:
        end = queue[count] + queue[count + 1]
        is_queued[p], queue[end if end < count else end - count] = True, p
        queue[count + 1] += 1


@kernel
def _push(
    p: int, bridge: int, steps: Ints, excess: Ints, capacity: Ints, parent: Small, orphans: Ints
) -> int:
    """Saturate the path through the arc `bridge` of p. Return how many nodes that orphans."""
    q, amount, lost = p + steps[bridge], capacity[p, bridge], 0
    for tree in (SOURCE, SINK):
        at = p if tree == SOURCE else q
        while parent[at] != ROOT:
            d = parent[at]
            up = at + steps[d]
            amount = min(amount, capacity[up, d ^ 4] if tree == SOURCE else capacity[at, d])
            at = up
        amount = min(amount, abs(excess[at]))
    capacity[p, bridge] -= amount
    capacity[q, bridge ^ 4] += amount
    for tree in (SOURCE, SINK):
        at = p if tree == SOURCE else q
        while parent[at] != ROOT:
            d = parent[at]
            up = at + steps[d]
            capacity[up, d ^ 4] -= tree * amount
            capacity[at, d] += tree * amount
            if not (capacity[up, d ^ 4] if tree == SOURCE else capacity[at, d]):
                parent[at], orphans[lost] = ORPHAN, at
                lost += 1
            at = up
        excess[at] -= tree * amount
        if not excess[at]:
            parent[at], orphans[lost] = ORPHAN, at
            lost += 1
    return lost


@kernel
def _adopt(
    p: int,
    clock: int,
    steps: Ints,
    capacity: Ints,
    side: Small,
    parent: Small,
    depth: Ints,
    checked: Ints,
) -> bool:
    """Hang an orphan on the neighbour of its tree that is nearest the terminal, if any is."""
    best, shortest = ORPHAN, FAR
    for d in range(8):
        q = p + steps[d]
        if side[q] != side[p] or not (capacity[q, d ^ 4] if side[p] == SOURCE else capacity[p, d]):
            continue
        at, distance = q, 0
        while checked[at] != clock and parent[at] < ROOT:
            at += steps[parent[at]]
            distance += 1
        if parent[at] == ORPHAN:
            continue
        distance += 0 if parent[at] == ROOT else depth[at]
        if distance < shortest:
            best, shortest = d, distance
        while q != at:
            checked[q], depth[q] = clock, distance
            q += steps[parent[q]]
            distance -= 1
    if best != ORPHAN:
        parent[p], depth[p], checked[p] = best, shortest + 1, clock
    return best != ORPHAN
