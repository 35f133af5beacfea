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

from c2f.stages.arrays import Bools, Box, Bytes, Floats, Flow, around, logits_of, size_of
from c2f.stages.clip import Clip
from c2f.stages.cutting import CERTAIN, boundary_costs, cut
from c2f.stages.fields import NEXT, PREVIOUS, field, positions
from c2f.stages.mixtures import Mixture, monomials
from c2f.stages.parameters import Parameters
from c2f.stages.shots import spans
from c2f.stages.trimap import BACKGROUND, FOREGROUND, UNDETERMINED

SAMPLES = 2000
SETTLED = 0.01
"""A frame is done once a round changes less than this share of its subject."""
MISMATCH = 15
"""Grey levels of difference at which a neighbouring frame's pixel counts for 1/e."""
LOGITS_AN_EDIT = 12 / 127


class GrabcutParams(Parameters):
    smoothness: float = Field(
        default=50, ge=0, le=1000, description="The cost of an edge; higher gives simpler shapes."
    )
    stiffness: float = Field(
        default=0,
        ge=0,
        le=0.99,
        description="Share of that cost which is paid even along a strong edge in the picture.",
    )
    components: int = Field(default=5, ge=1, le=20, description="K, Gaussians in a colour model.")
    iterations: int = Field(
        default=5, ge=1, le=20, description="Most rounds of fitting and cutting."
    )
    colour: float = Field(default=1, ge=0, le=100, description="Weight of the colour models.")
    colour_limit: float = Field(
        default=100, gt=0, le=100, description="Most log-odds that they may give a pixel."
    )
    band: int = Field(
        default=0,
        ge=0,
        le=1000,
        description="Background colours come from within this many pixels of the subject; "
        "0 takes the whole frame.",
    )
    pool: int = Field(
        default=0, ge=0, le=8, description="Frames on either side that lend their colours."
    )
    prior: float = Field(
        default=0, ge=0, le=1000, description="Weight of the soft prior, if the stage has one."
    )
    steadiness: float = Field(
        default=0,
        ge=0,
        le=1000,
        description="Weight of the neighbouring frames' masks; higher flickers less.",
    )


def grabcut(
    frames: Bytes,
    trimap: Bytes,
    flow: Flow,
    shots: Bools,
    clip: Clip,
    params: GrabcutParams,
    prior: Bytes | None = None,
    coarse: Bytes | None = None,
    edits_after: NDArray[np.int8] | None = None,
    edits_before: NDArray[np.int8] | None = None,
) -> dict[str, NDArray[Any]]:
    """Return the (own, h, w) masks and a confidence in each. Needs a margin of 8."""
    masks = trimap != BACKGROUND if prior is None else prior > 127
    trust = np.ones(len(frames), np.float32)
    for span in spans(shots):
        shot = range(span.start, span.stop)
        own = [t for t in shot if t in clip.indices]
        extra = params.iterations - 1 if params.steadiness else 0
        problems = {}
        for t in shot if own else ():
            if own[0] - extra <= t <= own[-1] + extra:
                logits = (
                    np.zeros(masks[t].shape, np.float32)
                    if prior is None
                    else params.prior * logits_of(prior[t], 0.01)
                )
                if problem := Problem.of(frames, flow, t, shot, trimap[t], logits, params):
                    problems[t] = problem
        pending = dict(problems)
        for left in reversed(range(params.iterations)):
            pending = {t: p for t, p in pending.items() if own[0] - left <= t <= own[-1] + left}
            pending = _iterate(frames, masks, shot, pending, params)
    return {"data": masks[clip.own] * np.uint8(255), "confidence": trust[clip.own]}


@dataclass
class Problem:
    """What stays the same about one frame's cut from round to round, inside its box."""

    box: Box
    logits: Floats
    open: NDArray[np.intp]
    terms: Floats
    costs: NDArray[np.int32]
    neighbours: list[tuple[int, Floats, Floats]]
    """Each neighbouring frame, where the box lies in it, and how well each pixel matches there."""
    models: tuple[Mixture, ...] = ()

    @classmethod
    def of(
        cls,
        frames: Bytes,
        flow: Flow,
        t: int,
        shot: range,
        trimap: Bytes,
        logits: Floats,
        params: GrabcutParams,
    ) -> Problem | None:
        if not (box := around(trimap == UNDETERMINED, 1)):
            return None
        picture, labels, size = frames[t][box], trimap[box], size_of(trimap)
        logits = logits[box].copy()
        logits[labels == FOREGROUND], logits[labels == BACKGROUND] = CERTAIN, -CERTAIN
        is_open = np.flatnonzero(labels == UNDETERMINED)
        neighbours = []
        for way, other in (NEXT, t + 1), (PREVIOUS, t - 1):
            if params.steadiness and other in shot:
                places = field(flow[t, way], size)[box] + positions(size)[box]
                error = cv2.absdiff(
                    cv2.remap(frames[other], places, None, cv2.INTER_LINEAR), picture
                )
                match = np.exp(cv2.cvtColor(error, cv2.COLOR_RGB2GRAY) / np.float32(-MISMATCH))
                neighbours.append((other, places, params.steadiness * match))
        terms = monomials(picture.reshape(-1, 3).take(is_open, axis=0))
        costs = boundary_costs(picture, params.smoothness, params.stiffness)
        return cls(box, logits, is_open, terms, costs, neighbours)

    def solve(self, masks: Bools, params: GrabcutParams) -> Bools:
        logits = self.logits.copy()
        if self.models:
            subject, background = (model.log_density(self.terms) for model in self.models)
            odds = np.clip(subject - background, -params.colour_limit, params.colour_limit)
            logits.ravel()[self.open] += params.colour * odds
        for other, places, weight in self.neighbours:
            there = cv2.remap(masks[other] * np.uint8(255), places, None, cv2.INTER_LINEAR)
            logits += weight * (there * np.float32(2 / 255) - 1)
        return cut(logits, self.costs)


def _iterate(
    frames: Bytes, masks: Bools, shot: range, problems: dict[int, Problem], params: GrabcutParams
) -> dict[int, Problem]:
    """Cut every frame once, from the masks as they were. Return the frames that still change."""
    pools = {
        t: [u for u in range(t - params.pool, t + params.pool + 1) if u in shot] for t in problems
    }
    count = SAMPLES // (2 * params.pool + 1)
    samples = {
        u: _samples(frames[u], masks[u], count, params.band) for u in set().union(*pools.values())
    }
    before, unsettled = masks.copy(), {}
    for t, problem in problems.items():
        sides = [np.hstack(side) for side in zip(*(samples[u] for u in pools[t]), strict=True)]
        if all(side.size for side in sides):
            earlier = problems[t - 1].models if params.pool and t - 1 in problems else ()
            models = (
                problem.models or earlier or [Mixture.start(s, params.components) for s in sides]
            )
            problem.models = tuple(map(Mixture.refit, models, sides, strict=True))
        masks[t][problem.box] = problem.solve(before, params)
        if np.count_nonzero(masks[t] != before[t]) > SETTLED * np.count_nonzero(masks[t]):
            unsettled[t] = problem
    return unsettled


def _samples(frame: Bytes, mask: Bools, count: int, band: int) -> list[Floats]:
    """About `count` colours of the subject, and as many of the background."""
    box = (around(mask, band) if band else None) or np.s_[:, :]
    subject, background = mask[box], ~mask[box]
    if band:
        background &= cv2.dilate(subject.view(np.uint8), np.ones((2 * band + 1,) * 2, np.uint8)) > 0
    chosen = [at[:: len(at) // count + 1] for at in map(np.flatnonzero, (subject, background))]
    return [monomials(frame[box][np.divmod(at, subject.shape[1])]) for at in chosen]
