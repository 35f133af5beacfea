"""Turn decoded frames into upright RGB arrays.

FFmpeg scales the planes and OpenCV applies the matrix: FFmpeg's quick path to RGB is over a
level too dark, and its accurate one is four times slower than this.
"""

from typing import Any

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray

from c2f.media.arrays import AnyPicture, Picture, Size
from c2f.media.colour.spaces import STANDARD, Colour, matrix_of, rgb_to_yuv
from c2f.media.colour.tonemap import tone_map
from c2f.media.reading.geometry import Geometry, Turn, add_bars, resized
from c2f.media.transparency import over_black, with_alpha

type Depth = type[np.uint8 | np.uint16]

_HALF_CHROMA = {"yuv420p", "yuvj420p"}
_CHROMA_PLACES = {1: (0, 0.5), 3: (0, 0), 4: (0.5, 0), 5: (0, 1), 6: (0.5, 1)}
"""Where a colour sample lies among its four pixels, by FFmpeg's code. Otherwise, in the middle."""


class Converter:
    """Converts one video's frames to its displayed shape. Not for several threads at once."""

    def __init__(self, geometry: Geometry, colour: Colour) -> None:
        self._geometry, self._colour = geometry, colour
        self._scaler, self._alpha_scaler = VideoReformatter(), VideoReformatter()

    def flat(self, frame: VideoFrame, size: Size) -> Picture:
        """8-bit BT.709 RGB of this size, in front of black."""
        if _has_alpha(frame):  # Scaling first would mix hidden colours into the edge.
            return resized(over_black(self._convert(frame, self._geometry.size, np.uint8)), size)
        return self._convert(frame, size, np.uint8)

    def whole(self, frame: VideoFrame, *, deep: bool) -> AnyPicture:
        """RGB or RGBA at full size: 8-bit BT.709, or if `deep`, 16 bits in the source's colours."""
        return self._convert(frame, self._geometry.size, np.uint16 if deep else np.uint8)

    def _convert(self, frame: VideoFrame, size: Size, dtype: Depth) -> NDArray[Any]:
        matrix = matrix_of(frame.colorspace, (frame.width, frame.height))
        geometry = self._geometry
        stored = geometry.turn.of_size(geometry.fit(frame, size))
        geometry.crop(frame)
        if dtype is np.uint8 and self._colour != STANDARD:
            picture = tone_map(self._rgb(frame, stored, matrix, np.uint16), self._colour)
        else:
            picture = self._rgb(frame, stored, matrix, dtype)
        if _has_alpha(frame):
            picture = with_alpha(picture, self._alpha(frame, stored, dtype))
        return add_bars(picture, size)

    def _rgb(self, frame: VideoFrame, size: Size, matrix: int, dtype: Depth) -> NDArray[Any]:
        depth, layout, upright = np.iinfo(dtype), frame.format, self._geometry.turn.upright
        if layout.is_rgb or layout.has_palette or len(layout.components) < 3:
            scaled = _scale(self._scaler, frame, size, "rgb24" if depth.bits == 8 else "gbrp16le")
            return upright(np.ascontiguousarray(scaled.to_ndarray()))
        if depth.bits == 8 and layout.name in _HALF_CHROMA and size == (frame.width, frame.height):
            yuv = _with_doubled_chroma(frame, self._geometry.turn)
        else:
            name = "yuv444p" if depth.bits == 8 else "yuv444p16le"
            yuv = list(map(upright, planes(_scale(self._scaler, frame, size, name), dtype)))
        to_yuv = rgb_to_yuv(matrix, depth.bits, full_range=frame.color_range == ColorRange.JPEG)
        return cv2.transform(cv2.merge(yuv), np.linalg.inv(to_yuv)[:3] * depth.max)

    def _alpha(self, frame: VideoFrame, size: Size, dtype: Depth) -> NDArray[Any]:
        """Alpha goes by way of 8 bits, where opaque is the same number for every codec."""
        rgba = _scale(self._alpha_scaler, frame, size, "rgba").to_ndarray()
        return self._geometry.turn.upright(rgba[..., 3] * dtype(np.iinfo(dtype).max // 255))


def _has_alpha(frame: VideoFrame) -> bool:
    return frame.format.has_palette or any(each.is_alpha for each in frame.format.components)


def _with_doubled_chroma(frame: VideoFrame, turn: Turn) -> list[NDArray[Any]]:
    """The upright planes of the commonest kind of frame, sooner than FFmpeg gives them."""
    luma, *chroma = map(turn.upright, planes(frame, np.uint8))
    size = turn.of_size((frame.width, frame.height))
    place = np.array(_CHROMA_PLACES.get(frame.chroma_location, (0.5, 0.5)), float)
    place = place[::-1] if turn.transposed else place
    mirrored = 1 - place - np.array(size) % 2
    place = np.where([turn.left_to_right, turn.top_to_bottom], mirrored, place)
    matrix, border = np.column_stack([2 * np.eye(2), place]), cv2.BORDER_REPLICATE
    return [luma, *(cv2.warpAffine(each, matrix, size, borderMode=border) for each in chroma)]


def _scale(scaler: VideoReformatter, frame: VideoFrame, size: Size, layout: str) -> VideoFrame:
    return scaler.reformat(
        frame,
        *size,
        layout,
        interpolation=Interpolation.AREA,
        src_color_range=frame.color_range,
        dst_color_range=frame.color_range,
        threads=1,
    )


def planes(frame: VideoFrame, dtype: Depth) -> list[AnyPicture]:
    """Views of a planar frame's memory, without the padding of its rows."""
    return [
        np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width]  # type: ignore[misc]
        for plane in frame.planes
    ]
