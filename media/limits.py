"""Limits on input, set well above real use and checked before memory is spent."""

from pathlib import Path

from c2f.media.arrays import Size
from c2f.media.errors import MediaError

MAX_SIDE = 16_384
MAX_PIXELS = 8192 * 8192
MAX_FRAMES = 5_000_000
MIN_RATE, MAX_RATE = 0.01, 1000


def check_size(path: Path, size: Size) -> None:
    width, height = size
    if max(size) > MAX_SIDE or width * height > MAX_PIXELS:
        raise MediaError(
            f"{path} is {width}x{height}, over the limit of {MAX_SIDE} pixels a side and "
            f"{MAX_PIXELS // 10**6} megapixels. Scale it down first."
        )


def check_length(path: Path, frames: int) -> None:
    if frames > MAX_FRAMES:
        raise MediaError(f"{path} has over {MAX_FRAMES:,} frames. Split it into shorter parts.")


def check_rate(fps: float) -> None:
    if not MIN_RATE <= fps <= MAX_RATE:
        raise MediaError(f"--fps {fps} is out of range. Give {MIN_RATE} to {MAX_RATE}.")
