"""The kinds of video file that can be written."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction


@dataclass(frozen=True)
class Format:
    container: str
    codec: str
    pixel_format: str
    options: Mapping[str, str]
    sound_codec: str | None
    container_options: Mapping[str, str] = field(default_factory=dict)
    even: bool = False
    """The size must be even, so an odd one gains a row or column."""
    threads: int = 0
    """0 uses every core."""
    tick: Fraction | None = None
    """The container's unit of time, where it is fixed."""
    max_rate: int = 1000
    deep: bool = False
    """Keeps the source's depth, transfer and primaries."""


MP4 = Format(
    "mp4",
    "libx264",
    "yuv420p",
    {"preset": "superfast", "crf": "16"},
    "aac",
    {"movflags": "+faststart"},
    even=True,
)
MOV = replace(MP4, container="mov")
PREVIEW = replace(MP4, options={"preset": "ultrafast", "crf": "26"}, threads=1)
# A fixed quantiser of 2, in FFmpeg's 118ths: searching for one takes most of the encoder's time.
_PRORES_OPTIONS = {"profile": "4444", "vendor": "apl0", "global_quality": str(2 * 118)}
PRORES = Format("mov", "prores_ks", "yuv444p10le", _PRORES_OPTIONS, "pcm_s24le")
PRORES_CUTOUT = replace(PRORES, pixel_format="yuva444p10le", deep=True)
WEBM = Format(
    "webm",
    "libvpx-vp9",
    "yuv420p",
    {"crf": "6", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"},
    "libopus",
    tick=Fraction(1, 1000),
)
WEBM_ALPHA = replace(WEBM, pixel_format="yuva420p")
# Browsers stretch a frame of one hundredth of a second to a tenth.
GIF = Format("gif", "gif", "pal8", {"gifflags": "0"}, None, tick=Fraction(1, 100), max_rate=50)
