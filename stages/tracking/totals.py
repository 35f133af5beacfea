"""What is added up about an object through its shot."""

from typing import NamedTuple


class Totals(NamedTuple):
    """All but the first two are sums over the keyframes on which the object is seen."""

    serial: float = 0
    kind: float = 0
    seen: float = 0
    """1 for each keyframe."""
    area: float = 0
    """The share of the frame that it covers."""
    quality: float = 0
    """SAM's estimate of its mask's quality."""
    searches: float = 0
    """1 if the detector saw the frame."""
    score: float = 0
    """The score of the seed that was found on it there."""
    covered: float = 0
    """The share of it that the motion's mask covers."""
    of_motion: float = 0
    """The share of the motion's mask that lies on it."""
    stirring: float = 0
    """The mean chance that its pixels move by themselves."""
    moves: float = 0
    """1 if much of it is covered, or it is much quicker than its surroundings."""
    standing: float = 0
    """If it moves, its area as a share of that of the largest mover of a known kind."""
    carried: float = 0
    """1 if it moves and touches a larger thing of a known kind that moves."""
    rivalled: float = 0
    """1 if another thing of a known kind moves."""
