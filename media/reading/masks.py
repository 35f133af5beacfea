"""Read a mask, however the program that made it chose to encode it."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from c2f.media.errors import MediaError
from c2f.media.reading.images import open_image, turn_of

_DARK = 32  # Above video black and JPEG's ringing; below any colour that labels an object.
_FEW_LEVELS = 16


def read_mask(path: Path) -> NDArray[np.bool_]:
    """Where an image is white, coloured, labelled or opaque, against black or nothing."""
    if not path.is_file():
        raise MediaError(f"{path} is not a file. Give the mask as an image.")
    with open_image(path) as image:
        turn, mask = turn_of(image), binarise(_levels(image), str(path))
    return turn.upright(mask.astype(np.uint8)) > 0


def binarise(levels: NDArray[Any], name: str) -> NDArray[np.bool_]:
    """Split (H, W) flags, labels, fractions, or grey of 8 or 16 bits into subject and rest."""
    if levels.dtype.kind == "f" and levels.max() <= 1:
        return levels >= 0.5
    if levels.max() <= _DARK:
        return levels > 0
    if levels.max() > 255:
        levels = levels / 257
    if len(np.unique(levels)) <= _FEW_LEVELS:
        return levels > _DARK
    peak = levels.max()
    if np.mean((levels > _DARK) & (levels < peak - _DARK)) > 0.5:
        raise MediaError(f"{name} looks like a photo. Give a mask: the subject white on black.")
    return np.asarray(levels > peak / 2)


def _levels(image: Image.Image) -> NDArray[Any]:
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)
    rgba = np.asarray(image.convert("RGBA"))
    brightest, alpha = rgba[..., :3].max(axis=2), rgba[..., 3]
    is_opaque = alpha > 127
    if not is_opaque.all():
        seen = brightest[is_opaque]
        black, white = (seen == 0).sum(), (seen == 255).sum()
        is_painted_in_both = min(black, white) > 0 and black + white > 0.9 * seen.size
        return brightest * is_opaque if is_painted_in_both else alpha
    if image.mode == "P" and brightest.min() > _DARK and (indices := np.asarray(image)).any():
        return indices > 0  # No colour of the palette is black, so the first is the background.
    return brightest
