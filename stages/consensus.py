"""Let similar supervoxels, in this clip and its neighbours, vote on which are the subject.

This way a part that moves in some frames is also found in the frames where it is still.
"""

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.regions import FRAME, GROUP, ODDS, TEXTURE, VOXELS, A, B, L, X, Y
from c2f.stages.contract.types import Bools, Bytes, Floats, Indices, Labels, Size
from c2f.stages.imaging.arrays import logistic, size_of, to_bytes

GUESS_STEEPNESS = 3
"""The first guess at the subject is the odds of motion raised to this power."""

# Supervoxels are alike if they differ by less than about one of these units.
LAB_UNITS = np.array([16, 8, 8], np.float32)
"""Levels of 8-bit L, a and b."""
TEXTURE_WEIGHT = 1.5
"""Units for each step in the logarithm of the texture."""
ALIKE_FRAMES = 60
"""Frames. In space, the unit is the subject's radius."""

# The evidence of colour: how much more often than others a supervoxel's colour moves.
COLOUR_TREES, COLOUR_LEAF = 4, 100
"""It is averaged over this many random groupings, with at most this many supervoxels a group."""
COLOUR_FLOOR = 0.05
"""Added to that ratio before its logarithm is taken."""
LEAST_COLOUR = -1.5
"""A subject may share a colour with much of the background, so colour alone rules nothing out."""

# The evidence of nearness: how dense the subject is around a supervoxel, from 0 to 1.
SLAB = 3
"""The density is computed once for this many frames."""
CELL = 12
"""The side, in pixels, of the cells of the grid on which it is computed."""
DENSITY_POWER = 3
"""Probabilities are raised to this power in the density, so that doubtful ones hardly count."""
LEAST_RADIUS = 2
"""Pixels added to the subject's radius, over which the density is blurred."""
FAINT = 0.01
"""This share of the mean density is added everywhere, so that no cell is empty."""
DENSITY_FLOOR = 0.1
"""Added to the density before its logarithm is taken."""
LEAST_DENSITY = 0.01
"""Supervoxels where the density is lower are background, and do not vote."""


class ConsensusParams(Parameters):
    bias: float = Field(
        default=-0.7,
        ge=-10,
        le=10,
        description="Log-odds added to every supervoxel's evidence of being the subject; "
        "higher keeps more.",
    )
    motion: float = Field(
        default=1.3,
        ge=0,
        le=10,
        description="How much it counts that a supervoxel moves against the camera.",
    )
    colour: float = Field(
        default=2.1,
        ge=0,
        le=10,
        description="How much it counts that other supervoxels of the same colour move; "
        "higher fills in more of the subject's still parts.",
    )
    nearness: float = Field(
        default=1,
        ge=0,
        le=10,
        description="How much it counts that a supervoxel is near others that move; "
        "higher drops more stray patches.",
    )
    rounds: int = Field(
        default=8,
        ge=0,
        le=100,
        description="Rounds in which similar supervoxels average their probabilities; "
        "more spreads the evidence further.",
    )
    neighbours: int = Field(
        default=12,
        ge=2,
        le=1000,
        description="The most supervoxels in one group of similar ones; higher smooths more.",
    )
    trees: int = Field(
        default=6,
        ge=1,
        le=100,
        description="How many times the supervoxels are split at random into groups of similar "
        "ones; more is steadier and slower.",
    )
    groups: int = Field(
        default=1,
        ge=0,
        le=100,
        description="How much supervoxels in one motion group of the ssc stage pull each other "
        "to the same label. 1 counts as much as one random grouping, and 0 ignores the groups.",
    )
    loyalty: float = Field(
        default=0.15,
        ge=0,
        le=1,
        description="The share of a supervoxel's probability that comes from its own evidence "
        "in each round. The rest comes from its groups, so 1 turns the voting off.",
    )


@stage("probability", margin=30)
def consensus(
    regions: Floats, supervoxels: Labels, shots: Bools, clip: Clip, params: ConsensusParams
) -> Bytes:
    """Weigh each supervoxel's motion, colour and place, then average among similar supervoxels.

    regions: (clips, rows, 10). Returns (own, h, w) probabilities.
    """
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
    """The probability that each supervoxel of one shot is the subject."""
    from c2f.stages.kernels.regions import random_forest, vote

    moving = np.log(rows[:, ODDS])
    guess = logistic(GUESS_STEEPNESS * moving)
    slab = ((rows[:, FRAME] + 0.5) // SLAB).astype(np.intp)
    # Leave out frames where nothing moves, or a resting subject's colours would seem background.
    is_alive = np.bincount(slab, guess > 0.5)[slab] > 0
    beliefs = np.zeros(len(rows), np.float32)
    if not is_alive.any():
        return beliefs
    rows, moving, guess = rows[is_alive], moving[is_alive], guess[is_alive]
    slab, voxels = np.unique(slab[is_alive], return_inverse=True)[1], rows[:, VOXELS].copy()

    lab = rows[:, [L, A, B]] / LAB_UNITS
    looks = np.column_stack([lab, TEXTURE_WEIGHT * np.log1p(rows[:, TEXTURE])])
    share = vote(random_forest(looks, COLOUR_TREES, COLOUR_LEAF), guess, voxels)
    colour = np.log(share / np.average(guess, weights=voxels) + COLOUR_FLOOR)
    colour = np.maximum(colour - np.average(colour, weights=guess * voxels) / 2, LEAST_COLOUR)
    _, density = _surroundings(rows, slab, guess, size)
    nearness = np.log(density + DENSITY_FLOOR)
    evidence = logistic(
        params.motion * moving + params.colour * colour + params.nearness * nearness + params.bias
    )

    offset, density = _surroundings(rows, slab, evidence, size)
    near = np.flatnonzero(density > LEAST_DENSITY)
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
    """Each supervoxel's offset from the centre of the evidence near it, and that one's density.

    Offsets are in radii of the subject, and densities run from 0 to 1. Only nearby evidence
    counts, so two subjects each have a centre of their own.
    """
    voxels, place = rows[:, VOXELS], rows[:, [X, Y]]
    share = np.bincount(slab, evidence * voxels) / np.bincount(slab, voxels)
    radius = np.sqrt(share * size[0] * size[1] / np.pi)
    radius = np.sqrt(radius * np.median(radius)) + LEAST_RADIUS
    shape = len(radius), size[1] // CELL + 1, size[0] // CELL + 1
    x, y = (place // CELL).astype(np.intp).T
    cell, mass = np.ravel_multi_index((slab, y, x), shape), evidence**DENSITY_POWER * voxels
    moments = [np.bincount(cell, mass * each, np.prod(shape)) for each in (1, *place.T)]
    grids = np.stack(moments, axis=1).reshape(*shape, 3)
    for grid, sigma in zip(grids, radius / CELL, strict=True):
        faint = FAINT * grid.mean(axis=(0, 1)) + 1e-12
        grid[:] = cv2.GaussianBlur(grid, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT) + faint
        grid[..., 1:] /= grid[..., :1]
        grid[..., 0] /= grid[..., 0].max()
    found = grids.reshape(-1, 3)[cell]
    offset = (place - found[:, 1:]) / radius[slab, None]
    return offset.astype(np.float32), found[:, 0].astype(np.float32)
