"""Turn RGB or RGBA pictures into the frames that an encoder takes."""

import av
import cv2
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorRange

from c2f.media.arrays import AnyPicture
from c2f.media.colour import Colour, rgb_to_yuv
from c2f.media.convert import planes
from c2f.media.formats import Format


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
            plane[:] = cv2.resize(channel, plane.shape[::-1], interpolation=cv2.INTER_AREA)
    return frame


def _with_palette(picture: AnyPicture) -> av.VideoFrame:
    """Dither to 255 colours chosen for this picture alone, so that nothing waits for the end."""
    height, width, depth = picture.shape
    rgba = picture if depth == 4 else cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA)
    graph = Graph()
    graph.threads = 1
    source = graph.add("buffer", f"video_size={width}x{height}:pix_fmt=rgba:time_base=1")
    split, use = graph.add("split"), graph.add("paletteuse")
    choose = graph.add("palettegen")
    source.link_to(split)
    split.link_to(use)
    split.link_to(choose, 1)
    choose.link_to(use, 0, 1)
    use.link_to(graph.add("buffersink"))
    frame = av.VideoFrame.from_ndarray(np.asarray(rgba, np.uint8), "rgba")
    frame.pts = 0
    graph.vpush(frame)
    graph.vpush(None)
    return graph.vpull()
