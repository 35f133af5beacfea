"""The paper's coarse segmentation: label supervoxels from the tracked points inside them."""

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.trimap import BACKGROUND, FOREGROUND, UNDETERMINED
from c2f.stages.contract.types import Bytes, Floats, Labels


class TrimapParams(Parameters):
    reach: int = Field(
        default=10,
        ge=0,
        le=1000,
        description="A supervoxel with no tracked point in it is left for the cut to decide if it "
        "is within this many pixels of a point on the subject. Further off, it is background.",
    )


@stage("trimap")
def trimap(
    supervoxels: Labels, tracks: Floats, subject: Floats, groups: Bytes, params: TrimapParams
) -> Bytes:
    """Label each supervoxel by the tracked points inside it.

    It is foreground if all of them are on the subject, background if none is, and undetermined
    if they are mixed.

    supervoxels: (T, h, w). tracks: (T, N, 2). subject, groups: (T, N). Returns (T, h, w).
    """
    t, point = np.nonzero(groups >= 0)
    x, y = np.rint(tracks[t, point]).astype(np.intp).T
    is_subject = subject[t, point] >= 0.5
    count = int(supervoxels.max()) + 1
    owners = supervoxels[t, y, x]
    has_background = np.bincount(owners[~is_subject], minlength=count) > 0
    has_subject = np.bincount(owners[is_subject], minlength=count) > 0

    marks = np.zeros(supervoxels.shape, np.uint8)
    marks[t[is_subject], y[is_subject], x[is_subject]] = 1
    around = np.ones((2 * params.reach + 1,) * 2, np.uint8)
    is_near = np.zeros(count, bool)
    for labels, marked in zip(supervoxels, marks, strict=True):
        is_near[labels[cv2.dilate(marked, around) > 0]] = True

    rules = [has_subject & has_background, has_subject, is_near & ~has_background]
    verdicts = np.select(rules, [UNDETERMINED, FOREGROUND, UNDETERMINED], BACKGROUND)
    return verdicts.astype(np.uint8)[supervoxels]
