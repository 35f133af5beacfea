"""A picture of what a stage made of one frame, drawn according to the kind of its product."""

import cv2
import numpy as np

from c2f.inspection import drawing, model_pictures, object_pictures
from c2f.inspection.drawing import GREEN, RED
from c2f.inspection.view import Painter, View
from c2f.results.result import Result
from c2f.stages.contract.regions import ODDS
from c2f.stages.contract.types import Bytes, Floats, Size
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.warping import NEXT, PREVIOUS, camera_field, field, length, resized

YELLOW, GREY = (255, 225, 40), (150, 150, 150)
WARM = [RED, (255, 150, 0), (255, 70, 220), YELLOW, (255, 170, 170)]
COOL = [(60, 130, 255), GREEN, (70, 230, 240), (160, 140, 255), (190, 220, 190)]
TRIMAP_GREYS = np.array([0, 255, 128], np.uint8)
BORDER = 0, 0, 0
CELL_COLOURS = np.random.default_rng(0).integers(0, 256, (251, 3), np.uint8)
LONGEST_TRAIL = 30
LEAST_FULL_SPEED = 2
"""Flow slower than this many pixels a frame never gets full colour, so that noise stays pale."""


def picture(result: Result, stage: str, frame: int, screen: Size | None = None) -> Bytes:
    """RGB at the working size, or for masks and labels at the displayed size. Thread-safe.

    With `screen`, pictures of fine lines are drawn at that size instead.
    Frames are quickest in order. A lost or damaged chunk raises `DamagedClip`.
    """
    recorded, view = result.stage(stage), View(result, stage, frame, screen)
    if recorded.only == []:
        return view.backdrop()
    return PAINTERS.get(recorded.product, _numbers)(view)


def _frames(view: View) -> Bytes:
    return view.values().copy()


def _flow(view: View) -> Bytes:
    way, sign = _onward(view)
    return _speeds(field(view.values()[way], size_of(view.backdrop()), sign))


def _camera(view: View) -> Bytes:
    way, sign = _onward(view)
    canvas = view.backdrop()
    vectors = camera_field(view.values()[way], size_of(canvas), sign)
    return drawing.blend(canvas, _speeds(vectors), 0.7)


def _onward(view: View) -> tuple[int, int]:
    """Which of a frame's two flows to draw, and its sign. The last frame has no next."""
    return (PREVIOUS, -1) if view.frame == view.result.video.frames[-1] else (NEXT, 1)


def _speeds(vectors: Floats) -> Bytes:
    fastest = np.percentile(length(vectors[::4, ::4]), 99)
    return drawing.flow_colours(vectors, max(float(fastest), LEAST_FULL_SPEED))


def _shots(view: View) -> Bytes:
    canvas = view.backdrop()
    if view.values():
        cv2.rectangle(canvas, (0, 0), size_of(canvas), RED, 12)
    return canvas


def _tracks(view: View) -> Bytes:
    """Each point, and its trail since it was seeded."""
    history = [view]
    while history[-1].frame > view.result.video.frames[0] and len(history) < LONGEST_TRAIL:
        if history[-1].values("starts"):
            break
        history.append(View(view.result, view.stage, history[-1].frame - 1))
    paths = np.stack([each.values() for each in history], axis=1)
    paths = paths[np.isfinite(paths[:, 0, 0])]
    canvas = view.backdrop()
    drawing.trails(canvas, paths, YELLOW)
    drawing.dots(canvas, paths[:, 0], GREEN, 1)
    return canvas


def _groups(view: View) -> Bytes:
    """The subject's groups as large warm dots, the others as small cool ones, and the rest grey."""
    if not (tracks := view.upstream("tracks")):
        return _numbers(view)
    canvas, points = view.backdrop(), tracks.values()
    groups, is_subject = view.values(), view.values("subject") >= 0.5
    drawing.dots(canvas, points[groups < 0], GREY, 1)
    for group in np.unique(groups[groups >= 0]).tolist():
        members = groups == group
        drawing.dots(canvas, points[members & ~is_subject], COOL[group % len(COOL)], 1.3)
        drawing.dots(canvas, points[members & is_subject], WARM[group % len(WARM)], 2.2)
    return canvas


def _supervoxels(view: View) -> Bytes:
    """The cells' borders. On a screen, each cell also has a faint colour that stays with it."""
    if not view.screen:
        return drawing.outlined(view.backdrop(), view.values(), YELLOW, 0.7)
    cells, hues = (
        cv2.resize(each, view.screen, interpolation=cv2.INTER_NEAREST_EXACT)
        for each in (view.values(), CELL_COLOURS[view.values() % len(CELL_COLOURS)])
    )
    canvas = drawing.blend(resized(view.backdrop(), view.screen), hues.view(np.uint8), 0.3)
    return drawing.outlined(canvas, cells.view(np.uint16), BORDER, 0.5)


def _regions(view: View) -> Bytes:
    """Each supervoxel as bright as it is likely to move by itself."""
    if not (supervoxels := view.upstream("supervoxels")):
        return _numbers(view)
    odds = view.values()[supervoxels.values(), ODDS]
    return drawing.heat(view.backdrop(), np.asarray(255 * odds / (1 + odds), np.uint8))


def _trimap(view: View) -> Bytes:
    greys = TRIMAP_GREYS.take(view.values(), mode="clip")
    return drawing.blend(view.backdrop(), np.dstack([greys] * 3), 0.75)


def _probability(view: View) -> Bytes:
    return drawing.heat(view.backdrop(), view.values())


def _edits(view: View) -> Bytes:
    return drawing.changes(view.backdrop(), view.values())


def _candidates(view: View) -> Bytes:
    """Brighter where more of them agree, with all their outlines."""
    if not (count := np.count_nonzero(view.values("quality"))):
        return view.backdrop()
    canvas = drawing.heat(view.backdrop(), np.bitwise_count(view.values()) * (255 // int(count)))
    return drawing.outlined(canvas, view.values(), YELLOW, 0.3)


def _keyframes(view: View) -> Bytes:
    return _probability(view) if view.values("quality") else view.backdrop()


def _cut(view: View) -> Bytes:
    return drawing.overlay(view.backdrop(), view.values())


def _masks(view: View) -> Bytes:
    return drawing.overlay(view.full_size(), view.values())


def _numbers(view: View) -> Bytes:
    """Any array, as a heat map from its least to its greatest value."""
    values = np.nan_to_num(np.atleast_2d(view.values()).astype(np.float32), posinf=0, neginf=0)
    plane = values.reshape(*values.shape[:2], -1).mean(axis=2)
    low, high = float(plane.min()), float(plane.max())
    levels = np.asarray((plane - low) * (255 / (high - low or 1)), np.uint8)
    return drawing.stamped(drawing.heat(view.backdrop(), levels), f"{low:.3g} to {high:.3g}")


PAINTERS: dict[str, Painter] = {
    "frames": _frames,
    "flow": _flow,
    "shots": _shots,
    "tracks": _tracks,
    "ssc": _groups,
    "supervoxels": _supervoxels,
    "trimap": _trimap,
    "camera": _camera,
    "motion": _probability,
    "regions": _regions,
    "pauses": _probability,
    "probability": _probability,
    "edits": _edits,
    "grabcut": _cut,
    "candidates": _candidates,
    "keyframes": _keyframes,
    "masks": _masks,
    **object_pictures.PAINTERS,
    **model_pictures.PAINTERS,
}
