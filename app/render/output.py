"""Stream a video's frames through a function, on every core, into a file or a sequence."""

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
from c2f.render.masked import Masked, one_frame
from c2f.render.unchanged import from_unchanged_frames
from c2f.workflows.binding.threads import single_threaded_libraries

log = logging.getLogger(__name__)

type OnProgress = Callable[[int, int], None]
"""Called with the frames done and their total."""

type Drawing[T] = Callable[[], T]
"""Makes one frame of the output, on any thread. A picture is grey (H, W), RGB or RGBA."""

type Draw[T] = Callable[[int, AnyPicture], Drawing[T]]
"""Called in order with each source frame's number and picture, which is RGB or RGBA."""

_MOST_THREADS = 8  # Each holds a few full-size frames.
_TIMECODE_RATES = range(1, 256)  # What a .mov file can count in.


@dataclass(frozen=True)
class Formats:
    """The suffixes that an output may have. Any other name is a folder of PNGs."""

    videos: Mapping[str, Format]
    stills: tuple[str, ...]
    sequences: tuple[str, ...] = ()
    """A name that ends in one of these is a folder of such images."""
    tables: tuple[str, ...] = ()

    @property
    def suffixes(self) -> tuple[str, ...]:
        """Those that hold many frames."""
        return *self.videos, *self.sequences, *self.tables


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
        self.check_options()
        check_vacant(self.to, folder=self._is_sequence, overwrite=self.overwrite)

    def check_options(self) -> None:
        """Refuse what is wrong wherever the output goes."""
        suffix, stills = self.suffix, self.formats.stills
        if self.frame is not None and suffix not in (*stills, *self.formats.tables):
            raise MediaError(f"--frame writes a still. End --to in {', '.join(stills)}.")
        looks_like_a_file = suffix[1:2].isalpha() and len(suffix) <= 5 and not self.to.is_dir()
        if self._is_sequence and looks_like_a_file and suffix not in self.formats.suffixes:
            other = "`c2f compose` writes MP4" if self.formats.tables else "see `c2f export` too"
            raise MediaError(
                f"Cannot write this as {suffix}. Give --to a folder, or a file ending in "
                f"{', '.join(self.formats.suffixes)}; "
                f"{'add --frame N for a still' if suffix in stills else other}."
            )
        if self.fps is not None:
            check_rate(self.fps)
        kind = self.formats.videos.get(suffix)
        if self.sound_track is not None and not (kind and kind.sound_codec):
            raise MediaError(f"{self.to} would hold no sound. Leave out --sound-track.")

    @property
    def suffix(self) -> str:
        return self.to.suffix.lower()

    def frames(self, video: Video) -> range:
        """The frames of the source that go into the output."""
        return video.frames if self.frame is None else one_frame(video, self.frame)

    def write(self, result: Masked, draw: Draw[AnyPicture]) -> None:
        """Write the pictures as a video, a still or a sequence of PNGs."""
        if kind := self.formats.videos.get(self.suffix):
            self.deliver(result, partial(self._write_video, result.video, draw, kind))
        else:
            suffix = ".png" if self._is_sequence else self.suffix
            self.write_images(result, draw, partial(_encode_image, suffix=suffix), suffix)

    def write_images[T](
        self,
        result: Masked,
        draw: Draw[T],
        encode: Callable[[T], bytes],
        suffix: str,
        *,
        deep: bool = False,
    ) -> None:
        """Write a still or a sequence. With `deep`, `draw` gets 16 bits in the source's colour."""
        video = result.video

        def write(path: Path) -> None:
            frames = self.frames(video)
            pictures = video.source.read_whole(frames, deep=deep)
            if not self._is_sequence:
                path.write_bytes(encode(draw(frames[0], next(pictures))()))
                return
            timeline, shown = _timing(video, self.fps or float(nominal_rate(video.source.timeline)))
            path.mkdir(exist_ok=True)
            digits = max(5, len(str(frames.start + len(timeline) - 1)))
            with closing(self._render(frames, pictures, shown, draw, encode)) as files:
                for number, content in enumerate(files, frames.start):
                    (path / f"{number:0{digits}}{suffix}").write_bytes(content)
            log.info("Import the %d images at %.5g frames a second.", len(timeline), timeline.rate)

        self.deliver(result, write)

    def deliver(self, result: Masked, write: Callable[[Path], None]) -> None:
        """Let `write` fill a scratch path, which becomes the output if the video is unchanged."""
        self.check()
        frames = self.frames(result.video)
        with arriving(self.to, folder=self._is_sequence, overwrite=self.overwrite) as scratch:
            from_unchanged_frames(result, frames, partial(write, scratch))

    @property
    def _is_sequence(self) -> bool:
        files = *self.formats.videos, *self.formats.tables
        return self.frame is None and self.suffix not in files

    def _write_video(self, video: Video, draw: Draw[AnyPicture], kind: Format, path: Path) -> None:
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

    def _render[Drawn, T](
        self,
        frames: range,
        pictures: Iterable[AnyPicture],
        shown: NDArray[np.intp],
        draw: Draw[Drawn],
        convert: Callable[[Drawn], T],
    ) -> Generator[T]:
        """Decode here, and draw and convert on a pool. A frame shown twice is drawn once."""
        repeats = np.bincount(shown, minlength=len(frames))
        drawings = (
            draw(frame, picture)
            for frame, picture, times in zip(frames, pictures, repeats, strict=True)
            if times
        )
        threads, done = min(os.process_cpu_count() or 1, _MOST_THREADS), 0

        def finish(drawing: Drawing[Drawn]) -> T:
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


def _encode_image(picture: AnyPicture, suffix: str) -> bytes:
    if picture.ndim == 3:
        order = cv2.COLOR_RGBA2BGRA if picture.shape[2] == 4 else cv2.COLOR_RGB2BGR
        return cv2.imencode(suffix, cv2.cvtColor(picture, order))[1].tobytes()
    return cv2.imencode(suffix, picture)[1].tobytes()
