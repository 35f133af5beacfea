"""A trimap from soft evidence: hard only where that is sure."""

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bytes
from c2f.stages.trimap import BACKGROUND, FOREGROUND, UNDETERMINED


class CertaintyParams(Parameters):
    sure: float = Field(
        default=0.75,
        ge=0.5,
        le=1,
        description="Probability, of subject or of background, that settles a pixel if its "
        "surroundings have it too; higher leaves more to the cut.",
    )
    surroundings: int = Field(
        default=2, ge=0, le=100, description="How many pixels those surroundings reach."
    )


@stage("trimap")
def trimap(probability: Bytes, params: CertaintyParams) -> Bytes:
    square = np.ones((2 * params.surroundings + 1,) * 2, np.uint8)
    labels = np.full_like(probability, UNDETERMINED)
    for frame, chances in zip(labels, probability, strict=True):
        smooth = cv2.blur(chances, square.shape)
        frame[cv2.dilate(smooth, square) <= 255 * (1 - params.sure)] = BACKGROUND
        frame[cv2.erode(smooth, square) >= 255 * params.sure] = FOREGROUND
    return labels
