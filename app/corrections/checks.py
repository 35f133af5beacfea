"""Refuse corrections and picks that do not fit the source. They may lie outside a run's range."""

from collections.abc import Iterable

from c2f.errors import InputError
from c2f.media.video import Video
from c2f.objects.history import Step
from c2f.stages.contract.objects import Pick, Point
from c2f.stages.contract.strokes import Correction
from c2f.stages.contract.types import Size


def check(correction: Correction, video: Video) -> None:
    frame = correction.frame
    _check_frame(frame, video)
    if correction.first > frame or (correction.last is not None and correction.last < frame):
        raise InputError(f"Frame {frame} is not between first and last. Widen them.")
    if not (correction.strokes or correction.mask):
        raise InputError("There is nothing to keep or drop. Give a point, a stroke or a mask.")
    check_points((point for stroke in correction.strokes for point in stroke.points), video.size)
    check_points(filter(None, (stroke.object_at for stroke in correction.strokes)), video.size)
    _check_mask(correction.mask, video.size)


def check_pick(pick: Pick, video: Video) -> None:
    _check_frame(pick.frame, video)
    if not (pick.on or pick.box or pick.mask):
        raise InputError("There is nothing to pick. Give a point on the object, a box or a mask.")
    check_points([*pick.on, *pick.off], video.size)
    if both := set(pick.on) & set(pick.off):
        raise InputError(
            "The point {},{} is both on and off the object. Move one.".format(*min(both))
        )
    if pick.box:
        left, top, right, bottom = pick.box
        check_points([(left, top), (right, bottom)], video.size)
        if left >= right or top >= bottom:
            raise InputError("The box holds nothing of the frame. Give two opposite corners.")
    _check_mask(pick.mask, video.size)


def check_step(step: Step, video: Video) -> None:
    for pick in step.picks:
        check_pick(pick, video)
    references = [each.of for each in step.choices] + [each.of for each in step.names]
    for reference in filter(None, references):
        check_points(((x, y) for _, x, y in reference.places), video.size)


def check_points(points: Iterable[Point], size: Size) -> None:
    width, height = size
    for x, y in points:
        if not (0 <= x < width and 0 <= y < height):
            raise InputError(
                f"The point {x},{y} is outside the {width}x{height} frame. "
                f"Give x from 0 to {width - 1} and y from 0 to {height - 1}."
            )


def _check_frame(frame: int, video: Video) -> None:
    count = len(video.source.timeline)
    if frame >= count and not video.source.truncated:
        raise InputError(f"There is no frame {frame}. Choose from 0 to {count - 1}.")


def _check_mask(runs: str, size: Size) -> None:
    width, height = size
    if runs and sum(map(float, runs.split())) != width * height:
        raise InputError(f"The mask's runs do not add up to {width}x{height} pixels. Remove it.")
