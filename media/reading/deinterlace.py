"""Make whole pictures out of frames that hold two moments in alternate rows."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, groupby

import av
from av.filter import Graph


def deinterlace(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """One picture for each frame, at its first moment. Frames that are not interlaced pass.

    Each depends on the frames before and after it, which keep still parts sharp.
    """
    for _, run in groupby(frames, lambda frame: (frame.width, frame.height, frame.format.name)):
        first, graph = next(run), Graph()
        graph.threads = 1
        graph.link_nodes(
            graph.add_buffer(first, time_base=Fraction(1)),
            graph.add("bwdif", mode="send_frame", deint="interlaced"),
            graph.add("buffersink"),
        ).configure()
        for frame in chain([first], run, [None]):
            graph.vpush(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while True:
                    yield graph.vpull()
