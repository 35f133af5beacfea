"""Describe each supervoxel in one row, so that whole clips can be compared cheaply."""

import cv2
import numpy as np

from c2f.stages.arrays import Bools, Bytes, Floats, Labels, size_of
from c2f.stages.clip import Clip
from c2f.stages.fields import halved, positions, resized

ROWS = 2**16
VOXELS, FRAME, X, Y, L, A, B, TEXTURE, ODDS, GROUP = range(10)
LEVELS = np.arange(256, dtype=np.float32)
ODDS_OF_LEVEL = np.minimum((LEVELS + 0.5) / (255.5 - LEVELS), 20)


def regions(
    frames: Bytes,
    supervoxels: Labels,
    motion: Bytes,
    tracks: Floats,
    starts: Bools,
    ssc: Bytes,
    clip: Clip,
) -> Floats:
    """Return (ROWS, 10). Colours are 8-bit Lab, and texture is the gradient's length."""
    from c2f.stages.kernels.regions import add_by_label

    size = size_of(frames[0])
    sums = np.zeros((ROWS, GROUP), np.float32)
    values = np.ones((size[1], size[0], GROUP), np.float32)
    values[..., X : Y + 1] = positions(size)
    for t, frame in enumerate(frames):
        lab = cv2.cvtColor(frame, cv2.COLOR_RGB2Lab)
        slopes = cv2.spatialGradient(resized(cv2.extractChannel(lab, 0), halved(size)))
        texture = cv2.magnitude(*(slope / np.float32(8) for slope in slopes))
        values[..., FRAME], values[..., L : B + 1] = t, lab
        values[..., TEXTURE] = resized(texture, size)
        values[..., ODDS] = resized(cv2.LUT(motion[t], ODDS_OF_LEVEL), size)
        add_by_label(supervoxels[t], values, sums)
    table = np.full((ROWS, GROUP + 1), -1, np.float32)
    table[:, :GROUP] = sums / np.maximum(sums[:, :1], 1)
    table[:, VOXELS] = sums[:, VOXELS]
    table[sums[:, VOXELS] > 0, FRAME] += clip.frames[0]

    when, point = np.nonzero(ssc >= 0)
    x, y = np.rint(tracks[when, point]).astype(np.intp).T
    table[supervoxels[when, y, x], GROUP] = starts.cumsum()[when] * 128 + ssc[when, point]
    return table
