"""The kinds of video file that can be written."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Format:
    container: str
    codec: str
    pixel_format: str
    options: Mapping[str, str]
    sound_codec: str
    container_options: Mapping[str, str] = field(default_factory=dict)
    even: bool = False
    """The size must be even, so an odd one gains a row or column."""
    threads: int = 0
    """0 uses every core."""


MP4 = Format(
    "mp4",
    "libx264",
    "yuv420p",
    {"preset": "veryfast", "crf": "17"},
    "aac",
    {"movflags": "+faststart"},
    even=True,
)
PREVIEW = replace(MP4, options={"preset": "ultrafast", "crf": "26"}, threads=1)
PRORES = Format("mov", "prores_aw", "yuva444p10le", {"profile": "4444"}, "pcm_s24le")
WEBM = Format(
    "webm",
    "libvpx-vp9",
    "yuva420p",
    {"crf": "18", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"},
    "libopus",
)
