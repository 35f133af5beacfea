"""Sharpen the subject's outline by comparing each frame with the background that others show.

The flow is blurred at the outline. The background behind it, seen a few frames earlier or
later, is not.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bools, Box, Bytes, Floats, Flow
from c2f.stages.imaging.arrays import (
    around,
    distance_to,
    logistic,
    logits_of,
    pieces,
    size_of,
    to_bytes,
)
from c2f.stages.imaging.warping import (
    NEXT,
    PREVIOUS,
    camera_field,
    fetched,
    field,
    length,
    positions,
    resized,
)
from c2f.stages.shots import spans

REACH = 30
"""Pixels around the subject in which it may grow."""
COARSE = 4
RING = 4, 20
UNCLEAR_EVIDENCE, MOST_EVIDENCE = 0.5, 5
SQUARE = np.ones((3, 3), np.uint8)


class ChangeParams(Parameters):
    weight: float = Field(
        default=0.45, ge=0, le=10, description="Weight of differing from the background."
    )
    belief: float = Field(default=0.7, gt=0, le=10, description="Weight of the consensus.")
    trust: float = Field(
        default=4,
        ge=0,
        le=100,
        description="Most log-odds against a pixel that looks as the background did when clear.",
    )
    doublings: int = Field(
        default=4,
        ge=1,
        le=4,
        description="Frames 2, 4, 8 and 16 away are compared: how many of these to use.",
    )


@stage("probability", margin=16)
def change(
    frames: Bytes,
    flow: Flow,
    camera: Floats,
    shots: Bools,
    consensus: Bytes,
    paused_after: Bytes,
    paused_before: Bytes,
    clip: Clip,
    params: ChangeParams,
) -> Bytes:
    """Return (own, h, w) probabilities."""
    size = size_of(frames[0])
    for paused in paused_after, paused_before:
        for belief, held in zip(consensus, paused, strict=True):
            np.maximum(belief, resized(held, size), out=belief)
    refined = np.zeros_like(consensus)
    for span in spans(shots):
        own = [t for t in range(span.start, span.stop) if t in clip.indices]
        boxes = {t: box for t in own if (box := around(consensus[t] > 127, REACH))}
        if not boxes:
            continue
        views = {t: _with_clearness(frames[t], consensus[t]) for t in range(span.start, span.stop)}
        hops = _hops(flow, camera, consensus, span, params.doublings)
        for t, box in boxes.items():
            seen = (_seen(views[other], towards, box) for other, towards in hops[t])
            refined[t][box] = _refine(consensus[t][box], *_difference(frames[t][box], seen), params)
    return refined[clip.own]


def _with_clearness(frame: Bytes, belief: Bytes) -> Bytes:
    view = cv2.cvtColor(frame, cv2.COLOR_RGB2RGBA)
    view[..., 3] = 255 - cv2.dilate(belief, SQUARE, iterations=2)
    return np.asarray(view, np.uint8)


def _hops(
    flow: Flow, camera: Floats, beliefs: Bytes, span: slice, doublings: int
) -> dict[int, list[tuple[int, Floats]]]:
    """For each frame, the frames 2, 4, ... away and the background's coarse flow to each."""
    width, height = size_of(beliefs[0])
    size, shot = (width // COARSE, height // COARSE), range(span.start, span.stop)
    is_clear = {t: cv2.dilate(resized(beliefs[t], size), SQUARE, iterations=4) < 40 for t in shot}
    hops: dict[int, list[tuple[int, Floats]]] = {t: [] for t in shot}
    for way, step in (NEXT, 1), (PREVIOUS, -1):
        reached = {
            t: (t + step, _background_flow(flow[t, way], camera[t, way], is_clear[t]))
            for t in shot
            if t + step in shot
        }
        for _ in range(doublings):
            reached = {
                t: (reached[other][0], towards + fetched(reached[other][1], towards))
                if other in reached
                else (other, towards)
                for t, (other, towards) in reached.items()
            }
            for t, hop in reached.items():
                hops[t].append(hop)
    return hops


def _background_flow(stored: Flow, coefficients: Floats, is_clear: Bools) -> Floats:
    """The camera's flow plus the parallax around the subject, continued behind it."""
    size = size_of(is_clear)
    panned = camera_field(coefficients, size, 1 / COARSE)
    residual, weights = field(stored, size, 1 / COARSE) - panned, is_clear.astype(np.float32)
    misses = length(residual - _filled(residual, weights, 2))
    weights /= 1 + (misses / (3 * np.median(misses[::3, ::3]) + np.float32(1e-3))) ** 2
    return panned + _filled(residual, weights, 1)


def _filled(values: Floats, weights: Floats, blur: int) -> Floats:
    """Smooth over `blur` halvings, and fill in from ever coarser copies where weights are low."""
    pyramid = [cv2.merge([values[..., 0] * weights, values[..., 1] * weights, weights])]
    while len(pyramid) <= blur or min(pyramid[-1].shape[:2]) > 2:
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    filled = pyramid[-1] / (pyramid[-1][..., 2:] + np.float32(1e-6))
    for level in reversed(pyramid[blur:-1]):
        filled = level + resized(filled, size_of(level)) * (1 - level[..., 2:])
    return resized(np.ascontiguousarray(filled[..., :2]), size_of(weights))


def _seen(view: Bytes, towards: Floats, box: Box) -> Bytes:
    """A view where it shows the box. Outside its frame it shows nothing clearly."""
    places = positions(size_of(view))[box]
    scale = np.divide(size_of(towards), size_of(view))
    to_coarse = np.column_stack([np.diag(scale), (places[0, 0] + 0.5) * scale - 0.5])
    how, edges = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    x, y = (
        cv2.warpAffine(axis * np.float32(COARSE), to_coarse, size_of(places), None, how, edges)
        + places[..., number]
        for number, axis in enumerate(cv2.split(towards))
    )
    return np.asarray(cv2.remap(view, x, y, cv2.INTER_LINEAR), np.uint8)


def _difference(frame: Bytes, views: Iterator[Bytes]) -> tuple[Floats, Floats]:
    """The mean logarithm of how each pixel differs from the background, and its views' weight."""
    from c2f.stages.kernels.change import add_view

    sums, frame = np.zeros((2, *frame.shape[:2]), np.float32), np.ascontiguousarray(frame)
    for view in views:
        add_view(frame, view, sums)
    return sums[0] / (sums[1] + np.float32(1e-9)), sums[1]


def _refine(belief: Bytes, difference: Floats, seen: Floats, params: ChangeParams) -> Bytes:
    distance = distance_to(belief > 127)
    inside = difference[belief > 127]
    outside = difference[(distance > RING[0]) & (distance < RING[1])]
    logits = params.belief * logits_of(belief, 0.03)
    if outside.size:
        # A linear discriminant: the cue weighs as much as it tells the two apart in this frame.
        high, low = np.median(inside), np.median(outside)
        slope = np.maximum(high - low, 0) / ((inside.var() + outside.var()) / 2 + 0.02)
        # To look like another frame says little if the subject was there then too.
        least = -UNCLEAR_EVIDENCE - params.trust * np.minimum(seen / 2, 1)
        evidence = np.clip((difference - 0.6 * low - 0.4 * high) * slope, least, MOST_EVIDENCE)
        # Inside the outline, a likeness to the background is more often chance than a gap.
        gaps = pieces(np.pad(logits + params.weight * evidence < 0, 1, constant_values=True))
        np.maximum(evidence, -UNCLEAR_EVIDENCE, out=evidence, where=gaps[1:-1, 1:-1] > 1)
        logits += params.weight * evidence
    return to_bytes(logistic(logits) * (distance < REACH))
