"""Families of kinds that the detector confuses, and that the rules treat alike."""

from enum import IntEnum

import numpy as np

from c2f.stages.contract.kinds import FIXTURES, KINDS, LIVING, PORTABLE, VEHICLES
from c2f.stages.contract.types import Bools, Indices


class Family(IntEnum):
    UNKNOWN = 0
    PERSON = 1
    ANIMAL = 2
    VEHICLE = 3
    PORTABLE = 4
    FIXTURE = 5


_FAMILIES = (
    dict.fromkeys(LIVING, Family.ANIMAL)
    | dict.fromkeys(VEHICLES, Family.VEHICLE)
    | dict.fromkeys(PORTABLE, Family.PORTABLE)
    | dict.fromkeys(FIXTURES, Family.FIXTURE)
    | {"person": Family.PERSON}
)
FAMILY = np.array([_FAMILIES.get(kind, Family.UNKNOWN) for kind in KINDS])
"""The family of each of KINDS."""
ALIVE = Family.PERSON, Family.ANIMAL
MOBILE = *ALIVE, Family.VEHICLE


def same_family(kinds: Indices) -> Bools:
    """For each of `kinds`, which of KINDS are in its family."""
    return np.asarray(FAMILY[kinds, None] == FAMILY)
