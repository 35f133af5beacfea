"""How stored frames are stretched, turned and mirrored for display."""

from dataclasses import dataclass

import cv2
import numpy as np
from av import VideoFrame

from c2f.media.arrays import Size

_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}


@dataclass(frozen=True)
class Geometry:
    size: Size
    transposed: bool
    flips: tuple[bool, bool]
    """Left to right and top to bottom, after transposing."""

    @classmethod
    def of(cls, frame: VideoFrame, pixel_aspect: float) -> Geometry:
        """Read the display matrix, to the nearest quarter turn."""
        width, height = max(1, round(frame.width * pixel_aspect)), frame.height
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d, *_ = np.frombuffer(matrix, np.int32).tolist() if matrix else (1, 0, 0, 0, 1)
        if abs(b) > abs(a):
            return cls((height, width), transposed=True, flips=(c < 0, b < 0))
        return cls((width, height), transposed=False, flips=(a < 0, d < 0))

    def before_turning(self, size: Size) -> Size:
        return size[::-1] if self.transposed else size

    def upright(self, plane: cv2.typing.MatLike) -> cv2.typing.MatLike:
        if self.transposed:
            plane = cv2.transpose(plane)
        return cv2.flip(plane, _FLIP_CODES[self.flips]) if any(self.flips) else plane
