"""Whether an object moves on a keyframe."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from c2f.stages.contract.types import Bools, Bytes, Floats, Flow
from c2f.stages.imaging.arrays import from_bytes
from c2f.stages.imaging.warping import camera_field, field, length, resized
from c2f.stages.labelling.maps import SQUARE
from c2f.stages.tracking.outlines import as_outline, share

MOVES = 0.5
"""An object moves on a keyframe if the motion's mask covers this share of it."""
APART, LEAST_SPEED, PARALLAX = 4, 0.5, 0.5
"""It also moves if its own speed is above the first of these times that of its surroundings, plus
the second in working pixels a frame, and above the third times the camera's."""


@dataclass(frozen=True)
class Signs:
    """One frame's signs of motion, on the grid of the outlines."""

    mask: Bools
    chances: Floats
    own_speed: Floats
    camera_speed: Floats

    @classmethod
    def of(cls, cut: Bytes, motion: Bytes, flow: Flow, camera: Floats, grid: int) -> Self:
        """Speeds are the mean of both directions."""
        size = grid, grid
        cameras = np.stack([camera_field(each, size) for each in camera])
        own = np.stack([field(each, size) for each in flow]) - cameras
        speeds = (length(each).mean(axis=0) for each in (own, cameras))
        return cls(as_outline(cut, grid) > 0, from_bytes(resized(motion, size)), *speeds)

    def moves(self, mask: Bools) -> bool:
        if share(mask, self.mask) > MOVES:
            return True
        inner, outer = (cv2.dilate(mask.view(np.uint8), SQUARE, iterations=n) for n in (2, 5))
        if not (ring := outer > inner).any():
            return False
        own, around = np.median(self.own_speed[mask]), np.median(self.own_speed[ring])
        parallax = PARALLAX * self.camera_speed[mask].mean()
        return bool(own > max(APART * around + LEAST_SPEED, parallax))
