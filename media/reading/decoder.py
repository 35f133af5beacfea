"""Decode a file's frames by number, checking each against the index."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain, dropwhile, islice
from pathlib import Path

import av
import numpy as np

from c2f.media.errors import MediaError
from c2f.media.reading.container import Packet, main_stream, open_container, packets
from c2f.media.reading.deinterlace import deinterlace
from c2f.media.reading.index import Index, decode_numbered

_KEYFRAMES_TO_TRY = 4  # Before going back to the first frame.


class Decoder:
    """Moves forward through a file from `frame`. `position` is the next frame."""

    def __init__(self, path: Path, index: Index, frame: int) -> None:
        self._path, self._index, self.position = path, index, frame
        first = index.first_needed_for(frame)
        self._broken_at = 0
        self._intact = self._intact_frames(first)
        self._frames: Iterator[av.VideoFrame] = self._intact
        if index.interlaced:
            self._frames = islice(deinterlace(self._intact), frame - first, None)

    def read(self, frame: int) -> av.VideoFrame:
        """Decode up to `frame`, which is at or after `position`."""
        decoded = next(islice(self._frames, frame - self.position, None), None)
        if decoded is None:
            raise self._damage(frame)
        self.position = frame + 1
        return decoded

    def close(self) -> None:
        self._intact.close()

    def _intact_frames(self, first: int) -> Generator[av.VideoFrame]:
        """The frames from `first` up to the end, or up to the first one that is damaged.

        Some streams refresh their picture bit by bit, so that the frames just after a keyframe
        can only be decoded from an earlier one.
        """
        index = self._index
        keyframes = index.keyframes[index.keyframes <= first][::-1][:_KEYFRAMES_TO_TRY]
        for keyframe in dict.fromkeys([*keyframes.tolist(), 0]):
            with closing(_frames_from(self._path, index, keyframe)) as frames:
                expected = None
                for number, frame in frames:
                    if expected is None and (number > first or _is_damaged(frame)):
                        break
                    if expected not in (None, number) or _is_damaged(frame):
                        return
                    self._broken_at = expected = number + 1
                    if number >= first:
                        yield frame
                if expected is not None:
                    return

    def _damage(self, wanted: int) -> MediaError:
        frame, index = self._broken_at, self._index
        fixes = [f"--end {frame - 1} for the part before it"] if frame else []
        starts = index.keyframes[index.keyframes > frame] + index.interlaced
        starts = starts[(starts > wanted) & (starts < len(index.timeline))]
        fixes += [f"--start {start} for the part after it" for start in starts[:1]]
        fix = f"Use {', or '.join(fixes)}." if fixes else "Copy it from its source again."
        seconds = index.timeline.seconds(range(frame, frame + 1))[0]
        return MediaError(f"{self._path} is damaged at frame {frame} ({seconds:.2f}s). {fix}")


def _is_damaged(frame: av.VideoFrame) -> bool:
    return frame.is_corrupt or bool(frame.decode_error_flags)


def _frames_from(path: Path, index: Index, keyframe: int) -> Generator[tuple[int, av.VideoFrame]]:
    """Decode from a keyframe, and give each frame's number.

    Where seeking misses the keyframe, pass over the packets before it instead.
    """
    start = int(index.packet_of_frame[keyframe]) if keyframe else 0
    for seek in (True, False) if start else (False,):
        with open_container(path) as container:
            stream = main_stream(container, path)
            source = packets(container, stream)
            with suppress(av.FFmpegError):
                if seek:
                    target = index.packets[start]
                    container.seek(int(min(target["pts"], target["dts"])), stream=stream)
                    source = _from_packet(source, target)
                else:
                    source = islice(source, start, None)
                numbered = zip(range(start, len(index.packets)), source, strict=False)
                frames = (
                    (int(index.frame_of_packet[frame.pts]), frame)
                    for frame in decode_numbered(stream, numbered, index.geometry.pixel_aspects)
                )
                # An open group of pictures shows frames of the one before it first.
                if first := next(dropwhile(lambda each: each[0] < keyframe, frames), None):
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
