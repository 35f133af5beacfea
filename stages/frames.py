"""Bring the video to the size at which it is analysed."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Size

SHORTEST_SIDE = 48


class FramesParams(Parameters):
    pixels: int = Field(
        default=102_400,
        ge=4096,
        le=2_100_000,
        description="Pixels in a frame at the working size, at which the video is analysed; "
        "more finds finer parts and takes longer.",
    )
    bilateral: float = Field(
        default=0,
        ge=0,
        le=255,
        description="Smooth away fine detail whose colours differ by less than about this many "
        "levels, with a bilateral filter; 0 is off.",
    )


@stage("frames")
def frames(video: Pictures, clip: Clip, params: FramesParams) -> dict[str, NDArray[Any]]:
    """Decode the clip's frames at the working size. Returns them and their times."""
    pictures = list(video(working_size(clip.size, params.pixels)))
    if params.bilateral:
        pictures = [np.asarray(cv2.bilateralFilter(p, 5, params.bilateral, 2)) for p in pictures]
    return {"data": np.stack(pictures), "times": clip.times[clip.own]}


def working_size(displayed: Size, pixels: int) -> Size:
    """A size of about that many pixels, with even sides.

    A smaller video keeps its size, unless a side is too short for optical flow.
    """
    scale = min((pixels / (displayed[0] * displayed[1])) ** 0.5, 1)
    width, height = (max(2 * round(side * scale / 2), SHORTEST_SIDE) for side in displayed)
    return width, height
