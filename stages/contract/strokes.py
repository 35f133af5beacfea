"""A user's corrections: strokes or a painted mask on one frame."""

from collections.abc import Iterable
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bools, Bytes, Size

KEEP, DROP = 1, -1


class Stroke(Parameters):
    """A line through `points` (x, y), in the displayed frame's pixels. One point is a dot."""

    kind: Literal["keep", "drop"]
    points: tuple[tuple[int, int], ...] = Field(min_length=1)
    radius: int = Field(ge=1, le=2000)
    object_at: tuple[int, int] | None = None
    """A point on the object that it corrects. None means the kept one under it or nearest to it."""

    @property
    def sign(self) -> int:
        return KEEP if self.kind == "keep" else DROP

    def covered(self, displayed: Size, size: Size) -> Bools:
        """The pixels that it paints, in a frame scaled to `size`."""
        canvas, scale = np.zeros(size[::-1], np.uint8), np.divide(size, displayed)
        line = ((np.array([self.points[0], *self.points]) + 0.5) * scale).astype(np.int32)
        cv2.polylines(canvas, [line], False, 1, max(round(2 * self.radius * scale[0]), 1))
        return canvas.view(bool)


class Correction(Parameters):
    """What a user drew on one frame in one step, which is undone as a whole."""

    frame: int = Field(ge=0)
    strokes: tuple[Stroke, ...] = ()
    mask: str = Field(default="", pattern=r"^[0-9 ]*$")
    """A mask for the whole frame as `run_lengths` writes it, or "" if there is none."""
    first: int = 0
    last: int | None = None
    """The first and last frames of its shot, which it may spread to. None is the video's end."""
    reach: int | None = Field(default=None, ge=0)
    """For how many frames it is followed, each way. None means through its shot."""
    may_mean_whole: bool = Field(default=False, exclude=True)
    """Whether it dates from when a stroke could stand for a whole subject, and is not converted."""

    def reached(self, frames: range) -> range:
        """Those of a run's frames that it may change."""
        reach = len(frames) if self.reach is None else self.reach
        last = frames[-1] if self.last is None else min(self.last, frames[-1])
        return range(
            max(self.first, frames[0], self.frame - reach), min(last, self.frame + reach) + 1
        )


def run_lengths(mask: Bools) -> str:
    """The lengths of the runs of background and of subject in turn, reading row after row."""
    changes = np.flatnonzero(np.diff(mask.ravel(), prepend=False))
    return " ".join(map(str, np.diff(changes, prepend=0, append=mask.size)))


def from_run_lengths(lengths: str, size: Size) -> Bytes:
    """The mask that `run_lengths` wrote, with 255 on the subject."""
    runs = np.array(lengths.split(), np.intp)
    return np.repeat(np.arange(len(runs)) % 2 * 255, runs).astype(np.uint8).reshape(size[::-1])


def scaled_mask(lengths: str, displayed: Size, size: Size) -> Bools:
    """The same mask in a frame scaled to `size`."""
    mask = from_run_lengths(lengths, displayed)
    return np.asarray(cv2.resize(mask, size, interpolation=cv2.INTER_AREA) > 127)


def paint(
    corrections: Iterable[Correction], frame: int, displayed: Size, size: Size
) -> NDArray[np.int8]:
    """KEEP, DROP or 0 for each pixel of a frame scaled to `size`. Later corrections lie on top."""
    canvas = np.zeros(size[::-1], np.int8)
    for correction in corrections:
        if correction.frame != frame:
            continue
        if correction.mask:
            canvas[:] = np.where(scaled_mask(correction.mask, displayed, size), KEEP, DROP)
        for stroke in correction.strokes:
            canvas[stroke.covered(displayed, size)] = stroke.sign
    return canvas


def paint_over(mask: Bytes, corrections: Iterable[Correction], frame: int) -> None:
    """Set the pixels that the corrections cover in a frame's mask, which has the displayed size."""
    size = mask.shape[1], mask.shape[0]
    painted = paint(corrections, frame, size, size)
    mask[painted == KEEP], mask[painted == DROP] = 255, 0
