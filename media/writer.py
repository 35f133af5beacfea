"""Encode RGB or RGBA pictures into a video file, with exact times and colour tags."""

from collections.abc import Iterable
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange
from av.video.stream import VideoStream

from c2f.media.arrays import AnyPicture
from c2f.media.colour import STANDARD, Colour, rgb_to_yuv
from c2f.media.convert import planes
from c2f.media.formats import Format
from c2f.media.timeline import Timeline


def write_video(
    path: Path,
    kind: Format,
    pictures: Iterable[AnyPicture],
    timeline: Timeline,
    *,
    colour: Colour = STANDARD,
) -> None:
    """Write one picture for each frame of `timeline`. Nothing but what is given goes in."""
    options = {"fflags": "+bitexact", **kind.container_options}
    with av.open(path, "w", kind.container, container_options=options) as container:
        stream = None
        for number, picture in zip(range(len(timeline)), pictures, strict=True):
            frame = _to_frame(picture, kind, colour)
            stream = stream or _add_stream(container, kind, frame, timeline, colour)
            frame.pts, end = timeline.ticks[number : number + 2].tolist()
            frame.duration = end - frame.pts
            container.mux(stream.encode(frame))
        if stream:
            container.mux(stream.encode(None))


def _add_stream(
    container: OutputContainer,
    kind: Format,
    first: av.VideoFrame,
    timeline: Timeline,
    colour: Colour,
) -> VideoStream:
    stream = container.add_stream(kind.codec, timeline.rate, kind.options)
    assert isinstance(stream, VideoStream)
    codec = stream.cctx
    codec.width, codec.height, codec.pix_fmt = first.width, first.height, kind.pixel_format
    codec.time_base = stream.time_base = timeline.tick
    codec.colorspace, codec.color_range = colour.matrix, ColorRange.MPEG
    codec.color_trc, codec.color_primaries = colour.transfer, colour.primaries
    codec.thread_count, codec.thread_type = kind.threads, "AUTO"
    return stream


def _to_frame(picture: AnyPicture, kind: Format, colour: Colour) -> av.VideoFrame:
    height, width, _ = picture.shape
    padding = (height % 2, width % 2) if kind.even else (0, 0)
    frame = av.VideoFrame(width + padding[1], height + padding[0], kind.pixel_format)
    frame.colorspace, frame.color_range = colour.matrix, ColorRange.MPEG
    frame.color_trc, frame.color_primaries = colour.transfer, colour.primaries
    bits = frame.format.components[0].bits
    matrix = rgb_to_yuv(colour.matrix, bits)[:3]
    matrix[:, :3] /= np.iinfo(picture.dtype).max
    padded = cv2.copyMakeBorder(picture, 0, padding[0], 0, padding[1], cv2.BORDER_REPLICATE)
    channels = cv2.split(cv2.transform(padded, matrix))
    for plane, channel in zip(planes(frame, picture.dtype.type), channels, strict=True):
        plane[:] = cv2.resize(channel, plane.shape[::-1], interpolation=cv2.INTER_AREA)
    return frame
