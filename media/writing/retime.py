"""Move frames to another rate or clock, and timecodes with them."""

import re
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from c2f.media.timeline import Timeline, exact_rate

_STANDARD_RATES = 23.976, 24, 25, 29.97, 30, 48, 50, 59.94, 60, 100, 119.88, 120, 240
_TIMECODE = re.compile(r"(\d\d):(\d\d):(\d\d)([:;.])(\d{2,3})")


def nominal_rate(timeline: Timeline) -> Fraction:
    """The rate to tell an editor. A phone's wandering rate counts as the standard one near it."""
    rate = timeline.rate
    nearest = exact_rate(min(_STANDARD_RATES, key=lambda standard: abs(standard - rate)))
    wanders = np.ptp(np.diff(timeline.ticks)) > 0 and rate.denominator != 1
    return nearest if wanders and abs(nearest - rate) < 0.06 * rate else rate


def conform(timeline: Timeline, fps: float) -> tuple[Timeline, NDArray[np.intp]]:
    """A timeline of the same length at a constant rate, and the old frame that each one shows."""
    constant = Timeline.constant(max(1, round(timeline.duration * fps)), fps)
    # Half the shorter of the two frames ahead, so that jitter neither drops nor repeats one.
    lead = float(min(constant.tick, 1 / timeline.rate)) * 0.49
    shown = timeline.shown_at(constant.seconds(range(len(constant))) + lead)
    return constant, np.minimum(shown, len(timeline) - 1)


def on_clock(timeline: Timeline, tick: Fraction, max_rate: int) -> Timeline:
    """Round times to `tick`, delaying frames that would come faster than `max_rate`."""
    ticks = np.rint(timeline.ticks * float(timeline.tick / tick)).astype(np.int64)
    ramp = np.arange(len(ticks)) * int(1 / (tick * max_rate))
    return Timeline(np.maximum.accumulate(ticks - ramp) + ramp, tick)


def later_timecode(timecode: str, rate: Fraction, seconds: float, new_rate: Fraction) -> str | None:
    """The timecode `seconds` later, counted at `new_rate`. None if it cannot be read."""
    if not (match := _TIMECODE.fullmatch(timecode)):
        return None
    hour, minute, second, frame = (int(match[group]) for group in (1, 2, 3, 5))
    drops = match[4] != ":"
    base, skipped = _counting(rate, drops)
    minutes = hour * 60 + minute
    count = (minutes * 60 + second) * base + frame - skipped * (minutes - minutes // 10)
    count += round(seconds * rate)

    new_base, skipped = _counting(new_rate, drops)
    count = round(count * (new_rate / rate if drops else Fraction(new_base, base)))
    tens, rest = divmod(count, new_base * 600 - 9 * skipped)
    count += skipped * (9 * tens + max(0, rest - skipped) // (new_base * 60 - skipped))
    whole, frame = divmod(count, new_base)
    clock = f"{whole // 3600 % 24:02}:{whole // 60 % 60:02}:{whole % 60:02}"
    return f"{clock}{';' if skipped else ':'}{frame:02}"


def _counting(rate: Fraction, drops: bool) -> tuple[int, int]:
    """Frame numbers in a second, and those that nine minutes in ten skip to keep up with NTSC."""
    base = max(1, round(rate))
    return base, base // 15 if drops and base % 30 == 0 and rate != base else 0
