"""The camera's motion, as most of the tracked points show it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.arrays import Floats

FEWEST_POINTS = 8


def homography(first: Floats, second: Floats) -> NDArray[np.float64]:
    """The 3x3 map between two (N, 2) sets of points, or the identity if too few are seen."""
    seen = np.isfinite(first + second).all(axis=1)
    if seen.sum() < FEWEST_POINTS:
        return np.eye(3)
    found, _ = cv2.findHomography(first[seen], second[seen], cv2.LMEDS)
    return np.eye(3) if found is None else np.asarray(found, np.float64)


def drift(paths: Floats) -> Floats:
    """How far each of (F, N, 2) points is, in each frame, from where the camera would put it."""
    start = paths[0]
    expected = [
        cv2.perspectiveTransform(start[None], homography(start, now))[0] for now in paths[1:]
    ]
    return paths - np.array([start, *expected], np.float32)
