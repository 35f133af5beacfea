"""What a stage may ask to know about the clip that it is computing."""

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
    """The source's numbers of the frames in the stage's inputs, margins included."""
    own: slice
    """Where the clip's own frames lie among them. The stage returns only these."""
    table: int
    """Where the clip's own table lies in an input that has one table per clip."""
    times: NDArray[np.float64]
    """The seconds at which `frames` appear."""
    rate: float
    """The video's frames a second."""
    size: Size
    """The video's displayed width and height."""
    step: int = 1
    """-1 in a backward scan."""

    @property
    def indices(self) -> range:
        """The positions of the clip's own frames in the inputs."""
        return range(self.own.start, self.own.stop)
