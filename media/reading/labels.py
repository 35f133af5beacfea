"""Read the ids of a mask that numbers its objects."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ImageOps

from c2f.media.reading.images import open_image
from c2f.media.writing.labels import PALETTE

VOID = 255
"""DAVIS's index for pixels that belong to no object for certain."""
_FEW = 32
"""Greys up to this one are too dark to be meant as a picture."""


def read_ids(path: Path) -> NDArray[np.uint8] | None:
    """Each pixel's id, or None for a plain mask, in which one subject stands against the rest."""
    with open_image(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        values = np.asarray(image)
        if image.mode != "P":
            return ids_in(values)
        used = np.unique(values)
        colours = np.resize(image.getpalette() or [0], (256, 3))[used]
    is_davis = np.array_equal(colours[used != VOID], PALETTE[used[used != VOID]])
    is_grey = not np.ptp(colours, axis=1).any()
    if is_grey and not is_davis:
        return ids_in(values) if colours.max() <= _FEW else None
    is_numbered = is_davis or (len(used) <= _FEW and not colours[used == 0].any())
    return (
        values * (values != VOID) if is_numbered and np.isin(used, range(1, VOID)).any() else None
    )


def ids_in(values: NDArray[Any]) -> NDArray[np.uint8] | None:
    """Whole numbers as ids, unless they are only 0 and 1, or bright enough to be a picture."""
    is_numbered = values.ndim == 2 and values.dtype.kind in "iu" and values.min() >= 0
    return values.astype(np.uint8) if is_numbered and 1 < values.max() <= _FEW else None
