"""Find the picture inside black bars, which are no part of the scene."""

import numpy as np

from c2f.stages.contract.types import Bools, Box, Bytes

BLACK = 20
"""The brightest grey level that a bar may have."""
SOFT_EDGE = 2
"""Pixels of the picture that scaling and compression mix with a bar."""


def picture_box(grey: Bytes) -> Box:
    """The part of a grey frame that is not bars."""
    is_lit = grey > BLACK
    return _between_bars(is_lit), _between_bars(is_lit.T)


def _between_bars(is_lit: Bools) -> slice:
    """The rows between any bars at the top and bottom.

    Dark rows are a bar only if they end in a straight edge, as a dark background does not.
    """
    whole, lit = slice(0, len(is_lit)), is_lit.sum(axis=1)
    rows = np.flatnonzero(lit)
    if len(rows) < len(lit) / 4:
        return whole
    start, stop = int(rows[0]) + SOFT_EDGE, int(rows[-1]) + 1 - SOFT_EDGE
    width = is_lit.any(axis=0).sum()
    return slice(
        start if rows[0] > 0 and lit[start] > width / 2 else 0,
        stop if rows[-1] < len(lit) - 1 and lit[stop - 1] > width / 2 else len(lit),
    )
