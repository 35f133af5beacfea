"""Apply masks that were made on a small copy of a video to the full-size file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from c2f.media.arrays import Plane, Size
from c2f.media.errors import MediaError
from c2f.media.video import Video, open_video
from c2f.render.masked import Masked
from c2f.render.unchanged import from_unchanged_frames, present_digest
from c2f.results.record import Record
from c2f.stages.imaging.arrays import size_of

type Source = str | PathLike[str] | None
"""The full-size video, if the masks were made on a proxy of it."""

_SHAPE_SLACK = 0.03  # Encoders round a proxy's sides, some to a multiple of 16.
_THUMBNAIL, _SAMPLES = (32, 32), 5
_FLAT = 2  # A thumbnail whose levels deviate less than this says nothing.
_ALIKE = 0.5  # The least correlation of two thumbnails. A grade or a burnt-in clock leaves more.


@dataclass(frozen=True)
class _Enlarged:
    proxy: Masked
    video: Video
    folder: Path
    cache: Path
    record: Record

    def mask(self, frame: int) -> Plane:
        return resized_mask(self.proxy.mask(frame), self.video.size)


@contextmanager
def on_source(result: Masked, source: Source) -> Iterator[Masked]:
    """Yield the result with the source's pictures, sound and size; without a source, as it is."""
    if source is None:
        yield result
        return
    proxy = result.video
    with open_video(Path(source), end=proxy.frames[-1], fps=proxy.rate) as full:
        from_unchanged_frames(result, proxy.frames, lambda: _check_same_footage(proxy, full))
        digest = present_digest(full, result.cache)
        video = result.record.video.model_copy(update={"digest": digest})
        record = result.record.model_copy(update={"video": video})
        yield _Enlarged(
            result, replace(full, frames=proxy.frames), result.folder, result.cache, record
        )


def resized_mask(mask: Plane, size: Size) -> Plane:
    """0 or 255 at another size, without the steps of the old pixels in its outline."""
    if size_of(mask) == size:
        return mask
    soft = cv2.resize(cv2.GaussianBlur(mask, (3, 3), 0.6), size, interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.threshold(soft, 127, 255, cv2.THRESH_BINARY)[1], np.uint8)


def _check_same_footage(proxy: Video, full: Video) -> None:
    fix = "Give --source the file that the proxy was scaled from"
    counts = len(full.source.timeline), len(proxy.source.timeline)
    if counts[0] != counts[1]:
        raise MediaError(
            f"{full.path} has {counts[0]} frames, but {proxy.path} has {counts[1]}. "
            f"{fix}, or make a proxy that keeps every frame (ffmpeg -fps_mode passthrough)."
        )
    (width, height), (small_width, small_height) = full.size, proxy.size
    if abs(width * small_height / (height * small_width) - 1) > _SHAPE_SLACK:
        raise MediaError(
            f"{full.path} is {width}x{height}, which is not the shape of {proxy.path}, "
            f"{small_width}x{small_height}. {fix}, without a crop or bars."
        )
    is_unlike = False
    for frame in proxy.frames[:: -(-len(proxy.frames) // _SAMPLES)]:
        small, large = (_thumbnail(each, frame) for each in (proxy, full))
        if min(small.std(), large.std()) > _FLAT:
            if np.corrcoef(small.ravel(), large.ravel())[0, 1] > _ALIKE:
                return
            is_unlike = True
    if is_unlike:
        raise MediaError(f"{full.path} shows other pictures than {proxy.path}. {fix}.")


def _thumbnail(video: Video, frame: int) -> Plane:
    [picture] = video.read(range(frame, frame + 1), _THUMBNAIL)
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
