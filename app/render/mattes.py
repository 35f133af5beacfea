"""The channels of a multi-layer OpenEXR image: the cut-out, and a matte for each object."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from c2f.media.arrays import AnyPicture
from c2f.media.colour.spaces import Colour
from c2f.media.colour.tonemap import linear_light
from c2f.media.writing.exr import encode_exr
from c2f.render.objects import Named
from c2f.stages.imaging.arrays import around

_LONGEST_NAME = 50  # Letters. OpenEXR allows 255 bytes.


def encode_layers(cutout: AnyPicture, mattes: Mapping[Named, AnyPicture], colour: Colour) -> bytes:
    """`cutout` is straight RGBA in `colour`, or alpha alone. EXR holds linear light times alpha."""
    alpha = _shares(cutout if cutout.ndim == 2 else cutout[..., 3])
    channels = {"A": alpha}
    if cutout.ndim == 3:
        light = np.zeros((*alpha.shape, 3), np.float16)
        if box := around(alpha > 0):
            light[box] = linear_light(cutout[box][..., :3], colour) * alpha[box][..., None]
        channels |= zip("RGB", light.transpose(2, 0, 1), strict=True)
    return encode_exr(channels | {_channel(each): _shares(mattes[each]) for each in mattes})


def _channel(thing: Named) -> str:
    """Compositors split a name at its dots, and want a layer's to be one word that is no number."""
    word = re.sub(r"\W+", "_", thing.name[:_LONGEST_NAME]).strip("_") or "object"
    return f"{'_' * word[0].isdigit()}{word}_{thing.id}.A"


def _shares(plane: AnyPicture) -> NDArray[np.floating]:
    return np.asarray(plane / np.float32(np.iinfo(plane.dtype).max), np.float32)
