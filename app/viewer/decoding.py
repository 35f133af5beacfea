"""The frames last decoded for the page."""

from functools import lru_cache

from c2f.media.video import Video
from c2f.render.masked import read_frame
from c2f.stages.contract.types import Bytes, Size


@lru_cache(maxsize=4)
def decoded(video: Video, frame: int, size: Size) -> Bytes:
    """Each stroke draws its frame again, and a decoder cannot step back to it."""
    [picture] = video.read(range(frame, frame + 1), size)
    picture.flags.writeable = False
    return picture


@lru_cache(maxsize=2)
def as_exported(video: Video, frame: int) -> Bytes:
    """The frame at full size, with its alpha if it is partly clear."""
    picture = read_frame(video, frame)
    picture.flags.writeable = False
    return picture


@lru_cache(maxsize=1)
def starts_clear(video: Video) -> bool:
    return bool(as_exported(video, video.frames[0]).shape[2] == 4)
