"""A crop that follows the subject, as smoothly as a camera on a tripod."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.media.arrays import Size
from c2f.results.result import Result
from c2f.stages.contract.types import Box

type Series = NDArray[np.float64]

_CALM = 0.5  # Seconds over which the subject's moves are smoothed, as a Gaussian's deviation.
_CATCHING_UP = np.geomspace(0.2, 0.1, 10)  # The same for each move after a straying subject.
_EASING = 0.05  # The same for coming to rest at the frame's border.
_STRAYING = 0.4  # The subject may stray this share of the way from the middle to the crop's edge.
_LEAST_ROOM = 1 / 12  # Of the crop's length. Even a subject that fills it may stray this far.
_CENTRINGS = 6  # How often a frame's crop is moved to the middle of what it holds.
_LOYALTY = 0.5  # The crop stays with its subject while that is this large beside another.


def crop_size(size: Size, ratio: float) -> Size:
    """The largest part of a frame with this ratio of width to height. The cut side is even."""
    width, height = (max(2, 2 * round(side / 2)) for side in (size[1] * ratio, size[0] / ratio))
    return (min(width, size[0]), size[1]) if ratio < size[0] / size[1] else (size[0], height)


def following(result: Result, size: Size, crop: Size) -> Callable[[int], Box]:
    """A function from a frame to its crop, in pictures of `size`. The crop jumps only at a cut."""
    axis = int(crop[1] < size[1])
    length, cut = size[axis], crop[axis]

    @lru_cache(maxsize=1)
    def starts(frames: range) -> list[int]:
        centres = _path(result, frames, axis, cut / length) * length
        return [min(max(round(centre - cut / 2), 0), length - cut) for centre in centres]

    shot = range(0)

    def box(frame: int) -> Box:
        nonlocal shot
        if frame not in shot:
            whole, frames = result.shot(frame), result.video.frames
            shot = range(max(whole.start, frames.start), min(whole.stop, frames.stop))
        start = starts(shot)[shot.index(frame)]
        moving, still = slice(start, start + cut), slice(None)
        return (moving, still) if axis else (still, moving)

    return box


def _path(result: Result, frames: range, axis: int, share: float) -> Series:
    """The crop's centre on each frame. It and the crop's length are shares of the frame's."""
    places = np.full((len(frames), 2), np.nan)
    centre = None
    for row, frame in enumerate(frames):
        profile = cv2.reduce(result.mask(frame), axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
        if profile.any():
            places[row] = centre, _ = _place(profile.astype(np.float64), share, centre)
    seen = np.flatnonzero(np.isfinite(places[:, 0]))
    if not seen.size:
        return np.full(len(frames), 0.5)
    centres, reaches = (np.interp(range(len(frames)), seen, each) for each in places[seen].T)
    room = np.maximum((share / 2 - reaches) * _STRAYING, share * _LEAST_ROOM)
    limits = share / 2, 1 - share / 2
    aim, least, most = np.clip([centres, centres - room, centres + room], *limits)
    path = _smoothed(aim, _CALM * result.video.rate)
    for seconds in _CATCHING_UP:
        path += _smoothed(np.clip(path, least, most) - path, seconds * result.video.rate)
    return _smoothed(np.clip(path, *limits), _EASING * result.video.rate, moving=True)


def _place(profile: Series, share: float, before: float | None) -> tuple[float, float]:
    """The middle of what one crop can hold, and how far that reaches to each side.

    `profile` is the mask's amount in each column or row. Of two subjects that are too far apart,
    the crop keeps the one that it was on `before`, and never looks between them.
    """
    at = (np.arange(len(profile)) + 0.5) / len(profile)
    width = max(1, round(share * len(profile)))
    held = np.convolve(profile, np.ones(width), "same")
    is_loyal = before is not None and np.interp(before, at, held) > _LOYALTY * held.max()
    centre = before if before is not None and is_loyal else float(at[held.argmax()])
    for _ in range(_CENTRINGS):
        inside = profile * (abs(at - centre) <= share / 2 + 1 / len(profile))
        centre = float(np.average(at, weights=inside))
    return centre, 2 * float(np.average((at - centre) ** 2, weights=inside)) ** 0.5


def _smoothed(series: Series, deviation: float, *, moving: bool = False) -> Series:
    """Beyond its ends the series stands still or, if `moving`, carries on as it was going."""
    kernel = cv2.getGaussianKernel(2 * round(3 * deviation) + 1, deviation).ravel()
    reach = len(kernel) // 2
    if moving:
        return np.convolve(np.pad(series, reach, "reflect", reflect_type="odd"), kernel, "valid")
    return np.convolve(np.pad(series, reach, "edge"), kernel, "valid")
