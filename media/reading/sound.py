"""Read the sound that goes with a range of frames."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition
from numpy.typing import NDArray

from c2f.media.errors import MediaError
from c2f.media.reading.container import open_container
from c2f.media.video import Video

log = logging.getLogger(__name__)

RATE = 48_000
_SLACK = RATE // 100  # Timestamps are rounded; following them more closely would click.
_LEAD_IN = 1.0  # seconds, for the decoder to settle
_LOOSEST_INTERLEAVING = 3.0  # The most seconds by which a cut differs between sound and picture.
_LAYOUTS = {1: "mono", 6: "5.1"}
_NO_CLIPPING = {"rematrix_maxval": "1"}  # Otherwise a downmix adds its channels at full level.

type Samples = NDArray[np.float32]
"""(channels, N)."""


@dataclass(frozen=True)
class Sound:
    path: Path
    track: int
    layout: str
    start: float
    """In seconds on the file's clock."""
    clock_jumps: tuple[float, ...]
    """The forward jumps of that clock that the pictures leave out, in seconds."""
    language: str | None
    is_default: bool
    """Whether players should choose this track."""

    def read(self, duration: float) -> Iterator[Samples]:
        """Blocks that last exactly `duration` seconds. Gaps are filled with silence."""
        done, total = 0, round(duration * RATE)
        with open_container(self.path) as container:
            for time, block in self._blocks(container):
                at = round((time - self.start) * RATE)
                if not done or abs(at - done) > _SLACK:
                    yield from self._silence(min(at, total) - done)
                    block, done = block[:, max(0, done - at) :], max(done, min(at, total))
                if (block := block[:, : total - done]).size:
                    yield block
                if (done := done + block.shape[1]) == total:
                    return
        yield from self._silence(total - done)

    def _silence(self, length: int) -> Iterator[Samples]:
        channels = av.AudioLayout(self.layout).nb_channels
        for start in range(0, length, RATE):
            yield np.zeros((channels, min(RATE, length - start)), np.float32)

    def _blocks(self, container: InputContainer) -> Iterator[tuple[float, Samples]]:
        """Resampled blocks and their times. A broadcast may change its channels midway."""
        runs = groupby(
            self._decode(container),
            lambda frame: (frame.format.name, frame.layout.name, frame.rate),
        )
        for _, frames in runs:
            resampler = av.AudioResampler("fltp", self.layout, RATE, options=_NO_CLIPPING)
            for frame in chain(frames, [None]):
                for block in resampler.resample(frame):
                    yield block.time or 0, np.asarray(block.to_ndarray(), np.float32)

    def _jump(self, gap: float) -> float:
        """How much of a gap between two packets is only a jump of the clock, in seconds."""
        if gap < -_LEAD_IN / 4:
            return gap
        alike = [jump for jump in self.clock_jumps if abs(jump - gap) < _LOOSEST_INTERLEAVING]
        return min(alike, key=lambda jump: abs(jump - gap), default=0)

    def _decode(self, container: InputContainer) -> Iterator[av.AudioFrame]:
        """Frames on a clock that runs on where the file's jumps, as the video's does."""
        track = container.streams[self.track]
        assert isinstance(track, AudioStream)
        tick = float(track.time_base)
        shift, expected, warned = 0, None, False
        with suppress(av.FFmpegError):  # The video's index has already judged a broken file.
            for packet in container.demux(track):
                pts = (expected or 0) if packet.pts is None else packet.pts + shift
                # What an edit list hides only settles the decoder, and is not on the clock.
                if not packet.is_discard:
                    if expected is not None:
                        jump = round(self._jump((pts - expected) * tick) / tick)
                        shift, pts = shift - jump, pts - jump
                    expected = pts + (packet.duration or 0)
                packet.pts = packet.dts = pts
                if (pts + (packet.duration or 0)) * tick < self.start - _LEAD_IN:
                    continue
                try:
                    yield from track.decode(packet)
                except av.FFmpegError:
                    if not warned and pts * tick >= self.start:
                        warned = True
                        log.warning("Parts of the sound of %s are damaged, and silent.", self.path)


def sounds_of(video: Video, only: int | None = None) -> list[Sound]:
    """The video's sound tracks from its first frame on: all, or `only` one, counted from 1."""
    origin = video.source.sound_origin
    if origin is None:
        _choose([], only, video.path)
        return []
    start = origin + video.times(video.frames[:1])[0]
    with open_container(video.path) as container:
        tracks = _choose(list(container.streams.audio), only, video.path)
        main = max(tracks, key=lambda each: Disposition.default in each.disposition, default=None)
        return [
            Sound(
                path=video.path,
                track=track.index,
                layout=_LAYOUTS.get(track.cctx.channels, "stereo"),
                start=start,
                clock_jumps=video.source.clock_jumps,
                language=track.language,
                is_default=track is main,
            )
            for track in tracks
        ]


def _choose(tracks: list[AudioStream], only: int | None, path: Path) -> list[AudioStream]:
    usable = {n: each for n, each in enumerate(tracks, 1) if each.cctx and each.cctx.channels}
    numbers = ", ".join(map(str, usable)) or "none"
    if only is not None:
        if only not in usable:
            fix = f"Choose from {numbers}." if usable else "Leave out --sound-track."
            raise MediaError(f"{path} has no sound track {only} that can be read. {fix}")
        return [usable[only]]
    if len(usable) < len(tracks):
        log.warning("Not every sound track of %s can be decoded. Keeping: %s.", path, numbers)
    elif len(usable) > 1:
        log.info("Keeping sound tracks %s. Add --sound-track N to keep only one.", numbers)
    return list(usable.values())
