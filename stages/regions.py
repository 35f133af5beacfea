"""Describe each supervoxel in one row, so that whole clips can be compared cheaply."""

import cv2
import numpy as np

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.regions import FRAME, GROUP, ROWS, VOXELS
from c2f.stages.contract.types import Bools, Bytes, Floats, Labels
from c2f.stages.imaging.arrays import norm, size_of, slopes
from c2f.stages.imaging.warping import halved, resized

LEVELS = np.arange(256, dtype=np.float32)
ODDS_OF_LEVEL = np.minimum((LEVELS + 0.5) / (255.5 - LEVELS), 20)


@stage("regions")
def regions(
    frames: Bytes,
    supervoxels: Labels,
    motion: Bytes,
    tracks: Floats,
    starts: Bools,
    ssc: Bytes,
    clip: Clip,
) -> Floats:
    """Average the position, colour, texture and motion of each supervoxel's voxels.

    Returns the (ROWS, 10) table that `contract/regions.py` describes.
    """
    from c2f.stages.kernels.regions import add_frame

    half = halved(size_of(frames[0]))
    sums = np.zeros((ROWS, GROUP), np.float32)
    for t, frame in enumerate(frames):
        lab = np.asarray(cv2.cvtColor(frame, cv2.COLOR_RGB2Lab), np.uint8)
        texture = norm(*slopes(resized(cv2.extractChannel(lab, 0), half)))
        coarse = np.dstack([texture, cv2.LUT(motion[t], ODDS_OF_LEVEL)]).astype(np.float32)
        add_frame(supervoxels[t], t, lab, coarse, sums)
    table = np.full((ROWS, GROUP + 1), -1, np.float32)
    table[:, :GROUP] = sums / np.maximum(sums[:, :1], 1)
    table[:, VOXELS] = sums[:, VOXELS]
    table[sums[:, VOXELS] > 0, FRAME] += clip.frames[0]

    when, point = np.nonzero(ssc >= 0)
    x, y = np.rint(tracks[when, point]).astype(np.intp).T
    table[supervoxels[when, y, x], GROUP] = starts.cumsum()[when] * 128 + ssc[when, point]
    return table
