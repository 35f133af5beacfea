"""Make a trimap from probabilities."""

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.trimap import BACKGROUND, FOREGROUND, UNDETERMINED
from c2f.stages.contract.types import Bytes


class CertaintyParams(Parameters):
    sure: float = Field(
        default=0.75,
        ge=0.5,
        le=1,
        description="A pixel is fixed as subject or background if it and its surroundings are "
        "at least this likely to be so; higher leaves more for the cut to decide.",
    )
    surroundings: int = Field(
        default=2,
        ge=0,
        le=100,
        description="How far around a pixel, in pixels, the probability must also be sure; "
        "higher leaves more for the cut to decide.",
    )


@stage("trimap")
def trimap(probability: Bytes, params: CertaintyParams) -> Bytes:
    """Fix the pixels that are surely subject or surely background, and leave the rest open."""
    square = np.ones((2 * params.surroundings + 1,) * 2, np.uint8)
    labels = np.full_like(probability, UNDETERMINED)
    for frame, chances in zip(labels, probability, strict=True):
        smooth = cv2.blur(chances, square.shape)
        frame[cv2.dilate(smooth, square) <= 255 * (1 - params.sure)] = BACKGROUND
        frame[cv2.erode(smooth, square) >= 255 * params.sure] = FOREGROUND
    return labels
