"""Turn decoded frames into upright RGB arrays.

FFmpeg scales the planes, since it knows where each colour sample lies. OpenCV applies the matrix:
FFmpeg's quick path to RGB is over a level too dark, and its accurate one is four times slower.
"""

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray

from c2f.media.arrays import AnyPicture, Picture, Size
from c2f.media.colour.spaces import STANDARD, Colour, matrix_of, rgb_to_yuv
from c2f.media.colour.tonemap import tone_map
from c2f.media.reading.geometry import Geometry


class Converter:
    """Converts one video's frames to one displayed size. Not for several threads at once."""

    def __init__(self, geometry: Geometry, colour: Colour, size: Size) -> None:
        self._geometry, self._colour = geometry, colour
        self._stored_size = geometry.before_turning(size)
        self._scaler = VideoReformatter()

    def standard(self, frame: VideoFrame) -> Picture:
        """8-bit BT.709."""
        if self._colour != STANDARD:
            return tone_map(self.deep(frame), self._colour)
        return np.asarray(self._rgb(frame, np.uint8), np.uint8)

    def deep(self, frame: VideoFrame) -> NDArray[np.uint16]:
        """16 bits, in the source's own transfer and primaries."""
        return np.asarray(self._rgb(frame, np.uint16), np.uint16)

    def _rgb(self, frame: VideoFrame, dtype: type[np.uint8 | np.uint16]) -> cv2.typing.MatLike:
        depth = np.iinfo(dtype)
        layout = frame.format
        if layout.is_rgb or layout.has_palette or len(layout.components) < 3:
            scaled = self._scale(frame, "rgb24" if depth.bits == 8 else "gbrp16le")
            return self._geometry.upright(np.ascontiguousarray(scaled.to_ndarray()))

        matrix = matrix_of(frame.colorspace, (frame.width, frame.height))
        frame = self._scale(frame, "yuv444p" if depth.bits == 8 else "yuv444p16le")
        yuv = cv2.merge([self._geometry.upright(plane) for plane in planes(frame, dtype)])
        full_range = frame.color_range == ColorRange.JPEG
        to_yuv = rgb_to_yuv(matrix, depth.bits, full_range=full_range)
        return cv2.transform(yuv, np.linalg.inv(to_yuv)[:3] * depth.max)

    def _scale(self, frame: VideoFrame, layout: str) -> VideoFrame:
        return self._scaler.reformat(
            frame,
            *self._stored_size,
            layout,
            interpolation=Interpolation.AREA,
            src_color_range=frame.color_range,
            dst_color_range=frame.color_range,
            threads=1,
        )


def planes(frame: VideoFrame, dtype: type[np.uint8 | np.uint16]) -> list[AnyPicture]:
    """Views of a planar frame's memory, without the padding of its rows."""
    return [
        np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width]  # type: ignore[misc]
        for plane in frame.planes
    ]
