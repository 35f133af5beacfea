"""Turn RGB or RGBA pictures into the frames that an encoder takes."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange
from PIL import Image

from c2f.media.arrays import AnyPicture
from c2f.media.colour.spaces import Colour, rgb_to_yuv
from c2f.media.reading.convert import planes
from c2f.media.writing.formats import Format

_CLEAR = 255  # The palette's last entry.
_TENT = np.array([[0.25, 0.5, 0.25]], np.float32)


def to_frame(picture: AnyPicture, kind: Format, colour: Colour) -> av.VideoFrame:
    """Convert grey, RGB or straight RGBA, of 16 bits only for a deep format. Thread-safe."""
    if picture.ndim == 2:
        picture = np.asarray(cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB), np.uint8)
    if kind.pixel_format == "pal8":
        return _with_palette(picture)
    height, width, _ = picture.shape
    padded: cv2.typing.MatLike = picture
    if height % 2 or width % 2:
        padded = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    if kind.even:
        height, width, _ = padded.shape
    frame = av.VideoFrame(width, height, kind.pixel_format)
    frame.colorspace, frame.color_range = colour.matrix, ColorRange.MPEG
    frame.color_trc, frame.color_primaries = colour.transfer, colour.primaries

    bits = frame.format.components[0].bits
    dtype = np.uint8 if bits == 8 else np.uint16
    yuv = rgb_to_yuv(colour.matrix, bits)
    matrix = np.zeros((4, 5))
    matrix[:3, :3], matrix[3, 3], matrix[:3, 4] = yuv[:3, :3], 2**bits - 1, yuv[:3, 3]
    matrix[:, :4] /= np.iinfo(picture.dtype).max
    if picture.shape[2] == 3:
        matrix = matrix[:3, [0, 1, 2, 4]]
    channels = cv2.split(cv2.transform(padded.astype(dtype, copy=False), matrix))
    for plane, channel in zip(planes(frame, dtype), channels, strict=False):
        if plane.shape == (height, width):
            plane[:] = channel[:height, :width]
        else:
            plane[:] = _halved(channel)
    return frame


def _halved(channel: cv2.typing.MatLike) -> cv2.typing.MatLike:
    """Colour samples where players expect them: on the even columns, between each pair of rows."""
    height, width = channel.shape
    rows = cv2.resize(channel, (width, height // 2), interpolation=cv2.INTER_AREA)
    return cv2.filter2D(rows, -1, _TENT, borderType=cv2.BORDER_REPLICATE)[:, ::2]


def _with_palette(picture: AnyPicture) -> av.VideoFrame:
    """Dither to 255 colours chosen for this picture alone, so that nothing waits for the end."""
    rgb = Image.fromarray(picture).convert("RGB")
    chosen = rgb.quantize(_CLEAR, Image.Quantize.FASTOCTREE)
    colours = np.array(chosen.getpalette(), np.uint8).reshape(-1, 3)[:_CLEAR]
    chosen.putpalette(colours.tobytes())
    indices = np.array(rgb.quantize(palette=chosen))
    if picture.shape[2] == 4:
        clear = picture[..., 3] < 128
        clear[-1, -1] |= not clear.any()  # A wholly opaque frame would stay behind the next.
        indices[clear] = _CLEAR
    argb = np.zeros((256, 4), np.uint8)
    argb[:_CLEAR, 0], argb[: len(colours), 1:] = 255, colours
    return av.VideoFrame.from_ndarray((indices, argb), "pal8")
