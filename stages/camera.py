"""Fit the camera's motion to the flow."""

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.arrays import Bytes, Floats, Flow, size_of, texture
from c2f.stages.bars import picture_box
from c2f.stages.fields import field, halved, length, quadratic_terms, resized
from c2f.stages.parameters import Parameters

SAMPLES_ACROSS = 24
BLANK = 1
"""Grey levels a pixel. Where the picture changes less, as in a clear sky, flow is a guess."""
SCHEDULE = (3, 3, 3, 6, 6, 6)
"""Terms in each round: the affine fit finds the background before the quadratic one may bend."""


class CameraParams(Parameters):
    middle: float = Field(
        default=0.2,
        gt=0,
        le=100,
        description="Weight of the frame's middle, where its border weighs 1 more; "
        "lower copes with larger subjects.",
    )


def camera(frames: Bytes, flow: Flow, params: CameraParams) -> Floats:
    """Return (T, 2, 6, 2) coefficients of `quadratic_terms`, by reweighted least squares."""
    size = halved(size_of(frames[0]))
    step = max(min(size) // SAMPLES_ACROSS, 1)
    fits = np.empty((len(frames), 2, 6, 2), np.float32)
    for frame, both_ways, fit in zip(frames, flow, fits, strict=True):
        grey = resized(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), size)
        grid = tuple(slice(side.start + step // 2, side.stop, step) for side in picture_box(grey))
        terms, detail = quadratic_terms(size)[grid], texture(grey)[grid].ravel() ** 2
        outward = np.abs(quadratic_terms(size_of(terms))[..., 1:3]).max(axis=2).ravel()
        trust = (params.middle + outward**2) * (detail + 1e-3) / (detail + BLANK**2)
        for way, stored in enumerate(both_ways):
            vectors = field(stored, size)[grid]
            fit[way] = _fit(terms.reshape(-1, 6), vectors.reshape(-1, 2), trust)
    return fits


def _fit(terms: Floats, vectors: Floats, trust: Floats) -> Floats:
    coefficients = np.zeros((6, 2), np.float32)
    coefficients[0] = [_median(component, trust) for component in vectors.T]
    for count in SCHEDULE:
        misses = length(vectors - terms @ coefficients)
        scale = 1.5 * max(_median(misses, trust), 0.04)
        weighted = terms[:, :count].T * (trust / (1 + (misses / scale) ** 2) ** 2)
        normal = weighted @ terms[:, :count] + 1e-4 * np.eye(count)
        coefficients[:count] = np.linalg.solve(normal, weighted @ vectors)
    return coefficients


def _median(values: Floats, weights: Floats) -> float:
    order = values.argsort()
    totals = weights[order].cumsum()
    return float(values[order[totals.searchsorted(totals[-1] / 2)]])
