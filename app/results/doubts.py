"""Find the stretches of frames whose masks are worth a look."""

import numpy as np
from numpy.typing import NDArray

DOUBTFUL = 0.5
"""A frame whose confidence is below this is doubtful."""
SAME_STRETCH = 10
"""Doubtful frames at most this far apart count as one stretch."""


def doubtful_stretches(confidence: NDArray[np.float64], frames: range) -> list[range]:
    """The stretches among `frames`, least confident first. NaN stands for a frame with no mask."""
    low = np.flatnonzero(confidence < DOUBTFUL)
    runs = np.split(low, np.flatnonzero(np.diff(low) > SAME_STRETCH) + 1) if low.size else []
    runs.sort(key=lambda run: (confidence[run] - DOUBTFUL).sum())
    return [frames[run[0] : run[-1] + 1] for run in runs]
