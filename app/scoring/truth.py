"""Read mask images, and pair them with a sequence's frames."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from c2f.errors import InputError
from c2f.media.reading.images import open_image
from c2f.media.reading.labels import VOID
from c2f.media.reading.sequence import list_frames
from c2f.media.writing.labels import PALETTE
from c2f.stages.contract.types import Bools, Bytes

log = logging.getLogger(__name__)

DAVIS_PALETTE = PALETTE[:2].ravel().tolist()
"""How DAVIS's palette begins."""


def list_images(folder: Path) -> tuple[Path, ...]:
    """A folder's images, in the order in which a run reads them. A missing folder has none."""
    return list_frames(folder) if folder.is_dir() else ()


def read_mask(path: Path) -> Bools:
    """True where the value is over half its range, is 1 among zeros, or is an object's index.

    A score needs this fixed threshold, unlike a correction, which adapts to what a person painted.
    """
    with open_image(path) as image:
        if _is_indexed(image):
            return np.asarray(image).astype(np.bool_) & ~_void(image)
        if image.mode == "L" or image.mode.startswith("I"):
            values = np.asarray(image)
        else:
            values = np.max([np.asarray(c) for c in image.convert("RGBA").split()[:3]], axis=0)
    top = values.max()
    return values > (0 if top == 1 else 127 if top < 256 else 32767)


def read_labels(path: Path) -> Bytes:
    """Each pixel's object, or 0 for none or void. A mask that is not indexed shows object 1."""
    with open_image(path) as image:
        if _is_indexed(image):
            return np.asarray(np.minimum(np.asarray(image) * ~_void(image), VOID - 1), np.uint8)
    return read_mask(path).view(np.uint8)


def read_void(path: Path) -> Bools:
    """True where a mask says that a pixel is neither subject nor background."""
    with open_image(path) as image:
        return _void(image) if _is_indexed(image) else np.zeros(image.size[::-1], np.bool_)


def pair(frames: Sequence[Path], folder: Path) -> dict[int, Path]:
    """The folder's masks by frame number: by order if there is one for each frame, else by stem."""
    masks = list_images(folder)
    if len(masks) == len(frames):
        return dict(enumerate(masks))
    by_stem = {mask.stem.removesuffix("_gt"): mask for mask in masks}
    paired = {at: by_stem[frame.stem] for at, frame in enumerate(frames) if frame.stem in by_stem}
    if not paired:
        raise InputError(
            f"{folder} holds no mask for the frames in {frames[0].parent}. "
            f"Name each like its frame, as in {frames[0].stem}.png."
        )
    if unused := len(masks) - len(paired):
        log.warning("%d images in %s match no frame; left out.", unused, folder)
    return paired


def _is_indexed(image: Image.Image) -> bool:
    """Whether its values number objects. With a palette of greys, they are only brightness."""
    palette = image.getpalette() or []
    return image.mode == "P" and not palette[0::3] == palette[1::3] == palette[2::3]


def _void(image: Image.Image) -> Bools:
    """A plain mask of 0 and 255 that another program gave a colour has no void."""
    indices = np.asarray(image)
    is_davis = (image.getpalette() or [])[: len(DAVIS_PALETTE)] == DAVIS_PALETTE
    has_objects = not np.isin(indices, (0, VOID)).all()
    return np.asarray((indices == VOID) & (is_davis or has_objects))
