"""Estimate the camera's motion from the optical flow."""

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bytes, Floats, Flow
from c2f.stages.imaging.arrays import size_of, slopes
from c2f.stages.imaging.bars import picture_box
from c2f.stages.imaging.warping import field, grey_at, halved, length, quadratic_terms

SAMPLES_ACROSS = 24
"""The flow is sampled on a grid with this many points along the frame's shorter side."""
BLANK = 1.5
"""Along an axis where the gradient is below this many grey levels a pixel, the flow is a guess."""
SCHEDULE = (1, 3, 3, 6, 6)
"""How many of the six terms each round fits. A shift and then an affine map find the background
before the quadratic terms get the chance to bend towards the subject."""


class CameraParams(Parameters):
    middle: float = Field(
        default=0.1,
        gt=0,
        le=100,
        description="How much the middle of the frame counts in estimating the camera's motion. "
        "The border counts this much plus 1; lower copes with larger subjects.",
    )


@stage("camera")
def camera(frames: Bytes, flow: Flow, params: CameraParams) -> Floats:
    """Fit a smooth field to each frame's flow, taking most of the border for background.

    Returns (T, 2, 6, 2): for both directions, the (x, y) coefficients of `quadratic_terms`.
    """
    size = halved(size_of(frames[0]))
    step = max(min(size) // SAMPLES_ACROSS, 1)
    fits = np.empty((len(frames), 2, 6, 2), np.float32)
    for frame, both_ways, fit in zip(frames, flow, fits, strict=True):
        grey = grey_at(frame, size)
        grid = tuple(slice(side.start + step // 2, side.stop, step) for side in picture_box(grey))
        terms = quadratic_terms(size)[grid]
        x, y = quadratic_terms(size_of(terms)).reshape(-1, 6).T[1:3]
        # A subject that is close to the camera usually crosses the bottom edge.
        outward = np.max([np.abs(x), -y, y / 2], axis=0)
        detail = (
            np.dstack([cv2.blur(np.abs(s), (5, 5)) for s in slopes(grey)])[grid].reshape(-1, 2) ** 2
        )
        known = (detail + 1e-3) / (detail + BLANK**2)
        for way, stored in enumerate(both_ways):
            vectors = field(stored, size)[grid].reshape(-1, 2)
            fit[way] = _fit(terms.reshape(-1, 6), vectors, known, params.middle + outward**2)
    return fits


def _fit(terms: Floats, vectors: Floats, known: Floats, trust: Floats) -> Floats:
    """Fit (N, 2) flow vectors by (N, 6) terms, giving less weight each round to those that miss.

    known: (N, 2), how well the picture shows motion along each axis. trust: (N,) first weights.
    """
    weights = (known * trust[:, None]).T
    coefficients = np.zeros((6, 2), np.float32)
    coefficients[0] = [_quantile(*each, 0.5) for each in zip(vectors.T, weights, strict=True)]
    certainty = known / known.max(axis=1, keepdims=True)
    for count in SCHEDULE:
        misses = length((vectors - terms @ coefficients) * certainty)
        scale = max(2.2 * _quantile(misses, weights.sum(axis=0), 0.3), 0.06)
        weighted = terms[:, :count].T * (weights / (1 + (misses / scale) ** 2) ** 2)[:, None]
        normal = weighted @ terms[:, :count] + 1e-4 * np.eye(count)
        coefficients[:count] = np.linalg.solve(normal, weighted @ vectors.T[..., None])[..., 0].T
    return coefficients


def _quantile(values: Floats, weights: Floats, share: float) -> float:
    order = values.argsort()
    totals = weights[order].cumsum()
    return float(values[order[totals.searchsorted(totals[-1] * share)]])
