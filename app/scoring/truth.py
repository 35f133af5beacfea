"""Read mask images, and pair them with a sequence's frames."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from c2f.errors import InputError
from c2f.media.reading.images import IMAGE_SUFFIXES, open_image
from c2f.media.video import open_video
from c2f.stages.contract.types import Bools

log = logging.getLogger(__name__)


def list_images(folder: Path) -> tuple[Path, ...]:
    """In the order in which a run reads them. A missing folder has none."""
    has_any = any(path.suffix.lower() in IMAGE_SUFFIXES for path in folder.glob("[!.]*"))
    return open_video(folder).files if has_any else ()


def read_mask(path: Path) -> Bools:
    """True where the value is over half its range, is 1 among zeros, or is any index but 0.

    A score needs this fixed threshold, where `media.masks` adapts to what a person painted.
    """
    with open_image(path) as image:
        if image.mode == "P" and not _is_grey(image.getpalette() or []):
            return np.asarray(image).astype(np.bool_)
        if image.mode == "L" or image.mode.startswith("I"):
            values = np.asarray(image)
        else:
            values = np.max([np.asarray(c) for c in image.convert("RGBA").split()[:3]], axis=0)
    top = values.max()
    return values > (0 if top == 1 else 127 if top < 256 else 32767)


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


def _is_grey(palette: list[int]) -> bool:
    return palette[0::3] == palette[1::3] == palette[2::3]
