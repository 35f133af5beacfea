"""The clip, or run of consecutive frames, that one call of a stage computes.

A stage's inputs hold the clip's own frames and a margin of other frames on either side.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.types import Bytes, Size

type Pictures = Callable[[Size], Iterator[Bytes]]
"""Decodes the clip's own frames, one at a time, as RGB of the given size."""


@dataclass(frozen=True)
class Clip:
    frames: range
    """The video's frame numbers for the stage's inputs, margins included."""
    own: slice
    """Where the clip's own frames lie in the inputs. The stage returns only these."""
    table: int
    """Where the clip's own table lies in an input that has one table per clip."""
    times: NDArray[np.float64]
    """The time of each of `frames`, in seconds."""
    rate: float
    """The video's frame rate, in frames a second."""
    size: Size
    """The video's displayed width and height."""
    step: int = 1
    """The direction in which to go through the frames: -1 in a backward scan, else 1."""

    @property
    def indices(self) -> range:
        """The positions of the clip's own frames in the inputs."""
        return range(self.own.start, self.own.stop)
