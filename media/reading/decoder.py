"""Decode a file's frames by number, checking each against the index."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice
from pathlib import Path

import av
import numpy as np

from c2f.media.errors import MediaError
from c2f.media.reading.container import Packet, main_stream, open_container, packets
from c2f.media.reading.index import Index, decode_numbered


class Decoder:
    """Moves forward through a file from a keyframe. `position` is the next frame."""

    def __init__(self, path: Path, index: Index, keyframe: int) -> None:
        self._path, self._index = path, index
        self.position = keyframe
        self._frames = _frames_from(path, index, keyframe)

    def read(self, frame: int) -> av.VideoFrame:
        """Decode up to `frame`, which is at or after `position`."""
        while True:
            decoded = next(self._frames, None)
            expected = self._index.packet_of_frame[self.position]
            if decoded is None or decoded.pts != expected or _is_damaged(decoded):
                raise self._damage()
            self.position += 1
            if self.position > frame:
                return decoded

    def close(self) -> None:
        self._frames.close()

    def _damage(self) -> MediaError:
        frame, index = self.position, self._index
        fixes = [f"--end {frame - 1} for the part before it"] if frame else []
        fixes += [
            f"--start {n} for the part after it"
            for n in index.keyframes[index.keyframes > frame][:1]
        ]
        fix = f"Use {', or '.join(fixes)}." if fixes else "Copy it from its source again."
        seconds = index.timeline.seconds(range(frame, frame + 1))[0]
        return MediaError(f"{self._path} is damaged at frame {frame} ({seconds:.2f}s). {fix}")


def _is_damaged(frame: av.VideoFrame) -> bool:
    return frame.is_corrupt or bool(frame.decode_error_flags)


def _frames_from(path: Path, index: Index, keyframe: int) -> Generator[av.VideoFrame]:
    """Decode from a keyframe. Where seeking misses it, pass over the packets before it instead."""
    wanted = int(index.packet_of_frame[keyframe])
    number = wanted if keyframe else 0
    for seek in (True, False) if number else (False,):
        with open_container(path) as container:
            stream = main_stream(container, path)
            source = packets(container, stream)
            with suppress(av.FFmpegError):
                if seek:
                    target = index.packets[number]
                    container.seek(int(min(target["pts"], target["dts"])), stream=stream)
                    source = _from_packet(source, target)
                else:
                    source = islice(source, number, None)
                numbered = zip(range(number, len(index.packets)), source, strict=False)
                frames = decode_numbered(stream, numbered)
                # An open group of pictures shows frames of the one before it first.
                if first := next(dropwhile(lambda frame: frame.pts != wanted, frames), None):
                    yield first
                    yield from frames
                    return


def _from_packet(source: Iterator[Packet], target: np.void) -> Iterator[Packet]:
    """The packets from the one that `target` describes, or none if it is already past."""
    for packet in source:
        position = packet.pos or 0
        if (position, packet.size, packet.pts) == (
            target["position"],
            target["size"],
            target["pts"],
        ):
            return chain([packet], source)
        if position > target["position"]:
            break
    return iter(())
