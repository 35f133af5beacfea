"""Turn a file's timestamps into one clock that runs on without false gaps."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from c2f.media.reading.container import open_container
from c2f.media.timeline import Timeline, exact_rate

BROADCAST_DEMUXERS = {"mpegts", "mpeg"}  # Their clock may be set anew at any point.
_LONGEST_PAUSE = 10  # In seconds, as in FFmpeg.
_COARSEST_ROUNDING = Fraction(1, 500)  # A longer tick is meant: a GIF's, or an AVI's whole frame.


def without_restarts(packets: NDArray[np.void]) -> NDArray[np.int64]:
    """Timestamps that run on where the clock restarts, as in recordings joined end to end."""
    steps, shown = np.diff(packets["dts"]), packets["shown"] > 0
    # What an edit list hides lies off the clock, so a step back from there is no restart.
    restarts = (steps < 0) & (packets["key"][1:] > 0) & shown[1:] & shown[:-1]
    shifts = np.where(restarts, packets["duration"][:-1] - steps, 0)
    return np.asarray(packets["pts"] + np.cumulative_sum(shifts, include_initial=True), np.int64)


def forward_jumps(
    path: Path, frames: NDArray[np.void], starts: NDArray[np.int64], tick: Fraction
) -> NDArray[np.int64]:
    """How many ticks a broadcast's clock jumps ahead before each frame, though no time passes.

    `frames` has each frame's packet, and `starts` their sorted timestamps.
    """
    steps, jumps = np.diff(starts), np.zeros_like(starts)
    gaps = np.flatnonzero(steps * float(tick) > _LONGEST_PAUSE)
    gaps = gaps[~_has_sound_at(path, (frames["pts"][gaps] + steps[gaps] / 2) * float(tick))]
    jumps[gaps + 1] = steps[gaps] - frames["duration"][gaps]
    return jumps


def _has_sound_at(path: Path, seconds: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Sound that runs on beneath a still picture shows that the time does pass."""
    heard = np.zeros(len(seconds), np.bool_)
    if len(seconds):
        with open_container(path) as container, suppress(av.FFmpegError):
            for packet in container.demux():
                if packet.stream and packet.stream.type == "audio" and packet.pts is not None:
                    heard |= abs(seconds - packet.pts * float(packet.time_base)) < 1
    return heard


def timeline_of(
    starts: NDArray[np.int64], end: int, tick: Fraction, stated_rate: float
) -> Timeline:
    """The timeline of frames with these sorted timestamps, strictly increasing and from 0.

    Matroska rounds times to milliseconds, so that 29.97 frames a second seem to waver between
    33 and 34. Where rounding explains every step, the rate is constant.
    """
    ticks, ramp = np.append(starts, end) - starts[0], np.arange(len(starts) + 1)
    timeline = Timeline(np.maximum.accumulate(ticks - ramp) + ramp, tick)
    if tick <= _COARSEST_ROUNDING:
        for rate in exact_rate(stated_rate), timeline.rate:
            step = 1 / (rate * tick)
            if step.denominator > 1 and np.ptp((ticks - ramp * float(step))[:-1]) <= 1:
                # A last frame that is held on purpose makes the rate variable after all.
                return Timeline(ramp, 1 / rate) if abs(end - starts[-1] - step) < 2 else timeline
    return timeline
