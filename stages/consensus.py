"""Let supervoxels that are alike, in this clip and its neighbours, agree on the subject.

A part that moves in one frame is so found in the frames where it is still.
"""

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bools, Bytes, Floats, Indices, Labels, Size
from c2f.stages.imaging.arrays import logistic, size_of, to_bytes
from c2f.stages.regions import FRAME, GROUP, ODDS, TEXTURE, VOXELS, A, B, L, X, Y

SLAB = 3
"""Frames over which the subject's place is taken to be one."""
CELL = 12
COLOUR_TREES, COLOUR_LEAF = 4, 100
LEAST_COLOUR = -1.5
"""A subject may share a colour with much of the background, so colour alone rules nothing out."""
ALIKE_FRAMES = 60
"""Frames apart that are as different as a radius of the subject, or 16 levels of lightness."""


class ConsensusParams(Parameters):
    bias: float = Field(
        default=-0.7, ge=-10, le=10, description="Added to the evidence; higher keeps more."
    )
    motion: float = Field(default=1.3, ge=0, le=10, description="Weight of a supervoxel's motion.")
    colour: float = Field(
        default=2.1, ge=0, le=10, description="Weight of how often its colour moves elsewhere."
    )
    nearness: float = Field(
        default=1, ge=0, le=10, description="Weight of being near what else moves."
    )
    rounds: int = Field(
        default=8, ge=0, le=100, description="Rounds of voting among similar supervoxels."
    )
    neighbours: int = Field(
        default=12, ge=2, le=1000, description="Most supervoxels that vote together."
    )
    trees: int = Field(
        default=6, ge=1, le=100, description="Random groupings to vote in; more is steadier."
    )
    groups: int = Field(
        default=1, ge=0, le=100, description="Votes for ssc's groups, where a tree has one."
    )
    loyalty: float = Field(
        default=0.15, ge=0, le=1, description="Share of its own evidence that it keeps each round."
    )


@stage("probability", margin=30)
def consensus(
    regions: Floats, supervoxels: Labels, shots: Bools, clip: Clip, params: ConsensusParams
) -> Bytes:
    """regions: (clips, rows, 10). Returns (own, h, w) probabilities."""
    table, row = np.nonzero(regions[..., VOXELS])
    rows = regions[table, row]
    rows[:, FRAME] -= clip.frames[0]
    rows[:, GROUP] = np.where(rows[:, GROUP] < 0, -1, rows[:, GROUP] * len(regions) + table)
    shot = shots.cumsum().take(np.rint(rows[:, FRAME]).astype(np.intp), mode="clip")
    beliefs = np.zeros(regions.shape[:2], np.float32)
    for number in np.unique(shot[table == clip.table]):
        is_in = shot == number
        beliefs[table[is_in], row[is_in]] = _agree(rows[is_in], size_of(supervoxels[0]), params)
    return to_bytes(beliefs[clip.table])[supervoxels[clip.own]]


def _agree(rows: Floats, size: Size, params: ConsensusParams) -> Floats:
    """The probability for each supervoxel of one shot."""
    from c2f.stages.kernels.regions import random_forest, vote

    moving = np.log(rows[:, ODDS])
    guess = logistic(3 * moving)
    slab = ((rows[:, FRAME] + 0.5) // SLAB).astype(np.intp)
    # Where nothing moves, a resting subject must not teach that its colours are background.
    is_alive = np.bincount(slab, guess > 0.5)[slab] > 0
    beliefs = np.zeros(len(rows), np.float32)
    if not is_alive.any():
        return beliefs
    rows, moving, guess = rows[is_alive], moving[is_alive], guess[is_alive]
    slab, voxels = np.unique(slab[is_alive], return_inverse=True)[1], rows[:, VOXELS].copy()

    lab = rows[:, [L, A, B]] / np.array([16, 8, 8], np.float32)
    looks = np.column_stack([lab, 1.5 * np.log1p(rows[:, TEXTURE])])
    share = vote(random_forest(looks, COLOUR_TREES, COLOUR_LEAF), guess, voxels)
    colour = np.log(share / np.average(guess, weights=voxels) + 0.05)
    colour = np.maximum(colour - np.average(colour, weights=guess * voxels) / 2, LEAST_COLOUR)
    _, density = _surroundings(rows, slab, guess, size)
    nearness = np.log(density + 0.1)
    evidence = logistic(
        params.motion * moving + params.colour * colour + params.nearness * nearness + params.bias
    )

    offset, density = _surroundings(rows, slab, evidence, size)
    near = np.flatnonzero(density > 0.01)
    features = np.column_stack([looks, offset, rows[:, FRAME] / ALIKE_FRAMES])[near]
    leaves = random_forest(features, params.trees, params.neighbours)
    group = np.where(rows[near, GROUP] < 0, -1 - near, rows[near, GROUP])
    groups = np.unique(group, return_inverse=True)[1].astype(np.int32)
    leaves = np.vstack([leaves, *[groups] * params.groups])
    belief = own = evidence[near]
    for _ in range(params.rounds):
        # The subject's votes count double, or a small one would be outvoted by its surroundings.
        belief = params.loyalty * own + (1 - params.loyalty) * vote(leaves, belief, 1 + own)
    beliefs[np.flatnonzero(is_alive)[near]] = belief
    return beliefs


def _surroundings(
    rows: Floats, slab: Indices, evidence: Floats, size: Size
) -> tuple[Floats, Floats]:
    """Each supervoxel's offset from the evidence around it, in radii of the subject, and how
    dense that evidence is, up to 1. Two subjects each have a centre of their own."""
    voxels, place = rows[:, VOXELS], rows[:, [X, Y]]
    share = np.bincount(slab, evidence * voxels) / np.bincount(slab, voxels)
    radius = np.sqrt(share * size[0] * size[1] / np.pi)
    radius = np.sqrt(radius * np.median(radius)) + 2
    shape = len(radius), size[1] // CELL + 1, size[0] // CELL + 1
    x, y = (place // CELL).astype(np.intp).T
    cell, mass = np.ravel_multi_index((slab, y, x), shape), evidence**3 * voxels
    moments = [np.bincount(cell, mass * each, np.prod(shape)) for each in (1, *place.T)]
    grids = np.stack(moments, axis=1).reshape(*shape, 3)
    for grid, sigma in zip(grids, radius / CELL, strict=True):
        faint = 0.01 * grid.mean(axis=(0, 1)) + 1e-12
        grid[:] = cv2.GaussianBlur(grid, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT) + faint
        grid[..., 1:] /= grid[..., :1]
        grid[..., 0] /= grid[..., 0].max()
    found = grids.reshape(-1, 3)[cell]
    offset = (place - found[:, 1:]) / radius[slab, None]
    return offset.astype(np.float32), found[:, 0].astype(np.float32)
