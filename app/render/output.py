"""Stream a video's frames through a function, on every core, into a file or a PNG sequence."""

import logging
import os
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.media.arrays import AnyPicture
from c2f.media.colour.spaces import STANDARD
from c2f.media.errors import MediaError
from c2f.media.limits import check_length, check_rate
from c2f.media.reading.sound import sounds_of
from c2f.media.timeline import Timeline
from c2f.media.video import Video
from c2f.media.writing.encoding import to_frame
from c2f.media.writing.formats import Format
from c2f.media.writing.retime import conform, later_timecode, nominal_rate
from c2f.media.writing.writer import write_video
from c2f.render.destination import arriving, check_vacant
from c2f.render.masked import Masked, read_frame
from c2f.render.unchanged import from_unchanged_frames
from c2f.workflows.binding.threads import single_threaded_libraries

log = logging.getLogger(__name__)

type OnProgress = Callable[[int, int], None]
"""Called with the frames done and their total."""

type Drawing = Callable[[], AnyPicture]
"""Makes one picture, on any thread: grey (H, W), RGB or RGBA."""

type Draw = Callable[[int, AnyPicture], Drawing]
"""Called in order with each source frame's number and picture, which is RGB or RGBA."""

_MOST_THREADS = 8  # Each holds a few full-size frames.
_TIMECODE_RATES = range(1, 256)  # What a .mov file can count in.


@dataclass(frozen=True)
class Formats:
    """The suffixes that an output may have. Any other name is a folder of PNGs."""

    videos: Mapping[str, Format]
    stills: tuple[str, ...]


@dataclass(frozen=True)
class Output:
    to: Path
    formats: Formats
    frame: int | None = None
    """Write this frame alone, as a still."""
    fps: float | None = None
    overwrite: bool = False
    on_progress: OnProgress | None = None
    sound_track: int | None = None
    """Keep only this sound track, counted from 1, instead of all."""

    def check(self) -> None:
        """Refuse what can be refused without the video, before any long work."""
        suffix, stills = self._suffix, self.formats.stills
        if self.frame is not None and suffix not in stills:
            raise MediaError(f"--frame writes a still. End --to in {', '.join(stills)}.")
        looks_like_a_file = suffix[1:2].isalpha() and len(suffix) <= 5 and not self.to.is_dir()
        if self._is_sequence and looks_like_a_file:
            fix = "add --frame N for a still" if suffix in stills else "`c2f compose` writes MP4"
            raise MediaError(
                f"Cannot write this as {suffix}. Give --to a folder, or a file ending in "
                f"{', '.join(self.formats.videos)}; {fix}."
            )
        if self.fps is not None:
            check_rate(self.fps)
        kind = self.formats.videos.get(suffix)
        if self.sound_track is not None and not (kind and kind.sound_codec):
            raise MediaError(f"{self.to} would hold no sound. Leave out --sound-track.")
        check_vacant(self.to, folder=self._is_sequence, overwrite=self.overwrite)

    def write(self, result: Masked, draw: Draw) -> None:
        self.check()
        frames = result.video.frames if self.frame is None else range(self.frame, self.frame + 1)
        with arriving(self.to, folder=self._is_sequence, overwrite=self.overwrite) as scratch:
            from_unchanged_frames(result, frames, partial(self._write, scratch, result.video, draw))

    def _write(self, scratch: Path, video: Video, draw: Draw) -> None:
        if self.frame is not None:
            picture = draw(self.frame, read_frame(video, self.frame))()
            scratch.write_bytes(_encode_image(picture, self._suffix))
        elif self._is_sequence:
            self._write_sequence(scratch, video, draw)
        else:
            self._write_video(scratch, video, draw, self.formats.videos[self._suffix])

    @property
    def _suffix(self) -> str:
        return self.to.suffix.lower()

    @property
    def _is_sequence(self) -> bool:
        return self.frame is None and self._suffix not in self.formats.videos

    def _write_sequence(self, folder: Path, video: Video, draw: Draw) -> None:
        timeline, shown = _timing(video, self.fps or float(nominal_rate(video.source.timeline)))
        folder.mkdir(exist_ok=True)
        first = video.frames.start
        digits = max(5, len(str(first + len(timeline) - 1)))
        files = self._render(
            video.frames, video.source.read_whole(video.frames), shown, draw, _encode_image
        )
        with closing(files):
            for number, content in enumerate(files, first):
                (folder / f"{number:0{digits}}.png").write_bytes(content)
        log.info("Import the %d images at %.5g frames a second.", len(timeline), timeline.rate)

    def _write_video(self, path: Path, video: Video, draw: Draw, kind: Format) -> None:
        timeline, shown = _timing(video, self.fps)
        if timeline.rate > kind.max_rate:
            log.info("This format plays at most %d frames a second; conforming.", kind.max_rate)
            timeline, fewer = conform(timeline, kind.max_rate)
            shown = shown[fewer]
        source = video.source
        pictures = source.read_whole(video.frames, deep=kind.deep)
        convert = partial(to_frame, kind=kind, colour=source.colour if kind.deep else STANDARD)
        sounds = sounds_of(video, self.sound_track) if kind.sound_codec else []
        timecode = _timecode(video, timeline) if kind.container == "mov" else None
        with closing(self._render(video.frames, pictures, shown, draw, convert)) as frames:
            write_video(path, kind, frames, timeline, sounds=sounds, timecode=timecode)

    def _render[T](
        self,
        frames: range,
        pictures: Iterable[AnyPicture],
        shown: NDArray[np.intp],
        draw: Draw,
        convert: Callable[[AnyPicture], T],
    ) -> Generator[T]:
        """Decode here, and draw and convert on a pool. A frame shown twice is drawn once."""
        repeats = np.bincount(shown, minlength=len(frames))
        drawings = (
            draw(frame, picture)
            for frame, picture, times in zip(frames, pictures, repeats, strict=True)
            if times
        )
        threads, done = min(os.process_cpu_count() or 1, _MOST_THREADS), 0

        def finish(drawing: Drawing) -> T:
            with single_threaded_libraries():
                return convert(drawing())

        with single_threaded_libraries(), ThreadPoolExecutor(threads) as pool:
            items = pool.map(finish, drawings, buffersize=threads + 1)
            for item, times in zip(items, repeats[repeats > 0], strict=True):
                yield from repeat(item, times)
                done += int(times)
                if self.on_progress:
                    self.on_progress(done, len(shown))


def _timing(video: Video, fps: float | None) -> tuple[Timeline, NDArray[np.intp]]:
    """The output's timeline, and which of the range's frames each of its frames shows."""
    timeline = video.source.timeline.part(video.frames)
    every_frame = np.arange(len(timeline))
    if fps is None:
        return timeline, every_frame
    if video.path.is_dir():  # Images have no times of their own to keep.
        return Timeline.constant(len(timeline), fps), every_frame
    check_length(video.path, round(timeline.duration * fps))
    return conform(timeline, fps)


def _timecode(video: Video, timeline: Timeline) -> str | None:
    source, start = video.source, float(video.times(video.frames[:1])[0])
    old_rate, new_rate = nominal_rate(source.timeline), nominal_rate(timeline)
    timecode = later_timecode(source.timecode or "", old_rate, start, new_rate)
    if timecode and round(new_rate) not in _TIMECODE_RATES:
        log.warning(
            "Leaving out the timecode, which cannot count %.5g frames a second. "
            "To keep it, give an --fps from 1 to 255.",
            new_rate,
        )
        return None
    return timecode


def _encode_image(picture: AnyPicture, suffix: str = ".png") -> bytes:
    if picture.ndim == 3:
        order = cv2.COLOR_RGBA2BGRA if picture.shape[2] == 4 else cv2.COLOR_RGB2BGR
        return cv2.imencode(suffix, cv2.cvtColor(picture, order))[1].tobytes()
    return cv2.imencode(suffix, picture)[1].tobytes()
