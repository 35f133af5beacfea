"""On keyframes, click on the motion's mask as a user would, and keep all that SAM answers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.arrays import Bools, Box, Bytes, Floats, Flow, Size, around, distance_to, size_of
from c2f.stages.clip import Clip, Pictures
from c2f.stages.fields import length, positions, resized
from c2f.stages.keyframe_placing import place
from c2f.stages.sam import BOTTOM_RIGHT, INSIDE, OUTSIDE, TOP_LEFT, Encoded, Prompt, SamParams
from c2f.stages.shots import spans
from c2f.stages.strokes import DROP, KEEP, Correction, paint

SLOTS = 32
CLICKS = 5
CLICKS_A_STROKE = 3
CLICKS_APART = 6
MOST_STROKES = 4
CONTEXT, LEAST_CONTEXT = 0.25, 12
"""The crop's margin: this share of the subject's longer side, plus these pixels."""
SPILL = 0.1
"""A mask that runs over this share of the crop's edge is water, road or sky rather than a thing."""
LEAST_QUALITY = 1e-3


class CandidatesParams(SamParams):
    gap: float = Field(
        default=10,
        ge=1,
        le=20,
        description="Frames between keyframes where the subject is calm; a restless one gets up "
        "to three times as many. Lower is more exact and slower.",
    )


def candidates(
    grabcut: Bytes,
    flow: Flow,
    shots: Bools,
    video: Pictures,
    corrections: Sequence[Correction],
    clip: Clip,
    params: CandidatesParams,
) -> dict[str, NDArray[Any]]:
    """Needs a margin of 1. A corrected frame is always a keyframe."""
    size, first = size_of(grabcut[0]), clip.own.start
    corrected = {clip.frames.index(each.frame) for each in corrections}
    crops: dict[int, Box] = {}
    for span in spans(shots):
        shot = range(span.start, span.stop)
        own = range(max(shot.start, first), min(shot.stop, clip.own.stop))
        for t in {*place(grabcut, flow, shot, own, params.gap), *corrected.intersection(own)}:
            nearby = grabcut[max(t - 1, shot.start) : min(t + 2, shot.stop)].any(axis=0)
            painted = paint(corrections, clip.frames[t], clip.size, size)
            if _corrected(grabcut[t] > 0, painted).any():
                crops[t] = _crop(nearby | (painted == KEEP))

    bits = np.zeros(grabcut[clip.own].shape, np.uint32)
    quality = np.zeros((len(bits), SLOTS), np.float32)
    is_contained = np.zeros(quality.shape, bool)
    wanted = range(first, max(crops, default=-1) + 1)
    for t, full in zip(wanted, video(clip.size), strict=False):
        if box := crops.get(t):
            encoded = Encoded.of(_square(full, box, size, params.side), Path(params.weights))
            painted = paint(corrections, clip.frames[t], clip.size, size)[box]
            guess = _corrected(grabcut[t][box] > 0, painted)
            masks, merits = _propose(encoded, guess, painted, params.side)
            for slot, mask in enumerate(masks):
                bits[t - first][box] |= mask * np.uint32(1 << slot)
            quality[t - first, : len(masks)] = np.maximum(merits, LEAST_QUALITY)
            is_contained[t - first, : len(masks)] = _is_contained(masks, guess)
    return {"data": bits, "quality": quality, "contained": is_contained}


def _corrected(masks: Bools, painted: NDArray[np.int8]) -> Bools:
    return np.asarray((masks | (painted == KEEP)) & (painted != DROP))


def _crop(mask: Bools) -> Box:
    *_, width, height = cv2.boundingRect(mask.view(np.uint8))
    return around(mask, int(CONTEXT * max(width, height)) + LEAST_CONTEXT) or np.s_[:, :]


def _square(full: Bytes, box: Box, working: Size, side: int) -> Bytes:
    """A box of the working size, cut from the full picture and stretched as SAM expects."""
    (rows, columns), (across, down) = box, np.divide(size_of(full), working)
    top, left = int(rows.start * down + 0.5), int(columns.start * across + 0.5)
    bottom, right = round(rows.stop * down), round(columns.stop * across)
    return resized(full[top : max(bottom, top + 1), left : max(right, left + 1)], (side, side))


def _propose(
    encoded: Encoded, guess: Bools, painted: NDArray[np.int8], side: int
) -> tuple[Bools, Floats]:
    """Masks of the crop that obey what is painted on it, and their qualities."""
    if painted.all():
        return guess[None], np.ones(1, np.float32)
    across, down = side / np.array(size_of(guess))

    def ask(prompts: Sequence[Prompt]) -> tuple[Bools, Floats]:
        scaled = [
            [((x + 0.5) * across - 0.5, (y + 0.5) * down - 0.5, label) for x, y, label in prompt]
            for prompt in prompts
        ]
        logits, predicted = encoded.masks(scaled)
        stability = (logits > 1).sum(axis=(1, 2)) / np.maximum((logits > -1).sum(axis=(1, 2)), 1)
        masks = np.stack([resized(each, size_of(guess)) > 0 for each in logits])
        return masks, (predicted * stability * (1 - _share(masks, painted == DROP))).astype("f4")

    refusals = _clicks(painted == DROP, CLICKS_A_STROKE, OUTSIDE)
    clicks, largest = _clicks(guess, CLICKS, INSIDE), _pieces(guess, 1)[0]
    prompts = [_corners(guess), [*_corners(largest), *_clicks(largest, 3, INSIDE)], clicks]
    masks, quality = ask([[*each, *refusals] for each in (*prompts, *zip(clicks))])
    # A stroke means the thing that it is drawn on, whatever the motion says.
    for stroke in _pieces(painted == KEEP, MOST_STROKES):
        things, merits = ask([_clicks(stroke, CLICKS_A_STROKE, INSIDE)])
        merits *= _share(things, stroke) * _is_contained(things, guess)
        masks |= things[merits.argmax()] & (merits.max() > 0.5)
    if painted.any():  # The user has seen this frame, so it weighs fully when it is spread.
        quality /= max(quality.max(), LEAST_QUALITY)
    return _corrected(masks, painted), quality


def _share(masks: Bools, region: Bools) -> Floats:
    """How much of the region each mask covers."""
    return np.asarray(masks[:, region].sum(axis=1) / max(int(region.sum()), 1), np.float32)


def _is_contained(masks: Bools, guess: Bools) -> Bools:
    """The edge does not count where the subject itself touches it."""
    edge = np.ones_like(guess)
    edge[2:-2, 2:-2] = False
    return _share(masks & ~guess, edge) <= SPILL


def _pieces(mask: Bools, count: int) -> list[Bools]:
    """The largest connected pieces."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    order = np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")
    return [labels == label + 1 for label in order[:count]]


def _corners(mask: Bools) -> Prompt:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return [(x - 0.5, y - 0.5, TOP_LEFT), (x + width - 0.5, y + height - 0.5, BOTTOM_RIGHT)]


def _clicks(mask: Bools, count: int, label: int) -> Prompt:
    """Up to `count` points deep inside the mask and far from each other."""
    depth = np.sqrt(distance_to(~np.pad(mask, 1))[1:-1, 1:-1])
    apart = np.full_like(depth, sum(mask.shape))
    points: list[tuple[float, float, int]] = []
    while len(points) < count and (room := depth * apart * (apart > CLICKS_APART)).any():
        y, x = divmod(int(room.argmax()), mask.shape[1])
        points.append((x, y, label))
        apart = np.minimum(apart, length(positions(size_of(mask)) - np.array([x, y], np.float32)))
    return points
