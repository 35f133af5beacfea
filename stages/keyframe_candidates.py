"""On keyframes, click on the motion's mask as a user would, and keep all that SAM answers.

On corrected frames, pass on the user's own clicks.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.needs import stage
from c2f.stages.contract.shots import spans
from c2f.stages.contract.strokes import DROP, KEEP, Correction, paint
from c2f.stages.contract.types import Bools, Box, Bytes, Floats, Flow, Size
from c2f.stages.imaging.arrays import around, distance_to, size_of
from c2f.stages.imaging.warping import length, positions, resized
from c2f.stages.models.keyframe_placing import place
from c2f.stages.models.sam import BOTTOM_RIGHT, INSIDE, TOP_LEFT, Encoded, Prompt, SamParams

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
STROKE_CONTEXT = 50
"""More, since a dot says nothing of how large its thing is."""
CREDIBLE = 0.5

type Ask = Callable[[Sequence[Prompt]], tuple[Bools, Floats]]
"""Given prompts in a crop's pixels, three masks of the crop for each, and their qualities."""


class CandidatesParams(SamParams):
    gap: float = Field(
        default=10,
        ge=1,
        le=20,
        description="Frames between keyframes where the subject is calm; a restless one gets up "
        "to three times as many. Lower is more exact and slower.",
    )


@stage("candidates", margin=1)
def candidates(
    grabcut: Bytes,
    flow: Flow,
    shots: Bools,
    video: Pictures,
    corrections: Sequence[Correction],
    clip: Clip,
    params: CandidatesParams,
) -> dict[str, NDArray[Any]]:
    """Needs a margin of 1."""
    size, first = size_of(grabcut[0]), clip.own.start
    corrected = {clip.frames.index(each.frame) for each in corrections if each.strokes}
    crops: dict[int, Box] = {}
    for span in spans(shots):
        shot = range(span.start, span.stop)
        own = range(max(shot.start, first), min(shot.stop, clip.own.stop))
        for t in place(grabcut, flow, shot, own, params.gap):
            crops[t] = _crop(grabcut[max(t - 1, shot.start) : min(t + 2, shot.stop)].any(axis=0))

    bits = np.zeros(grabcut[clip.own].shape, np.uint32)
    answers, quality = np.zeros(bits.shape, np.int8), np.zeros((len(bits), SLOTS), np.float32)
    is_contained = np.zeros(quality.shape, bool)
    wanted = range(first, max({*crops, *corrected}, default=-1) + 1)
    for row, (t, full) in enumerate(zip(wanted, video(clip.size), strict=False)):
        if box := crops.get(t):
            guess = grabcut[t][box] > 0
            masks, merits = _asker(full, box, size, params)(_prompts(guess))
            for slot, mask in enumerate(masks):
                bits[row][box] |= mask * np.uint32(1 << slot)
            quality[row, : len(masks)] = np.maximum(merits, LEAST_QUALITY)
            is_contained[row, : len(masks)] = _is_contained(masks, guess)
        if t in corrected:
            painted = paint(corrections, clip.frames[t], clip.size, size)
            box = _crop((grabcut[t] > 0) | (painted != 0), STROKE_CONTEXT)
            ask = _asker(full, box, size, params)
            answers[row][box] = _answer(ask, painted[box], grabcut[t][box] > 0)
    return {"data": bits, "quality": quality, "contained": is_contained, "answers": answers}


def _crop(mask: Bools, least: int = LEAST_CONTEXT) -> Box:
    *_, width, height = cv2.boundingRect(mask.view(np.uint8))
    whole = np.s_[0 : mask.shape[0], 0 : mask.shape[1]]
    return around(mask, int(CONTEXT * max(width, height)) + least) or whole


def _square(full: Bytes, box: Box, working: Size, side: int) -> Bytes:
    """A box of the working size, cut from the full picture and stretched as SAM expects."""
    (rows, columns), (across, down) = box, np.divide(size_of(full), working)
    top, left = int(rows.start * down + 0.5), int(columns.start * across + 0.5)
    bottom, right = round(rows.stop * down), round(columns.stop * across)
    return resized(full[top : max(bottom, top + 1), left : max(right, left + 1)], (side, side))


def _asker(full: Bytes, box: Box, working: Size, params: SamParams) -> Ask:
    encoded = Encoded.of(_square(full, box, working, params.side), Path(params.weights))
    size = box[1].stop - box[1].start, box[0].stop - box[0].start
    across, down = np.divide(params.side, size)

    def ask(prompts: Sequence[Prompt]) -> tuple[Bools, Floats]:
        scaled = [
            [((x + 0.5) * across - 0.5, (y + 0.5) * down - 0.5, label) for x, y, label in prompt]
            for prompt in prompts
        ]
        logits, predicted = encoded.masks(scaled)
        stability = (logits > 1).sum(axis=(1, 2)) / np.maximum((logits > -1).sum(axis=(1, 2)), 1)
        masks = np.stack([resized(each, size) > 0 for each in logits])
        return masks, (predicted * stability).astype(np.float32)

    return ask


def _prompts(guess: Bools) -> list[Prompt]:
    """The box, the largest piece's box with clicks, clicks together, and each click alone."""
    clicks, largest = _clicks(guess, CLICKS), _pieces(guess, 1)[0]
    return [_corners(guess), [*_corners(largest), *_clicks(largest, 3)], clicks, *zip(clicks)]


def _answer(ask: Ask, painted: NDArray[np.int8], guess: Bools) -> NDArray[np.int8]:
    """The strokes' signs on the things that they are drawn on, where SAM is sure of those."""
    found = np.zeros_like(painted)
    for sign in () if painted.all() else (KEEP, DROP):
        for stroke in _pieces(painted == sign, MOST_STROKES):
            things, merits = ask([_clicks(stroke, CLICKS_A_STROKE)])
            merits *= _share(things, stroke) * (1 - _share(things, painted == -sign))
            merits *= _is_contained(things, guess) | (sign == DROP)
            found[things[merits.argmax()] & (merits.max() > CREDIBLE)] = sign
    return found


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


def _clicks(mask: Bools, count: int) -> Prompt:
    """Up to `count` points deep inside the mask and far from each other."""
    depth = np.sqrt(distance_to(~np.pad(mask, 1))[1:-1, 1:-1])
    apart = np.full_like(depth, sum(mask.shape))
    points: list[tuple[float, float, int]] = []
    while len(points) < count and (room := depth * apart * (apart > CLICKS_APART)).any():
        y, x = divmod(int(room.argmax()), mask.shape[1])
        points.append((x, y, INSIDE))
        apart = np.minimum(apart, length(positions(size_of(mask)) - np.array([x, y], np.float32)))
    return points
