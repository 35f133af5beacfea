"""Space a few frames out over a stretch of frames."""

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.types import Indices

LONGEST_GAP = 15
"""Keyframes are placed at most this many frames apart, whatever the frame rate."""
LEAST_RATE = 30
"""Video with fewer frames a second gets the same gaps in frames, so a frame costs no more."""


def frames_in(seconds: float, rate: float) -> float:
    return seconds * max(rate, LEAST_RATE)


def spaced(needs: NDArray[np.floating]) -> Indices:
    """At least one position, and one in the middle of each run whose `needs` add up to 1."""
    total = needs.cumsum()
    count = max(round(total[-1]), 1)
    return np.unique(np.searchsorted(total, (np.arange(count) + 0.5) * total[-1] / count))
