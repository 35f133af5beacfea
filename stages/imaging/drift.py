"""How tracked points move against the camera. Most are taken to lie on the background."""

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.types import Floats
from c2f.stages.imaging.warping import length

FEWEST_POINTS = 8


def homography(first: Floats, second: Floats) -> NDArray[np.float64]:
    """The 3x3 map between two (N, 2) sets of points, or the identity if too few are seen."""
    seen = np.isfinite(first + second).all(axis=1)
    if seen.sum() < FEWEST_POINTS:
        return np.eye(3)
    found, _ = cv2.findHomography(first[seen], second[seen], cv2.LMEDS)
    return np.eye(3) if found is None else np.asarray(found, np.float64)


def drift(first: Floats, second: Floats) -> Floats:
    """How far each point ends from where the camera would put it."""
    expected = cv2.perspectiveTransform(first[None], homography(first, second))[0]
    return length(second - np.asarray(expected, np.float32))
