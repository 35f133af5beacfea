"""Follow a grid of points with the Kanade-Lucas-Tomasi tracker."""

from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bytes, Floats, Size
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.bars import picture_box
from c2f.stages.imaging.drift import homography
from c2f.stages.imaging.warping import grey_at, length

SHORTEST_WINDOW = 3
"""Fewer frames than this show too little motion to cluster."""
DENSER = 3
"""Extra points lie this many times closer together than the grid's."""
LEAST_CHANGE = 8
"""Grey levels by which a pixel must differ, beyond the camera's motion, to get extra points."""


class TracksParams(Parameters):
    spacing: int = Field(
        default=10,
        ge=6,
        le=100,
        description="Pixels between tracked points; lower finds smaller subjects and is slower.",
    )
    window: int = Field(
        default=5,
        ge=3,
        le=30,
        description="Frames for which points are followed before a fresh grid replaces them.",
    )
    patch: int = Field(
        default=9,
        ge=5,
        le=41,
        description="The side, in pixels, of the patch that is matched to follow a point.",
    )
    tolerance: float = Field(
        default=1.0,
        gt=0,
        le=100,
        description="A point is lost if tracking it back misses its start by this many pixels.",
    )
    extra: int = Field(
        default=150,
        ge=0,
        le=2000,
        description="The most points to add to the grid where the picture changes more than the "
        "camera's motion explains. They lie three times closer together, and catch small subjects.",
    )


@stage("tracks", margin=30)
def tracks(frames: Bytes, clip: Clip, params: TracksParams) -> dict[str, NDArray[Any]]:
    """Follow points through windows of a few frames, starting afresh in each window.

    frames: (T, h, w, 3). A very short last clip extends its window back into the margin.
    Returns (own, N, 2) positions, and which frames start a window.
    """
    size = size_of(frames[0])
    grid = _grid(size, params.spacing)
    points = np.full((len(frames), len(grid) + params.extra, 2), np.nan, np.float32)
    starts = np.zeros(len(frames), bool)
    for start, stop in _windows(clip, params.window):
        grey = [grey_at(frame, size) for frame in frames[start:stop]]
        paths = _follow(grey, _off_bars(grid, grey[0], params.patch), params)
        if params.extra and len(grey) > 1:
            extra = _where_unexplained(grey[0], grey[1], paths[:2], params)
            paths = np.concatenate(
                [paths, _follow(grey, _off_bars(extra, grey[0], params.patch), params)], axis=1
            )
        points[start:stop, : paths.shape[1]] = paths
        starts[start] = True
    return {"data": points[clip.own], "starts": starts[clip.own]}


def _windows(clip: Clip, window: int) -> list[tuple[int, int]]:
    """Each window's start and stop. A remainder too short to show motion joins the one before."""

    def starts(first: int, stop: int) -> list[int]:
        return list(range(first, stop - SHORTEST_WINDOW + 1, window))

    own = starts(clip.own.start, clip.own.stop) or starts(0, clip.own.start)[-1:] or [0]
    return list(pairwise([*own, clip.own.stop]))


def _grid(size: Size, spacing: int) -> Floats:
    axes = (np.arange(min(spacing, side) // 2, side, spacing) for side in size)
    return np.asarray(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2), np.float32)


def _off_bars(seeds: Floats, grey: Bytes, patch: int) -> Floats:
    """The seeds whose patches lie on the picture. The edge of a black bar never moves."""
    rows, columns = picture_box(grey)
    low, high = np.array([columns.start, rows.start]), np.array([columns.stop, rows.stop])
    is_inside = ((seeds >= low + patch // 2) & (seeds < high - patch // 2)).all(axis=1)
    return seeds.compress(is_inside, axis=0)


def _follow(grey: list[Bytes], seeds: Floats, params: TracksParams) -> Floats:
    """Return (frames, points, 2), with NaN from where a point is lost."""

    def step(first: Bytes, second: Bytes, points: Floats) -> Floats:
        patch, enough = (
            (params.patch,) * 2,
            (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
        )
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            first, second, points, points.copy(), winSize=patch, maxLevel=3, criteria=enough
        )
        return np.where(found > 0, moved, -1).astype(np.float32)

    paths = np.full((len(grey), *seeds.shape), np.nan, np.float32)
    paths[0], alive = seeds, np.arange(len(seeds))
    for t, (before, after) in enumerate(pairwise(grey)):
        if not alive.size:
            break
        here = paths[t, alive]
        there = step(before, after, here)
        is_inside = ((there >= 0) & (there <= np.subtract(size_of(after), 1))).all(axis=1)
        kept = is_inside & (length(step(after, before, there) - here) < params.tolerance)
        alive = alive[kept]
        paths[t + 1, alive] = there[kept]
    return paths


def _where_unexplained(first: Bytes, second: Bytes, paths: Floats, params: TracksParams) -> Floats:
    """Extra points where two frames differ most once the camera's motion is undone."""
    size = size_of(first)
    expected = first.copy()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cv2.warpPerspective(second, homography(*paths), size, expected, flags, cv2.BORDER_TRANSPARENT)
    change = cv2.blur(cv2.absdiff(first, expected), (5, 5))
    candidates = _grid(size, params.spacing // DENSER)
    x, y = candidates.astype(np.intp).T
    strongest = np.argsort(change[y, x], kind="stable")[::-1][: params.extra]
    return np.asarray(candidates[strongest[change[y, x][strongest] >= LEAST_CHANGE]], np.float32)
