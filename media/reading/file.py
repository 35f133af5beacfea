"""A video file as a source of frames."""

from collections.abc import Iterator
from pathlib import Path
from threading import Lock

import av

from c2f.media.arrays import AnyPicture, Picture, Size
from c2f.media.reading.convert import Converter
from c2f.media.reading.decoder import Decoder
from c2f.media.reading.index import build_index
from c2f.media.reading.source import Source

_PARKED_DECODERS = 3


class FileSource(Source):
    """Keeps the decoders of finished reads, so that reading on from there needs no seek."""

    def __init__(self, path: Path) -> None:
        self._index = index = build_index(path)
        self._parked: list[Decoder] = []
        self._lock = Lock()
        self.files = (path,)
        self.size, self.timeline, self.colour = index.geometry.size, index.timeline, index.colour
        self.truncated, self.timecode = index.truncated, index.timecode
        self.sound_origin = float(index.origin)
        self.clock_jumps = index.clock_jumps

    def seek_point_before(self, frame: int) -> int:
        return self._index.seek_point_before(frame)

    def read(self, frames: range, size: Size) -> Iterator[Picture]:
        converter = Converter(self._index.geometry, self.colour)
        return (converter.flat(frame, size) for frame in self._decode(frames))

    def read_whole(self, frames: range, *, deep: bool = False) -> Iterator[AnyPicture]:
        converter = Converter(self._index.geometry, self.colour)
        return (converter.whole(frame, deep=deep) for frame in self._decode(frames))

    def close(self) -> None:
        with self._lock:
            while self._parked:
                self._parked.pop().close()

    def _decode(self, frames: range) -> Iterator[av.VideoFrame]:
        if not frames:
            return
        decoder = self._take(frames[0])
        for frame in frames[:-1]:
            yield decoder.read(frame)
        last = decoder.read(frames[-1])
        self._park(decoder)  # Before yielding: a caller that counts frames never resumes us.
        yield last

    def _take(self, frame: int) -> Decoder:
        """The parked decoder nearest before `frame`, or a new one if a keyframe is nearer."""
        keyframe = self.seek_point_before(frame)
        with self._lock:
            usable = [each for each in self._parked if keyframe <= each.position <= frame]
            if not usable:
                return Decoder(self.files[0], self._index, frame)
            nearest = max(usable, key=lambda each: each.position)
            self._parked.remove(nearest)
            return nearest

    def _park(self, decoder: Decoder) -> None:
        with self._lock:
            self._parked.append(decoder)
            if len(self._parked) > _PARKED_DECODERS:
                self._parked.pop(0).close()
