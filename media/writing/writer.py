"""Encode frames and sound into a video file, with exact times and colour tags."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from c2f.media.reading.container import Packet
from c2f.media.reading.sound import RATE, Sound
from c2f.media.timeline import Timeline
from c2f.media.writing.formats import Format
from c2f.media.writing.languages import restore_languages
from c2f.media.writing.retime import nominal_rate, on_clock

_BITS_A_CHANNEL = 96_000  # each second
_LEFT = 1  # FFmpeg's code for colour samples that lie on the even columns.


def write_video(
    path: Path,
    kind: Format,
    frames: Iterable[av.VideoFrame],
    timeline: Timeline,
    *,
    sounds: Sequence[Sound] = (),
    timecode: str | None = None,
) -> None:
    """Write one of `to_frame`'s frames for each of `timeline`. No other metadata goes in."""
    clock = on_clock(timeline, kind.tick, kind.max_rate) if kind.tick else timeline
    options = {"fflags": "+bitexact", **kind.container_options}
    with av.open(path, "w", kind.container, container_options=options) as container:
        first = next(frames := iter(frames))
        stream = container.add_stream(kind.codec, nominal_rate(timeline), dict(kind.options))
        assert isinstance(stream, VideoStream)
        _describe(stream, kind, first, clock)
        if timecode:
            stream.metadata["timecode"] = timecode
        tracks = [(_add_track(container, kind, sound), sound) for sound in sounds]
        heard = merge(*(_write_sound(container, *each, timeline.duration) for each in tracks))

        sound_time = 0.0
        for number, frame in zip(range(len(clock)), chain([first], frames), strict=True):
            frame.pts, end = clock.ticks[number : number + 2].tolist()
            frame.time_base = clock.tick
            container.mux(_timed(stream.encode(frame), clock))
            while sound_time < end * clock.tick:
                sound_time = next(heard, np.inf)
        container.mux(_timed(stream.encode(None), clock))
        list(heard)
        languages = {track.index: sound.language for track, sound in tracks}
    if kind.container == "mov":
        restore_languages(path, languages)


def _describe(stream: VideoStream, kind: Format, first: av.VideoFrame, clock: Timeline) -> None:
    codec = stream.cctx
    codec.width, codec.height, codec.pix_fmt = first.width, first.height, kind.pixel_format
    codec.time_base = stream.time_base = clock.tick
    codec.colorspace, codec.color_range = first.colorspace, first.color_range
    codec.color_trc, codec.color_primaries = first.color_trc, first.color_primaries
    codec.chroma_sample_location = _LEFT
    codec.thread_count, codec.thread_type = kind.threads, "AUTO"


def _timed(packets: list[Packet], clock: Timeline) -> list[Packet]:
    """Some encoders forget durations, and the last one decides the file's."""
    for packet in packets:
        number = np.searchsorted(clock.ticks, packet.pts or 0)
        packet.duration = int(clock.ticks[number + 1] - clock.ticks[number])
    return packets


def _add_track(container: OutputContainer, kind: Format, sound: Sound) -> AudioStream:
    assert kind.sound_codec
    track = container.add_stream(kind.sound_codec, RATE, layout=sound.layout)
    assert isinstance(track, AudioStream)
    track.cctx.bit_rate = _BITS_A_CHANNEL * track.cctx.channels
    if sound.is_default:
        track.disposition = Disposition.default
    if sound.language:
        track.metadata["language"] = sound.language
    return track


def _write_sound(
    container: OutputContainer, track: AudioStream, sound: Sound, duration: float
) -> Iterator[float]:
    """Write a block at each step, and yield the time reached, so that the tracks interleave."""
    done = 0
    for block in sound.read(duration):
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), "fltp", sound.layout)
        frame.rate, frame.pts = RATE, done
        container.mux(track.encode(frame))
        done += frame.samples
        yield done / RATE
    container.mux(track.encode(None))
