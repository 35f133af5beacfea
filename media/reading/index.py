"""List a file's frames, their times and where decoding can start, from its packets."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.video.stream import VideoStream
from numpy.typing import NDArray

from c2f.media.colour.spaces import Colour
from c2f.media.errors import MediaError
from c2f.media.limits import check_length, check_size
from c2f.media.reading.container import Packet, main_stream, open_container, packets
from c2f.media.reading.geometry import Geometry
from c2f.media.reading.structure import first_break
from c2f.media.timeline import Timeline

# In these, one packet is one frame and carries its time. Others are tested on a few frames.
_EXACT_DEMUXERS = {"mov", "matroska", "gif"}
_TEST_FRAMES = 16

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
    geometry: Geometry
    colour: Colour
    timecode: str | None
    truncated: bool

    def seek_point_before(self, frame: int) -> int:
        return int(self.keyframes[np.searchsorted(self.keyframes, frame, "right") - 1])


def build_index(path: Path) -> Index:
    with open_container(path) as container:
        stream = main_stream(container, path)
        demuxer = container.format.name.split(",")[0]
        tick = Fraction(stream.time_base.num, stream.time_base.den)
        step = max(1, round(1 / (tick * float(stream.guessed_rate or 25))))
        pixel_aspect = float(stream.sample_aspect_ratio or 1)
        timecode = stream.metadata.get("timecode") or container.metadata.get("timecode")
        table, complete = _list_packets(path, packets(container, stream), step)

    broken_at = first_break(path, demuxer)
    if broken_at is not None:
        table = table[np.logical_and.accumulate(table["position"] < broken_at)]
    truncated = not complete or broken_at is not None
    if truncated:
        table = _before_the_break(table)
    first = next(_decode(path, len(table)), None)
    if first is None:
        raise MediaError(
            f"No frame of {path} can be decoded: it is truncated, damaged or encrypted. "
            "Copy it from its source again."
        )
    geometry = Geometry.of(first, pixel_aspect)
    check_size(path, geometry.size)

    order = _display_order(path, table, first, exact=demuxer in _EXACT_DEMUXERS)
    ticks = _ticks(table, order)
    # AVI stores no display times, and the demuxer's guesses run a frame late.
    origin = table["dts"][order[0]] if demuxer == "avi" else ticks[0]
    return Index(
        packets=table,
        packet_of_frame=order,
        keyframes=np.union1d([0], np.flatnonzero(table["key"][order])),
        timeline=Timeline(ticks - ticks[0], tick),
        origin=int(origin) * tick,
        geometry=geometry,
        colour=Colour.tagged(first.color_trc, first.color_primaries),
        timecode=timecode,
        truncated=truncated,
    )


def decode_numbered(
    stream: VideoStream, numbered: Iterable[tuple[int, Packet]]
) -> Iterator[av.VideoFrame]:
    """Decode, so that each frame's `pts` is its packet's number. Bad packets give no frame."""
    for number, packet in numbered:
        packet.pts = packet.dts = number
        with suppress(av.FFmpegError):
            yield from stream.decode(packet)
    with suppress(av.FFmpegError):
        yield from stream.decode(None)


def _decode(path: Path, packet_count: int) -> Iterator[av.VideoFrame]:
    with open_container(path) as container:
        stream = main_stream(container, path)
        numbered = zip(range(packet_count), packets(container, stream), strict=False)
        yield from decode_numbered(stream, numbered)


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
    path: Path, table: NDArray[np.void], first: av.VideoFrame, *, exact: bool
) -> NDArray[np.intp]:
    """The packet of each frame. Where timestamps mislead, only decoding it all can tell."""
    order = np.argsort(_continuous_pts(table), kind="stable")
    order = order[table["shown"][order] > 0]
    # A file cut from a longer one may begin with frames whose references are gone.
    order = order[np.argmax(order == first.pts) :] if first.pts in order else order[:0]
    decoded = (frame.pts for frame in _decode(path, len(table)))
    if exact and len(order):
        return order
    tested = list(islice(decoded, _TEST_FRAMES))
    if tested == order[:_TEST_FRAMES].tolist():
        return order
    return np.array([*tested, *decoded], np.intp)


def _continuous_pts(table: NDArray[np.void]) -> NDArray[np.int64]:
    """Timestamps that run on where the clock restarts, as in recordings joined end to end."""
    steps, durations = np.diff(table["dts"]), table["duration"][:-1]
    shown = table["shown"] > 0
    restarts = (steps < 0) & (table["key"][1:] > 0) & shown[1:] & shown[:-1]
    shifts = np.cumulative_sum(np.where(restarts, durations - steps, 0), include_initial=True)
    return np.asarray(table["pts"] + shifts, np.int64)


def _ticks(table: NDArray[np.void], order: NDArray[np.intp]) -> NDArray[np.int64]:
    """Each frame's start, then the last one's end, strictly increasing."""
    starts = np.sort(_continuous_pts(table)[order])
    ticks = np.append(starts, starts[-1] + max(table["duration"][order[-1]], 1))
    ramp = np.arange(len(ticks))
    return np.asarray(np.maximum.accumulate(ticks - ramp) + ramp, np.int64)
