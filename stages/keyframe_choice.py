"""Make one mask of each keyframe's candidates: those that best fit the motion and each other."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow, Indices
from c2f.stages.imaging.arrays import to_bytes
from c2f.stages.keyframe_spreading import SpreadParams, carried, keys_around

SHARPNESS = 15
"""Candidates are averaged by this power of their scores, so only near ties share the vote."""
PARTS = 4
SUBJECT = 0.1
"""A piece of the motion's mask with this share of the largest one's area is a subject too."""


class KeyframesParams(Parameters):
    support: float = Field(
        default=0.7,
        ge=0,
        le=1,
        description="Share of a further part that must move for it to be added; lower adds more.",
    )
    scenery: float = Field(
        default=0.95,
        ge=0,
        le=1,
        description="How far to discount motion in what the model takes for scenery, "
        "such as reflections and shadows.",
    )
    neighbours: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="Weight of the neighbouring keyframes' choices against this one's motion.",
    )


@stage("keyframes", margin=15)
def keyframes(
    candidates: NDArray[np.uint32],
    quality: Floats,
    contained: Bools,
    grabcut: Bytes,
    frames: Bytes,
    flow: Flow,
    shots: Bools,
    clip: Clip,
    params: KeyframesParams,
) -> dict[str, NDArray[Any]]:
    """Choose on each keyframe alone, then again in view of its neighbours."""
    is_key = quality.any(axis=1)
    ballots = {
        t: Ballot.of(candidates[t], quality[t], contained[t], grabcut[t] > 0, params)
        for t in np.flatnonzero(is_key).tolist()
    }
    alone = {t: ballot.choose(ballot.moving, params)[0] for t, ballot in ballots.items()}
    chosen, merit = np.zeros_like(grabcut), np.zeros(len(grabcut), np.float32)
    for keys, t in keys_around(is_key, shots, [t for t in ballots if t in clip.indices]):
        guide = ballots[t].moving
        if keys:
            beliefs = {key: alone[key] for key in keys}
            theirs = carried(
                beliefs, [1] * len(keys), 0.02, t, grabcut, frames, flow, SpreadParams()
            )
            guide = guide + params.neighbours * (theirs - guide)
        chosen[t], merit[t] = ballots[t].choose(guide, params)
    return {"data": chosen[clip.own], "quality": merit[clip.own]}


@dataclass(frozen=True)
class Ballot:
    """A keyframe's candidates as sets of cells: the regions that no candidate's outline divides."""

    cells: Indices
    """(h, w): each pixel's cell."""
    members: Floats
    """(candidates, cells): 1 where the candidate holds the cell."""
    areas: Floats
    quality: Floats
    moving: Floats
    """(h, w): the motion's mask, without what is scenery."""

    @classmethod
    def of(
        cls,
        bits: NDArray[np.uint32],
        quality: Floats,
        contained: Bools,
        mask: Bools,
        params: KeyframesParams,
    ) -> Self:
        slots, codes = np.flatnonzero(quality), np.unique(bits, sorted=True)
        cells = np.searchsorted(codes, bits)
        members = (codes >> slots[:, None] & 1).astype(np.float32)
        areas = _sums(cells, np.ones(mask.shape, np.float32))
        is_still = members @ _sums(cells, mask) < members @ areas / 2
        doubt = quality[slots] * (is_still & ~contained[slots])
        scenery = params.scenery * (members * doubt[:, None]).max(axis=0)
        return cls(cells, members, areas, quality[slots], mask * (1 - scenery)[cells])

    def choose(self, guide: Floats, params: KeyframesParams) -> tuple[Bytes, float]:
        """The probabilities that fit a guide from 0 to 1, and their quality."""
        support = _sums(self.cells, guide)
        shared = self.members @ support
        overlaps = shared / (self.members @ self.areas + support.sum() - shared + 1)
        scores = overlaps * self.quality + np.float32(1e-6)
        weights = (scores / scores.max()) ** SHARPNESS
        weights /= weights.sum()
        belief = weights @ self.members
        # SAM may take a rider and a horse for two things.
        for _ in range(PARTS):
            worth = (1 - belief) * (support - params.support * self.areas)
            gains = self.members @ worth * self.quality
            belief = np.maximum(belief, self.members[gains.argmax()] * (gains.max() > 0))
        found = to_bytes(belief)[self.cells]
        found[self._overlooked(found > 127)] = 255
        return found, float(weights @ self.quality)

    def _overlooked(self, chosen: Bools) -> Bools:
        """Subjects that the choice all but misses. There may be more of them than clicks."""
        _, pieces = cv2.connectedComponents((self.moving > 0.5).view(np.uint8))
        labels = pieces.astype(np.intp)
        areas = _sums(labels, labels > 0)
        is_missed = (areas > SUBJECT * areas.max()) & (_sums(labels, chosen) < areas / 5)
        return np.asarray(is_missed[labels])


def _sums(labels: Indices, values: Floats | Bools) -> Floats:
    return np.bincount(labels.ravel(), values.ravel()).astype(np.float32)
