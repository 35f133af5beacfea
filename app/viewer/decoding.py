"""The frames last decoded for the page."""

from functools import lru_cache

from c2f.media.video import Video
from c2f.stages.contract.types import Bytes, Size


@lru_cache(maxsize=4)
def decoded(video: Video, frame: int, size: Size) -> Bytes:
    """Each stroke draws its frame again, and a decoder cannot step back to it."""
    [picture] = video.read(range(frame, frame + 1), size)
    picture.flags.writeable = False
    return picture
