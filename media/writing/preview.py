"""Write a quick, silent video that any browser plays."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np

from c2f.media.arrays import Picture
from c2f.media.colour.spaces import STANDARD
from c2f.media.timeline import Timeline
from c2f.media.writing.encoding import to_frame
from c2f.media.writing.formats import PREVIEW
from c2f.media.writing.writer import write_video

_CLOCK = 90_000


def write_preview(path: Path, frames: Iterable[Picture], times: Sequence[float]) -> None:
    """Encode RGB frames shown at `times` seconds as H.264, on one thread, starting from 0."""
    starts = np.rint((np.asarray(times) - times[0]) * _CLOCK).astype(np.int64)
    last_step = starts[-1] - starts[-2] if len(starts) > 1 else _CLOCK // 30
    timeline = Timeline(np.append(starts, starts[-1] + last_step), Fraction(1, _CLOCK))
    write_video(path, PREVIEW, (to_frame(each, PREVIEW, STANDARD) for each in frames), timeline)
