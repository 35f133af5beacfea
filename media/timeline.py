"""When each frame is shown, and the frames that a user's start and end select."""

import re
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from c2f.media.errors import MediaError

_FRAME = re.compile(r"\d{1,12}")
_TIME = re.compile(r"(\d{1,9}(\.\d*)?|\.\d+)s|\d{1,9}(:[0-5]?\d){1,2}(\.\d+)?")
_ROUNDING = 0.000_501  # Matroska rounds timestamps to milliseconds.


@dataclass(frozen=True, eq=False)
class Timeline:
    """Frame n lasts from `ticks[n]` to `ticks[n + 1]`. A tick is `tick` seconds long."""

    ticks: NDArray[np.int64]
    tick: Fraction

    @classmethod
    def constant(cls, frames: int, fps: float) -> Timeline:
        return cls(np.arange(frames + 1, dtype=np.int64), 1 / exact_rate(fps))

    def __len__(self) -> int:
        return len(self.ticks) - 1

    @property
    def duration(self) -> float:
        return float(int(self.ticks[-1]) * self.tick)

    @property
    def rate(self) -> Fraction:
        """The usual rate: a variable-rate video's pauses do not count."""
        steps = np.diff(self.ticks)
        usual = steps[steps <= 1.5 * np.median(steps)]
        return exact_rate(1 / (usual.mean() * self.tick))

    def seconds(self, frames: range) -> NDArray[np.float64]:
        ticks = self.ticks[frames.start : frames.stop : frames.step]
        return np.asarray(ticks * float(self.tick), np.float64)

    def part(self, frames: range) -> Timeline:
        """The timeline of these frames alone, from 0."""
        return Timeline(
            self.ticks[frames.start : frames.stop + 1] - self.ticks[frames.start], self.tick
        )

    def shown_at(self, seconds: NDArray[np.float64]) -> NDArray[np.intp]:
        """The frame on screen at each time; `len(self)` after the end."""
        return np.searchsorted(self.ticks, (seconds + _ROUNDING) / float(self.tick), "right") - 1

    def locate(self, position: str | int, option: str) -> int:
        """The frame that `120`, `4.0s` or `1:05` names."""
        text = str(position).strip()
        if _FRAME.fullmatch(text):
            return int(text)
        if not _TIME.fullmatch(text):
            raise MediaError(
                f"Cannot read {option} {text!r}. Give a frame such as 120, "
                "or a time such as 4.0s or 1:05."
            )
        fields = reversed(text.removesuffix("s").split(":"))
        seconds = sum(float(field) * 60**power for power, field in enumerate(fields))
        return int(self.shown_at(np.array([seconds]))[0])


def exact_rate(fps: float) -> Fraction:
    """The fraction that a rate stands for: 29.97 is 30000/1001."""
    for standard in Fraction(round(fps)), Fraction(round(fps * 1.001) * 1000, 1001):
        if abs(standard - fps) < 2e-4 * fps:
            return standard
    return Fraction(fps).limit_denominator(1000)
