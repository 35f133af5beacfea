"""How stored frames are cropped, stretched, turned and mirrored for display."""

import struct
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cv2
import numpy as np
from av import VideoFrame
from av.video.stream import VideoStream
from numpy.typing import NDArray

from c2f.media.arrays import Picture, Size

_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}
_SAME_SHAPE = 0.03  # 854x480 and 1920x1088 both stand for 16:9.


class Turn(NamedTuple):
    """One of the eight ways to lay a picture down. The flips come after transposing."""

    transposed: bool = False
    left_to_right: bool = False
    top_to_bottom: bool = False

    @classmethod
    def of(cls, frame: VideoFrame) -> Turn:
        """Read the display matrix, to the nearest quarter turn."""
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d, *_ = np.frombuffer(matrix, np.int32).tolist() if matrix else (1, 0, 0, 0, 1)
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def of_size(self, size: Size) -> Size:
        """The size after turning, or before it."""
        return size[::-1] if self.transposed else size

    def upright(self, picture: NDArray[Any]) -> NDArray[Any]:
        turned = cv2.transpose(picture) if self.transposed else None
        code = _FLIP_CODES.get((self.left_to_right, self.top_to_bottom))
        if turned is None:
            return picture if code is None else cv2.flip(picture, code)
        return turned if code is None else cv2.flip(turned, code, turned)


@dataclass(frozen=True)
class Geometry:
    size: Size
    """As displayed."""
    stored: Size
    """The size of the first frame as it is decoded."""
    margins: tuple[int, int, int, int]
    """What the container crops from frames of that size: top, bottom, left and right."""
    turn: Turn
    pixel_aspects: dict[Size, float] = field(default_factory=dict)
    """For each size of frame, filled in while decoding. PyAV's frames do not tell theirs."""

    @classmethod
    def of(cls, first: VideoFrame, stream: VideoStream) -> Geometry:
        cropping = stream.cctx.coded_side_data.get("frame_cropping", bytes(16))
        top, bottom, left, right = struct.unpack("<4I", cropping)
        if left + right >= first.width or top + bottom >= first.height:
            top = bottom = left = right = 0
        width = (first.width - left - right) * float(stream.sample_aspect_ratio or 1)
        turn = Turn.of(first)
        size = turn.of_size((max(1, round(width)), first.height - top - bottom))
        return cls(size, (first.width, first.height), (top, bottom, left, right), turn)

    def crop(self, frame: VideoFrame) -> None:
        if any(self.margins) and (frame.width, frame.height) == self.stored:
            frame.crop_top, frame.crop_bottom, frame.crop_left, frame.crop_right = self.margins
            frame.apply_cropping(unaligned=True)

    def fit(self, frame: VideoFrame, size: Size) -> Size:
        """How much of `size` a frame fills. Less than all, if the video has changed its shape."""
        if (frame.width, frame.height) == self.stored:
            return size
        pixel_aspect = self.pixel_aspects.get((frame.width, frame.height), 1)
        width, height = self.turn.of_size((round(frame.width * pixel_aspect), frame.height))
        wider = width * self.size[1] / (height * self.size[0])
        if abs(wider - 1) < _SAME_SHAPE:
            return size
        return max(1, round(size[0] * min(wider, 1))), max(1, round(size[1] / max(wider, 1)))


def add_bars(picture: NDArray[Any], size: Size) -> NDArray[Any]:
    """Centre a picture on black."""
    rows, columns = size[1] - picture.shape[0], size[0] - picture.shape[1]
    if not rows and not columns:
        return picture
    top, left = rows // 2, columns // 2
    return cv2.copyMakeBorder(picture, top, rows - top, left, columns - left, cv2.BORDER_CONSTANT)


def resized(picture: Picture, size: Size) -> Picture:
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)
