"""Make sure that the frames being rendered are the ones that the masks were made for."""

from collections.abc import Callable
from pathlib import Path
from weakref import WeakKeyDictionary

from c2f.media.arrays import Picture
from c2f.media.errors import MediaError
from c2f.media.reading.source import Source
from c2f.media.video import Video
from c2f.pipeline.errors import FileChanged
from c2f.pipeline.identity.digests import ALL_FILES, Content, undisturbed
from c2f.pipeline.storage.cache import Cache
from c2f.render.masked import Masked, read_frame

_contents: WeakKeyDictionary[Source, Content] = WeakKeyDictionary()
"""So that a program that renders frame after frame hashes the video once."""


def present_digest(video: Video, cache: Path) -> str:
    """Hash a video that no run has recorded. Rendering then holds it to this content."""
    _contents[video.source] = content = Content(video.files, Cache(cache).remembered_digests)
    return content.digest


def unchanged_frame(result: Masked, frame: int) -> Picture:
    frames = range(frame, frame + 1)
    return from_unchanged_frames(result, frames, lambda: read_frame(result.video, frame))


def from_unchanged_frames[T](result: Masked, frames: range, render: Callable[[], T]) -> T:
    """Call `render`, which reads these frames. It is called again if their files were touched."""
    video = result.video
    stale = FileChanged(
        f"{video.path} has changed since its masks were made. Make new ones with `c2f graph run`."
    )
    known = _contents.get(video.source)
    content = known or Content(video.files, Cache(result.cache).remembered_digests)
    if content.digest != result.record.video.digest:
        raise stale
    _contents[video.source] = content
    opened_with = known.stamps if known else None

    def attempt() -> T:
        nonlocal opened_with
        if content.stamps != opened_with:
            video.close()  # An open decoder may hold a file that stood here in the meantime.
            opened_with = content.stamps
        return render()

    files = slice(frames.start, frames.stop) if video.path.is_dir() else ALL_FILES
    try:
        return undisturbed(attempt, {content: files})
    except (FileChanged, MediaError) as error:  # Half of a new file looks like a damaged one.
        if isinstance(error, FileChanged) or content.has_changed():
            raise stale from error
        raise
