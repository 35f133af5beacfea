"""The kept objects one by one, for outputs that tell them apart."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from c2f.media.arrays import Plane, Size
from c2f.render.proxy import resized_mask
from c2f.results.result import Result

UNLISTED = "object"
"""The name of what a correction added to a frame that had no object."""


class Named(NamedTuple):
    id: int
    name: str


def whole_run(result: Result) -> Result:
    """Undo a narrowing to a range. Objects are listed and named over all of a run's frames."""
    return replace(result, video=replace(result.video, frames=result.record.frames))


class Objects:
    def __init__(self, result: Result) -> None:
        self._result, self._listed = result, whole_run(result).objects

    def on(self, frame: int, size: Size) -> Iterator[tuple[Named, Plane]]:
        """Each object that the frame's mask shows, by id, with its own mask at `size`."""
        labels = self._result.labels(frame)
        if self._result.selection is not None:
            labels = labels & self._result.mask(frame)
        names = {each.id: each.name for each in self._listed if frame in each.shot}
        counts = cv2.calcHist([labels], [0], None, [256], [0, 256]).ravel()
        for number in (np.flatnonzero(counts[1:]) + 1).tolist():
            mask = resized_mask((labels == number) * np.uint8(255), size)
            if cv2.countNonZero(mask):
                yield Named(number, names.get(number, UNLISTED)), mask
