"""Decide which objects are subjects, from the evidence of their whole shot."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import FOUND, IDS
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.products import CARRIED, MAIN, STATE, Product
from c2f.stages.contract.types import Bools, Floats
from c2f.stages.tracking.kinds import ALIVE, FAMILY, Family
from c2f.stages.tracking.totals import Totals

DETECTED, GLIMPSED = 0.55, 0.22
"""Mean scores over an object's searches: of one that is surely there, and of one that may be."""
LASTING = 6
"""An object must be seen on this many keyframes, or on a quarter of its shot's, unless it leads."""
LONG_ENOUGH = 10
"""It counts as moving if it does on this many keyframes, or on a third of its own."""
LEADING = 0.45
"""An object leads if this share of all motion lies on it."""
STIRRING = 0.22
"""A large living thing that was only glimpsed must have this mean chance of moving."""
RECURRING = 0.35
"""The least mean score of a thing of no known kind."""
CARRIED_ON = 5
"""What was carried on this many keyframes stays a subject after it is put down."""
SOLID = 0.75
"""The least mean quality of the masks of an unknown or a carried thing. Spray has less."""
MOSTLY = 0.7
"""The least share of such a thing that must move."""

SUBJECTS = Product(
    "subjects", {MAIN: FOUND.arrays["wanted"], "kinds": FOUND.arrays["kinds"], STATE: CARRIED}
)


class SubjectsParams(Parameters):
    large: float = Field(
        default=0.06,
        ge=0,
        le=1,
        description="A person or an animal that covers this share of the frame is a subject even "
        "if it does not move; lower keeps more onlookers.",
    )
    minor: float = Field(
        default=0.07,
        ge=0,
        le=1,
        description="A moving thing is left out if it is smaller than this share of the "
        "largest one; lower keeps more passers-by.",
    )


@stage(SUBJECTS, margin=1, scan="backward")
def subjects(
    evidence: Floats, shots: Bools, carry: Floats | None, clip: Clip, params: SubjectsParams
) -> dict[str, NDArray[Any]]:
    """Going backward, the first totals that are met for an object are its final ones."""
    final = np.zeros_like(evidence[0]) if carry is None else carry[0]
    wanted, kinds = np.zeros((len(shots), IDS), np.bool_), np.zeros((len(shots), IDS), np.uint8)
    for t in reversed(clip.indices):
        now, later = Totals(*evidence[t].T), Totals(*final.T)
        is_last = t + 1 == len(shots) or shots[t + 1]
        is_new = np.asarray(is_last | ((now.serial != later.serial) & (now.seen > 0)))
        final[is_new] = evidence[t][is_new]
        shot, *objects = (Totals(*row) for row in final.tolist())
        for id_, each in enumerate(objects, start=1):
            if each.seen:
                wanted[t, id_], kinds[t, id_] = is_subject(each, shot.seen, params), each.kind
    return {MAIN: wanted[clip.own], "kinds": kinds[clip.own], STATE: final}


def is_subject(totals: Totals, keyframes: float, params: SubjectsParams) -> bool:
    """keyframes: how many its shot has."""
    family, mean = FAMILY[int(totals.kind)], Totals(*np.divide(totals, totals.seen))
    score = totals.score / max(totals.searches, 1)
    lasts = totals.seen >= min(LASTING, keyframes / 4)
    moves = totals.moves >= min(LONG_ENOUGH, totals.seen / 3)
    is_alone, is_solid = mean.rivalled < 1 / 3, mean.quality > SOLID
    if family == Family.UNKNOWN:
        # What clings to a larger mover is its shadow, its reflection or its spray.
        is_thing = is_solid and score > RECURRING and mean.carried < 1 / 2 and lasts
        return is_thing and (mean.covered > MOSTLY or (is_alone and moves))
    stirs = mean.stirring > STIRRING
    is_large = mean.area > params.large and lasts
    reasons = (
        score > DETECTED and lasts and moves and totals.standing > params.minor * totals.moves,
        score > DETECTED and mean.of_motion > LEADING and family != Family.FIXTURE,
        is_large and family in ALIVE and (score > DETECTED or (score > GLIMPSED and stirs)),
        score > DETECTED and is_large and family == Family.VEHICLE and is_alone,
        is_solid and mean.covered > MOSTLY and mean.carried > 1 / 2,
        is_solid
        and score > DETECTED
        and family == Family.PORTABLE
        and totals.carried >= CARRIED_ON,
    )
    return any(reasons)
