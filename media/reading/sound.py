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

from c2f.media.reading.container import open_container
from c2f.media.video import Video

log = logging.getLogger(__name__)

RATE = 48_000
_SLACK = RATE // 100  # Timestamps are rounded; following them more closely would click.
_LEAD_IN = 1.0  # seconds, for the decoder to settle
_LAYOUTS = {1: "mono", 6: "5.1"}

type Samples = NDArray[np.float32]
"""(channels, N)."""


@dataclass(frozen=True)
class Sound:
    path: Path
    track: int
    layout: str
    start: float
    """In seconds on the file's clock."""

    @classmethod
    def of(cls, video: Video) -> Sound | None:
        """The video's main track from its first frame on, or None if it is silent."""
        if (origin := video.source.sound_origin) is None:
            return None
        with open_container(video.path) as container:
            tracks = [each for each in container.streams.audio if each.cctx and each.cctx.channels]
            if not tracks:
                return None
            track = max(tracks, key=lambda each: Disposition.default in each.disposition)
            layout = _LAYOUTS.get(track.cctx.channels, "stereo")
            return cls(video.path, track.index, layout, origin + video.times(video.frames[:1])[0])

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
            resampler = av.AudioResampler("fltp", self.layout, RATE)
            for frame in chain(frames, [None]):
                for block in resampler.resample(frame):
                    yield block.time or 0, np.asarray(block.to_ndarray(), np.float32)

    def _decode(self, container: InputContainer) -> Iterator[av.AudioFrame]:
        """Frames on a clock that runs on where the file's restarts, as the video's does."""
        track = container.streams[self.track]
        assert isinstance(track, AudioStream)
        tick = float(track.time_base)
        shift, expected, warned = 0, None, False
        with suppress(av.FFmpegError):  # The video's index has already judged a broken file.
            for packet in container.demux(track):
                pts = (expected or 0) if packet.pts is None else packet.pts + shift
                if expected is not None and (expected - pts) * tick > _LEAD_IN / 4:
                    shift, pts = shift + expected - pts, expected
                packet.pts = packet.dts = pts
                expected = pts + (packet.duration or 0)
                if expected * tick < self.start - _LEAD_IN:
                    continue
                try:
                    yield from track.decode(packet)
                except av.FFmpegError:
                    if not warned and pts * tick >= self.start:
                        warned = True
                        log.warning("Parts of the sound of %s are damaged, and silent.", self.path)
