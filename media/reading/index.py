"""List a file's frames, their times and where decoding can start, from its packets."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.video.stream import VideoStream
from numpy.typing import NDArray

from c2f.media.arrays import Size
from c2f.media.colour.spaces import Colour
from c2f.media.errors import MediaError
from c2f.media.limits import check_length, check_size
from c2f.media.reading import clock
from c2f.media.reading.container import (
    Packet,
    decoder_for,
    main_stream,
    open_container,
    packets,
    tag,
)
from c2f.media.reading.geometry import Geometry
from c2f.media.reading.structure import first_break
from c2f.media.timeline import Timeline

# In these, one packet is one frame and carries its time. Others are tested on a few frames.
_EXACT_DEMUXERS = {"mov", "matroska", "gif", "apng", "webp_anim"}
_TEST_FRAMES = 16
_PROGRESSIVE = 1  # FFmpeg's field order. Higher ones are interlaced, and 0 is unknown.

_PACKET = np.dtype(
    [(name, np.int64) for name in ("pts", "dts", "duration", "position", "size", "key", "shown")]
)


@dataclass(frozen=True, eq=False)
class Index:
    """Packets are numbered in file order, frames in display order."""

    packets: NDArray[np.void]
    packet_of_frame: NDArray[np.intp]
    keyframes: NDArray[np.intp]
    timeline: Timeline
    origin: Fraction
    """The first frame's time on the file's clock, which its sound shares."""
    clock_jumps: tuple[float, ...]
    geometry: Geometry
    interlaced: bool
    colour: Colour
    timecode: str | None
    truncated: bool

    @cached_property
    def frame_of_packet(self) -> NDArray[np.intp]:
        """-1 for a packet that gives no frame."""
        frames = np.full(len(self.packets), -1)
        frames[self.packet_of_frame] = np.arange(len(self.packet_of_frame))
        return frames

    def first_needed_for(self, frame: int) -> int:
        """Deinterlacing a frame takes the one before it too."""
        return max(frame - 1, 0) if self.interlaced else frame

    def seek_point_before(self, frame: int) -> int:
        needed = self.first_needed_for(frame)
        return int(self.keyframes[np.searchsorted(self.keyframes, needed, "right") - 1])


def build_index(path: Path) -> Index:
    with open_container(path) as container:
        stream = main_stream(container, path)
        demuxer = container.format.name.split(",")[0]
        tick = Fraction(stream.time_base.num, stream.time_base.den)
        stated_rate = float(stream.guessed_rate or 25)
        step = max(1, round(1 / (tick * stated_rate)))
        table, complete = _list_packets(path, packets(container, stream), step)

        broken_at = first_break(path, demuxer)
        if broken_at is not None:
            table = table[np.logical_and.accumulate(table["position"] < broken_at)]
        truncated = not complete or broken_at is not None
        if truncated:
            table = _before_the_break(table)
        first = _first_frame(path, len(table))
        geometry, timecode = Geometry.of(first, stream), tag(stream, "timecode")
        interlaced = first.interlaced_frame or stream.cctx.field_order > _PROGRESSIVE
        # H.264 may give each field a packet of its own.
        exact = demuxer in _EXACT_DEMUXERS and not (interlaced and stream.name == "h264")
    check_size(path, geometry.size)

    times = clock.without_restarts(table)
    order = _display_order(path, table, times, first, exact=exact)
    starts = np.sort(times[order])
    last_packets = table[(times >= starts[-1]) & (table["shown"] > 0)][: 2 if interlaced else 1]
    jumps = np.zeros_like(starts)
    if demuxer in clock.BROADCAST_DEMUXERS:
        jumps = clock.forward_jumps(path, table[order], starts, tick)
        starts -= np.cumsum(jumps)
    end = starts[-1] + last_packets["duration"].sum()
    # AVI stores no display times, and the demuxer's guesses run a frame late.
    origin = table["dts"][order[0]] if demuxer == "avi" else starts[0]
    return Index(
        packets=table,
        packet_of_frame=order,
        keyframes=np.union1d([0], np.flatnonzero(table["key"][order])),
        timeline=clock.timeline_of(starts, end, tick, stated_rate),
        origin=int(origin) * tick,
        clock_jumps=tuple((jumps[jumps > 0] * float(tick)).tolist()),
        geometry=geometry,
        interlaced=interlaced,
        colour=Colour.tagged(first.color_trc, first.color_primaries),
        timecode=timecode,
        truncated=truncated,
    )


def decode_numbered(
    stream: VideoStream, numbered: Iterable[tuple[int, Packet]], pixel_aspects: dict[Size, float]
) -> Iterator[av.VideoFrame]:
    """Decode, so that each frame's `pts` is its packet's number. Bad packets give no frame.

    Notes in `pixel_aspects` the shape of the pixels for each size of frame that it meets.
    """
    decoder = decoder_for(stream)
    for number, packet in numbered:
        packet.pts = packet.dts = number
        with suppress(av.FFmpegError):
            frames = decoder.decode(packet)
            pixel_aspects[decoder.width, decoder.height] = float(decoder.sample_aspect_ratio or 1)
            yield from frames
    with suppress(av.FFmpegError):
        yield from decoder.decode(None)


def _first_frame(path: Path, packet_count: int) -> av.VideoFrame:
    if first := next(_decode(path, packet_count), None):
        return first
    raise MediaError(
        f"No frame of {path} can be decoded: it is truncated, damaged or encrypted. "
        "Copy it from its source again."
    )


def _decode(path: Path, packet_count: int) -> Iterator[av.VideoFrame]:
    with open_container(path) as container:
        stream = main_stream(container, path)
        numbered = zip(range(packet_count), packets(container, stream), strict=False)
        yield from decode_numbered(stream, numbered, {})


def _list_packets(path: Path, source: Iterator[Packet], step: int) -> tuple[NDArray[np.void], bool]:
    """A row for each packet, and whether the demuxer reached the end."""
    rows, expected, complete = array("q"), 0, True
    try:
        for count, packet in enumerate(source, 1):
            check_length(path, count)
            dts = packet.dts
            pts = next(time for time in (packet.pts, dts, expected) if time is not None)
            duration, position = packet.duration or step, packet.pos or 0
            rows.extend((pts, pts if dts is None else dts, duration, position, packet.size))
            rows.extend((packet.is_keyframe, _is_shown(packet)))
            expected = pts + duration
    except av.FFmpegError:
        complete = False
    return np.frombuffer(rows, _PACKET), complete


def _is_shown(packet: Packet) -> bool:
    """Edit lists hide frames, and VP8 keeps hidden reference frames in packets of their own."""
    if packet.stream and packet.stream.name == "vp8":
        return bool(memoryview(packet)[0] & 0x10)
    return not packet.is_discard


def _before_the_break(table: NDArray[np.void]) -> NDArray[np.void]:
    """Drop the last packet, which may be partial, and hide frames that follow a lost one."""
    if len(table) > 1:
        table["shown"] &= table["pts"] <= table["dts"][-2]
    return table[:-1]


def _display_order(
    path: Path,
    table: NDArray[np.void],
    times: NDArray[np.int64],
    first: av.VideoFrame,
    *,
    exact: bool,
) -> NDArray[np.intp]:
    """The packet of each frame. Where timestamps mislead, only decoding it all can tell."""
    order = np.argsort(times, kind="stable")
    order = order[table["shown"][order] > 0]
    # A file cut from a longer one may begin with frames whose references are gone.
    order = order[np.argmax(order == first.pts) :] if first.pts in order else order[:0]
    decoded = (frame.pts for frame in _decode(path, len(table)))
    if exact and len(order):
        return order
    tested = list(islice(decoded, _TEST_FRAMES))
    steps = np.diff(times[order])
    # In an evenly timed file whose first frames have a packet for each field, all of them do.
    in_pairs = order[::2] if len(steps) and steps.max() < 1.5 * steps.min() else order
    for likely in order, in_pairs:
        if tested == likely[:_TEST_FRAMES].tolist():
            return likely
    return np.array([*tested, *decoded], np.intp)
