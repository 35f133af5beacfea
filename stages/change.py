"""Sharpen the subject's outline by background subtraction.

Optical flow is blurred at the outline. But once the subject has moved on, other frames show the
background behind it, and a comparison with that is exact to the pixel.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.shots import own_spans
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

REACH = 30
"""The subject may grow by this many pixels."""
SQUARE = np.ones((3, 3), np.uint8)
VIEW_CLEARANCE = 2
"""A frame shows the background only where it is this many pixels from the subject."""

# The background's flow.
COARSE = 4
"""It is computed at the working size divided by this."""
FLOW_CLEARANCE, CLEAR_BELIEF = 4, 40
"""It is measured where no belief within this many coarse pixels reaches this level of 255."""
OUTLIER = 3
"""A vector counts half if it misses its surroundings by this many times the median miss."""

# The evidence, in log-odds, that a pixel is the subject because it differs from the background.
RING = 4, 20
"""How much true background differs is measured between these distances from the subject."""
LEAST_VARIANCE = 0.02
"""Added to the variance of the differences, so that a clean video does not give endless odds."""
THRESHOLD = 0.4
"""Where the evidence is 0, between the background's difference (0) and the subject's (1)."""
MOST_EVIDENCE = 5
"""The most evidence for the subject."""
UNCLEAR_EVIDENCE = 0.5
"""The most evidence against it, if no other frame shows the background there."""
ENOUGH_VIEWS = 2
"""With this many frames that do show it, the evidence against may be `trust` larger."""
DOUBT = 0.03
"""The consensus is never taken to be nearer than this to 0 or 1."""


class ChangeParams(Parameters):
    weight: float = Field(
        default=0.45,
        ge=0,
        le=10,
        description="How much it counts that a pixel differs from the background behind it, "
        "as other frames show that; 0 ignores it.",
    )
    belief: float = Field(
        default=0.7,
        gt=0,
        le=10,
        description="How much the probability from the consensus stage counts; "
        "higher changes the outline less.",
    )
    trust: float = Field(
        default=4,
        ge=0,
        le=100,
        description="The most evidence, in log-odds, against a pixel that matches a clear view "
        "of the background; higher trims more from the outline.",
    )
    doublings: int = Field(
        default=4,
        ge=1,
        le=4,
        description="Which frames to compare with: 1 uses those 2 frames away, and each step "
        "adds those twice as far, up to 16. Higher suits slower subjects.",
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
    """Refine the consensus by how each pixel differs from the background in nearby frames.

    Subjects that the pauses hold on to are added first. Returns (own, h, w) probabilities.
    """
    size = size_of(frames[0])
    for paused in paused_after, paused_before:
        for belief, held in zip(consensus, paused, strict=True):
            np.maximum(belief, resized(held, size), out=belief)
    refined = np.zeros_like(consensus)
    for span, own in own_spans(shots, clip):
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
    """The frame with a fourth channel, which says how surely each pixel shows the background."""
    view = cv2.cvtColor(frame, cv2.COLOR_RGB2RGBA)
    view[..., 3] = 255 - cv2.dilate(belief, SQUARE, iterations=VIEW_CLEARANCE)
    return np.asarray(view, np.uint8)


def _hops(
    flow: Flow, camera: Floats, beliefs: Bytes, span: slice, doublings: int
) -> dict[int, list[tuple[int, Floats]]]:
    """For each frame, the frames 2, 4, ... away and the background's coarse flow to each."""
    width, height = size_of(beliefs[0])
    size, shot = (width // COARSE, height // COARSE), range(span.start, span.stop)
    is_clear = {
        t: cv2.dilate(resized(beliefs[t], size), SQUARE, iterations=FLOW_CLEARANCE) < CLEAR_BELIEF
        for t in shot
    }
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
    weights /= 1 + (misses / (OUTLIER * np.median(misses[::3, ::3]) + np.float32(1e-3))) ** 2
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
    """Warp another frame's view onto this frame's box. What lies outside it is marked unclear."""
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
    """Each pixel's mean log-difference from the views, and how many of those views are clear."""
    from c2f.stages.kernels.change import add_view

    sums, frame = np.zeros((2, *frame.shape[:2]), np.float32), np.ascontiguousarray(frame)
    for view in views:
        add_view(frame, view, sums)
    return sums[0] / (sums[1] + np.float32(1e-9)), sums[1]


def _refine(belief: Bytes, difference: Floats, seen: Floats, params: ChangeParams) -> Bytes:
    """Add the evidence of the differences to the belief. `seen` counts the clear views."""
    distance = distance_to(belief > 127)
    inside = difference[belief > 127]
    outside = difference[(distance > RING[0]) & (distance < RING[1])]
    logits = params.belief * logits_of(belief, DOUBT)
    if outside.size:
        # A linear discriminant: the better the difference tells subject from background in this
        # frame, the more it counts.
        high, low = np.median(inside), np.median(outside)
        slope = np.maximum(high - low, 0) / ((inside.var() + outside.var()) / 2 + LEAST_VARIANCE)
        # Matching another frame says little if the subject was at that place then too.
        least = -UNCLEAR_EVIDENCE - params.trust * np.minimum(seen / ENOUGH_VIEWS, 1)
        excess = difference - (1 - THRESHOLD) * low - THRESHOLD * high
        evidence = np.clip(excess * slope, least, MOST_EVIDENCE)
        # A match that would make a hole inside the subject is more often chance than a real gap.
        gaps = pieces(np.pad(logits + params.weight * evidence < 0, 1, constant_values=True))
        np.maximum(evidence, -UNCLEAR_EVIDENCE, out=evidence, where=gaps[1:-1, 1:-1] > 1)
        logits += params.weight * evidence
    return to_bytes(logistic(logits) * (distance < REACH))
