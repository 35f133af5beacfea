"""Bring the cut to the video's own size."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.arrays import Bytes, Floats
from c2f.stages.clip import Clip
from c2f.stages.fields import resized
from c2f.stages.strokes import DROP, KEEP, Correction, paint


def masks(
    grabcut: Bytes, confidence: Floats, corrections: Sequence[Correction], clip: Clip
) -> dict[str, NDArray[Any]]:
    data = np.stack([(resized(cut, clip.size) > 127) * np.uint8(255) for cut in grabcut])
    for frame in {each.frame for each in corrections}:
        painted, mask = (
            paint(corrections, frame, clip.size, clip.size),
            data[clip.frames.index(frame)],
        )
        mask[painted == KEEP], mask[painted == DROP] = 255, 0
    return {"data": data, "confidence": confidence}
