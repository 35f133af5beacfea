"""The videos to measure on."""

import math
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import av

from c2f.demo.scenes import RATE, Pose, Scene, Subject
from c2f.media.arrays import Picture, Size
from c2f.media.colour.spaces import STANDARD
from c2f.media.timeline import Timeline
from c2f.media.video import open_video
from c2f.media.writing.encoding import to_frame
from c2f.media.writing.formats import MP4
from c2f.media.writing.writer import write_video
from c2f.scoring import datasets

SIZES = {"240p": (426, 240), "480p": (854, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
PERIOD = 90


def scene(size: Size, frames: int) -> Scene:
    """A subject and a camera that circle, and are back where they began after PERIOD frames."""

    def circling(frame: int, radius: float) -> Pose:
        angle = 2 * math.pi * frame / PERIOD
        return Pose(radius * math.cos(angle), radius * math.sin(angle) / 2)

    subject = Subject(lambda frame: circling(frame, 0.3))
    return Scene((subject,), lambda frame: circling(frame, -0.1), frames=frames, size=size)


def generated(path: Path, size: Size, frames: int) -> Path:
    """Encode one period and repeat its packets, which makes an hour in seconds."""
    period = path.with_suffix(".period.mp4")
    if frames <= PERIOD:
        return encoded(path, (each.picture for each in scene(size, frames)), frames)
    generated(period, size, PERIOD)
    with av.open(path, "w") as target, av.open(period) as source:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        duration = source.streams.video[0].duration or 0
        for repeat in range(math.ceil(frames / PERIOD)):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts = (
                    (t or 0) + repeat * duration for t in (packet.pts, packet.dts)
                )
                copy.time_base, copy.duration = packet.time_base, packet.duration
                copy.is_keyframe, copy.stream = packet.is_keyframe, stream
                target.mux(copy)
    return path


def joined(path: Path, davis: Path, share: float) -> Path:
    """The first `share` of each DAVIS sequence, one after the other, at 480p."""
    videos = [open_video(sequence.folder) for sequence in datasets.davis(davis)]
    parts = [video.part(end=math.ceil(share * len(video.frames)) - 1) for video in videos]
    pictures = chain.from_iterable(part.read(part.frames, SIZES["480p"]) for part in parts)
    return encoded(path, pictures, sum(len(part.frames) for part in parts))


def encoded(path: Path, pictures: Iterable[Picture], frames: int) -> Path:
    converted = (to_frame(picture, MP4, STANDARD) for picture in pictures)
    write_video(path, MP4, converted, Timeline.constant(frames, RATE))
    return path
