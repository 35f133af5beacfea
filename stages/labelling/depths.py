"""An outline as each pixel's depth: how far inside it the pixel lies, negative outside.

Unlike a mask, this holds the outline's place to a fraction of a pixel, so that slow motion adds up.
"""

import numpy as np

from c2f.stages.contract.types import Bools, Floats
from c2f.stages.imaging.arrays import distance_to

DEEPEST = 64


def depth_of(mask: Bools) -> Floats:
    inside, outside = (np.minimum(distance_to(side), DEEPEST) - 0.5 for side in (~mask, mask))
    return np.asarray(np.where(mask, inside, -outside), np.float32)


def redrawn(old: Floats, mask: Bools) -> Floats:
    """The mask's depths, with the fractions of the old ones where its outline has not moved."""
    new = depth_of(mask)
    return np.where((np.abs(new - old) < 1) & (mask == (old > 0)), old, new)
