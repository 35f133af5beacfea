"""GrabCut (Rother et al. 2004): alternate between colour models and a minimum cut.

Beyond the original it can take a soft prior, pool colours over frames, and lean towards the
neighbouring frames' masks.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.shots import own_spans
from c2f.stages.contract.trimap import BACKGROUND, FOREGROUND, UNDETERMINED
from c2f.stages.contract.types import Bools, Box, Bytes, Floats, Flow
from c2f.stages.cuts.graph_cut import CERTAIN, boundary_costs, cut
from c2f.stages.cuts.mixtures import Mixture, samples
from c2f.stages.imaging.arrays import around, logits_of, size_of
from c2f.stages.imaging.confidence import confidence
from c2f.stages.imaging.warping import NEXT, PREVIOUS, agreement, field, positions, sampled

SAMPLES = 2000
"""Each colour model is fitted to about this many pixels."""
SETTLED = 0.01
"""A frame is done once a round changes less than this share of its subject."""


class GrabcutParams(Parameters):
    smoothness: float = Field(
        default=50,
        ge=0,
        le=1000,
        description="The cost of each pixel of outline; higher gives simpler shapes.",
    )
    stiffness: float = Field(
        default=0,
        ge=0,
        le=0.99,
        description="The share of the outline's cost that is paid even along a strong edge in the "
        "picture; higher follows small edges less.",
    )
    components: int = Field(
        default=5,
        ge=1,
        le=20,
        description="Gaussians in each of the subject's and the background's colour models "
        "(the paper's K); more can tell more colours apart.",
    )
    iterations: int = Field(
        default=3,
        ge=1,
        le=20,
        description="The most rounds of fitting the colour models and cutting. "
        "A frame stops early once its mask hardly changes.",
    )
    colour: float = Field(
        default=1,
        ge=0,
        le=100,
        description="How much a pixel's colour counts in deciding its label.",
    )
    colour_limit: float = Field(
        default=100,
        gt=0,
        le=100,
        description="The most log-odds that the colour models may give one pixel; "
        "lower keeps a rare colour from overruling the other evidence.",
    )
    band: int = Field(
        default=0,
        ge=0,
        le=1000,
        description="Background colours come from within this many pixels of the subject; "
        "0 takes the whole frame.",
    )
    pool: int = Field(
        default=0,
        ge=0,
        le=8,
        description="The colour models also learn from this many frames before and after; "
        "more is steadier.",
    )
    prior: float = Field(
        default=0,
        ge=0,
        le=1000,
        description="How much the probabilities from earlier stages count, where the workflow "
        "supplies them; higher keeps the mask nearer to those.",
    )
    steadiness: float = Field(
        default=0,
        ge=0,
        le=1000,
        description="How much the masks of the previous and next frames count; "
        "higher flickers less.",
    )


@stage("grabcut", margin=8)
def grabcut(
    frames: Bytes,
    trimap: Bytes,
    flow: Flow,
    shots: Bools,
    clip: Clip,
    params: GrabcutParams,
    prior: Bytes | None = None,
) -> dict[str, NDArray[Any]]:
    """Decide the trimap's undetermined pixels by their colours and the picture's edges.

    Returns the (own, h, w) masks and a confidence in each.
    """
    chances = np.array([0, 255, 128], np.uint8)[trimap] if prior is None else prior
    masks = (trimap == FOREGROUND) | ((trimap == UNDETERMINED) & (chances > 127))
    trust = np.ones(len(frames), np.float32)
    for span, own in own_spans(shots, clip):
        shot = ShotCutter(
            frames[span], flow[span], trimap[span], chances[span], masks[span], params
        )
        in_shot = range(own.start - span.start, own.stop - span.start)
        shot.segment(in_shot)
        trust[own] = confidence(shot.masks, shot.chances, shot.flow, in_shot)
    return {"data": masks[clip.own] * np.uint8(255), "confidence": trust[clip.own]}


@dataclass
class Problem:
    """What stays the same about one frame's cut from round to round, inside its box."""

    box: Box
    logits: Floats
    is_open: Bools
    """True for the pixels that the trimap leaves undetermined."""
    colours: Floats
    """Those pixels' colours, as `samples` returns them."""
    costs: NDArray[np.int32]
    neighbours: list[tuple[int, Floats, Floats]]
    """Each neighbouring frame, where the box lies in it, and the weight of each pixel there."""
    models: tuple[Mixture, ...] = ()


@dataclass(frozen=True)
class ShotCutter:
    """GrabCut on the frames of one shot. `masks` holds the first guess, and then the result."""

    frames: Bytes
    flow: Flow
    trimap: Bytes
    chances: Bytes
    masks: Bools
    params: GrabcutParams

    def segment(self, own: range) -> None:
        """Cut the `own` frames. Early rounds also cut their neighbours, so that clips agree."""
        reach = self.params.iterations - 1 if self.params.steadiness else 0
        wanted = range(len(self.frames))[max(own[0] - reach, 0) : own[-1] + reach + 1]
        problems = {t: problem for t in wanted if (problem := self._pose(t))}
        for left in reversed(range(self.params.iterations)):
            needed = range(own[0] - left, own[-1] + left + 1)
            problems = self._iterate({t: each for t, each in problems.items() if t in needed})

    def _pose(self, t: int) -> Problem | None:
        """Set up a frame's cut, unless the trimap leaves nothing to decide."""
        params, size = self.params, size_of(self.trimap[t])
        if not (box := around(self.trimap[t] == UNDETERMINED, 1)):
            return None
        picture, labels = self.frames[t][box], self.trimap[t][box]
        logits = params.prior * logits_of(self.chances[t][box], 0.01)
        logits[labels == FOREGROUND], logits[labels == BACKGROUND] = CERTAIN, -CERTAIN
        neighbours = []
        for way, other in (NEXT, t + 1), (PREVIOUS, t - 1):
            if params.steadiness and 0 <= other < len(self.frames):
                places = field(self.flow[t, way], size)[box] + positions(size)[box]
                match = agreement(sampled(self.frames[other], places), picture)
                neighbours.append((other, places, params.steadiness * match))
        is_open = labels == UNDETERMINED
        costs = boundary_costs(picture, params.smoothness, params.stiffness)
        return Problem(box, logits, is_open, samples(picture, is_open), costs, neighbours)

    def _iterate(self, problems: dict[int, Problem]) -> dict[int, Problem]:
        """Cut every frame once, from the masks as they were. Return those that still change."""
        pool, masks, before = self.params.pool, self.masks, self.masks.copy()
        pools = {t: range(len(masks))[max(t - pool, 0) : t + pool + 1] for t in problems}
        colours = {t: self._samples(t) for t in {t for each in pools.values() for t in each}}
        unsettled = {}
        for t, problem in problems.items():
            sides = [np.hstack(side) for side in zip(*(colours[u] for u in pools[t]), strict=True)]
            if all(side.size for side in sides):
                models = problem.models or (problems.get(t - 1, problem).models if pool else ())
                models = models or tuple(Mixture.start(s, self.params.components) for s in sides)
                problem.models = tuple(map(Mixture.refit, models, sides, strict=True))
            masks[t][problem.box] = self._solve(problem, before)
            if np.count_nonzero(masks[t] != before[t]) > SETTLED * np.count_nonzero(masks[t]):
                unsettled[t] = problem
        return unsettled

    def _samples(self, t: int) -> list[Floats]:
        """The colours that a frame adds to the subject's model, and to the background's."""
        band, count = self.params.band, SAMPLES // (2 * self.params.pool + 1)
        box = (around(self.masks[t], band) if band else None) or np.s_[:, :]
        subject = self.masks[t][box]
        square = np.ones((2 * band + 1,) * 2, np.uint8)
        near = cv2.dilate(subject.view(np.uint8), square) > 0 if band else True
        return [samples(self.frames[t][box], side, count) for side in (subject, ~subject & near)]

    def _solve(self, problem: Problem, masks: Bools) -> Bools:
        logits, limit = problem.logits.copy(), self.params.colour_limit
        if problem.models:
            subject, background = (model.log_density(problem.colours) for model in problem.models)
            odds = np.clip(subject - background, -limit, limit)
            logits[problem.is_open] += self.params.colour * odds
        for other, places, weight in problem.neighbours:
            logits += weight * (
                sampled(masks[other] * np.uint8(255), places) / np.float32(127.5) - 1
            )
        return cut(logits, problem.costs)
