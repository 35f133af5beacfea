"""Outline the things that could be objects: those that were detected, and others that move."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.kinds import UNKNOWN
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import MOST_OBJECTS
from c2f.stages.contract.products import Layout, Product
from c2f.stages.contract.types import Bools, Bytes, Floats
from c2f.stages.imaging.arrays import around, overlap, pieces
from c2f.stages.labelling.maps import SQUARE
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.segmenter import Features, Segmenter
from c2f.stages.tracking.kinds import ALIVE, FAMILY
from c2f.stages.tracking.outlines import (
    OUTLINES,
    as_outline,
    no_outlines,
    share,
    store,
    window_around,
)
from c2f.stages.tracking.prompts import clicks_on, corners, filled, in_box, on_grid, refined

LEAST_POINTS = 6
"""A mask of fewer points on the grid is too small to follow."""
SAME_THING = 0.7
"""Two masks whose intersection over union is above this are of one thing."""
MOST_UNKNOWN = 2
"""How many moving things of no known kind are sought in a frame."""
LEAST_MOTION = 0.15
"""Such a thing must make up this share of all that moves."""
LEAST_FIT = 0.4
"""And SAM's estimate of its mask's quality, times the overlap with its motion, must reach this."""

SEEDS = Product(
    "seeds",
    {
        **OUTLINES,
        "kinds": Layout("slots", "uint8", "The place of the slot's thing in the list of kinds."),
        "scores": Layout("slots", "float32", "How sure it is that there is such a thing."),
        "moving": Layout("slots", "float32", "The share of it that the motion's mask covers."),
    },
)

type Thing = tuple[Floats, int, float]
"""Its log-odds, its kind and its score."""


@stage(SEEDS)
def seeds(
    features: Features,
    boxes: Floats,
    kinds: Bytes,
    scores: Floats,
    searched: Bools,
    grabcut: Bytes,
    sam: SamParams,
    clip: Clip,
) -> dict[str, NDArray[Any]]:
    """A frame's seeds are numbered from 1, and those numbers mean nothing in other frames."""
    model = Segmenter.load(sam)
    found = no_outlines(SEEDS.arrays, len(clip.indices), model.grid)
    for row, t in enumerate(clip.indices):
        if not searched[t]:
            continue
        moving = as_outline(grabcut[t], model.grid) > 0
        things = list(_detected(model, features[t], boxes[t], kinds[t], scores[t], moving))
        things += _unknown(model, features[t], moving, things)
        for number, (logits, kind, score) in enumerate(things, start=1):
            facts = {"kinds": kind, "scores": score, "moving": share(logits > 0, moving)}
            store(found, row, number, logits, **facts)
    return found


def _detected(
    sam: Segmenter, features: Features, boxes: Floats, kinds: Bytes, scores: Floats, moving: Bools
) -> Iterator[Thing]:
    """Those that matter most come first: large, moving, living things."""
    places = {int(each): on_grid(boxes[each], sam.grid) for each in np.flatnonzero(scores)}

    def weight(each: int) -> float:
        inside, is_alive = filled(places[each], sam.grid), FAMILY[kinds[each]] in ALIVE
        interest = 0.1 + 0.1 * is_alive + share(inside, moving)
        return float(scores[each] * inside.mean() ** 0.5 * interest)

    masks: list[Bools] = []
    for each in sorted(places, key=weight, reverse=True)[: MOST_OBJECTS - MOST_UNKNOWN]:
        logits = in_box(sam, features, places[each]).logits
        mask = logits > 0
        if mask.sum() >= LEAST_POINTS and all(overlap(mask, other) < SAME_THING for other in masks):
            masks.append(mask)
            yield logits, int(kinds[each]), float(scores[each])


def _unknown(sam: Segmenter, features: Features, moving: Bools, things: list[Thing]) -> list[Thing]:
    """What SAM makes of the largest pieces of motion that no detected thing explains."""
    known = np.any([np.zeros_like(moving), *(logits > 0 for logits, *_ in things)], axis=0)
    near = cv2.dilate(known.view(np.uint8), SQUARE) > 0
    piece = pieces(moving & ~near)
    areas = np.bincount(piece.ravel())[1:]
    found = []
    for number in np.argsort(-areas, kind="stable")[:MOST_UNKNOWN]:
        if areas[number] < max(LEAST_MOTION * moving.sum(), LEAST_POINTS):
            break
        region = piece == number + 1
        box, window = corners(around(region), sam.grid), window_around(region)
        prompts = [*box, *clicks_on(region, 1)], clicks_on(region, 3)
        answers = [each for prompt in prompts for each in sam.outline(features, window, prompt)]
        fits = [each.quality * overlap((each.logits > 0) & ~near, region) for each in answers]
        if max(fits) >= LEAST_FIT:
            rough = answers[int(np.argmax(fits))].logits
            logits = refined(sam, features, rough, window_around(rough > 0)).logits
            found.append((logits, UNKNOWN, max(fits)))
    return found
