"""Split a picture into subject and background by a minimum cut."""

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.types import Bools, Bytes, Floats

UNITS = 128
"""The solver needs whole numbers, so costs are multiplied by this and rounded down."""
CERTAIN = np.float32(1e5)
"""Log-odds that no boundary can outweigh."""


def boundary_costs(picture: Bytes, smoothness: float, floor: float = 0) -> NDArray[np.int32]:
    """GrabCut's cost of parting each pixel from four of its neighbours, as (4, H, W) capacities.

    floor: the share of `smoothness` that even the strongest edge costs.
    """
    from c2f.stages.kernels.maxflow import DIRECTIONS

    height, width, _ = picture.shape
    padded = cv2.copyMakeBorder(picture, 0, 1, 1, 1, cv2.BORDER_REPLICATE)
    costs = np.empty((4, height, width), np.float32)
    for squares, (dx, dy) in zip(costs, DIRECTIONS, strict=True):
        step = cv2.absdiff(picture, padded[dy : dy + height, 1 + dx : 1 + dx + width])
        cv2.transform(cv2.multiply(step, step, dtype=cv2.CV_32F), np.ones((1, 3)), squares)
    costs *= -1 / (2 * costs.mean() + np.float32(1e-6))
    np.exp(np.maximum(costs, -20, out=costs), out=costs)
    lengths = np.linalg.norm(np.array(DIRECTIONS, np.float32), axis=1)[:, None, None]
    costs += floor / (1 - floor)
    costs *= (1 - floor) * smoothness * UNITS / lengths
    return costs.astype(np.int32)


def cut(logits: Floats, costs: NDArray[np.int32]) -> Bools:
    """The subject that best fits each pixel's log-odds and the costs of its boundary."""
    from c2f.stages.kernels.maxflow import minimum_cut

    return minimum_cut((np.clip(logits, -CERTAIN, CERTAIN) * UNITS).astype(np.int32), costs)
