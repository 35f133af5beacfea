"""Nodes, what each of their clips depends on, and the digests and keys that follow."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from c2f.pipeline.clips import Clips
from c2f.pipeline.identity.digests import digest

type Per = Literal["frame", "clip"]
type Read = Callable[[str, str], NDArray[Any] | None]
"""Given an input node and one of its arrays, the part that covers the clip and its margins.

Clips that the input skips read as zeros. If it skips all of them, the answer is None.
"""


@dataclass(frozen=True)
class Node:
    """A computation that runs once for each clip."""

    name: str
    compute: Callable[[int, Read], Mapping[str, NDArray[Any]]]
    arrays: Mapping[str, Per]
    """What `compute` returns: arrays with an entry for each frame, or one table for the clip."""
    recipe: Mapping[str, Any]
    """All that the result depends on besides the inputs, as values that JSON can hold."""
    inputs: tuple[str, ...] = ()
    margin: int = 0
    """How many frames of the inputs it reads on either side of the clip."""
    scan: Literal[-1, 0, 1] = 0
    """1 or -1 to run forward or backward through the clips, each reading the one before."""
    only: Collection[int] | None = None
    """For a node that skips clips, those that it computes."""
    extras: Mapping[int, str] = field(default_factory=dict)
    """For a clip that depends on something more, such as a correction, a digest of that."""
    in_turn: Collection[int] = field(default_factory=frozenset)
    """Clips that are cheaper to compute straight after the previous one."""
    axes: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    """For each array, the names of its axes after the first, as far as they have any."""


class Graph:
    """Nodes, listed inputs first, over `frames` frames of a video, from the frame `first` on."""

    def __init__(self, nodes: Iterable[Node], frames: int, first: int = 0) -> None:
        self.nodes = {node.name: node for node in nodes}
        self.clips = Clips(frames)
        self.digests: dict[str, dict[int, str]] = {}
        """For each node, the digest of each clip that it computes."""
        self.keys: dict[str, str] = {}
        """For each node, the name under which its arrays are stored."""
        for name, node in self.nodes.items():
            self._digest_clips(node, first)
            # A node that skips clips can have the same digests in arrays of another length.
            whole = [frames, self.clips.length, sorted(self.digests[name].items())]
            self.keys[name] = digest(whole)[:20]

    def _digest_clips(self, node: Node, first: int) -> None:
        """A clip is known by the frames that it reads, so that other ranges can reuse it."""
        self.digests[node.name] = digests = {}
        recipe = digest([node.recipe, node.arrays, node.margin, node.scan])
        clips = range(len(self.clips)) if node.only is None else sorted(node.only)
        for clip in reversed(clips) if node.scan < 0 else clips:
            spans = self.clips.rows(clip), self.clips.rows(clip, node.margin)
            frames = [(first + rows.start, first + rows.stop) for rows in spans]
            needed = [self.digests[source][at] for source, at in self.needs(node.name, clip)]
            digests[clip] = digest([recipe, frames, needed, node.extras.get(clip)])

    def reach(self, name: str, source: str, clip: int) -> range:
        """The rows of `source` that a clip of the node `name` reads."""
        node = self.nodes[name]
        if source != name:
            return self.clips.rows(clip, node.margin)
        previous = clip - node.scan
        is_there = 0 <= previous < len(self.clips)
        return self.clips.rows(previous) if is_there else range(0)

    def needs(self, name: str, clip: int) -> Iterator[tuple[str, int]]:
        """The (node, clip) pairs that a clip is computed from."""
        node = self.nodes[name]
        for source in (*node.inputs, name) if node.scan else node.inputs:
            for at in self.clips.covering(self.reach(name, source, clip)):
                if at in self.digests[source]:
                    yield source, at

    def walk(self, clips: Mapping[str, Iterable[int]]) -> list[tuple[str, int]]:
        """The (node, clip) pairs in the order of time, each as soon after its inputs as may be.

        A backward scan needs the whole video first, so it splits the walk into passes.
        """
        passes, places = self._passes(), []
        lags: dict[str, int] = {}  # How many clips a node runs behind, to wait for its margins.
        for depth, (name, node) in enumerate(self.nodes.items()):
            lag_of_inputs = max((lags[source] for source in node.inputs), default=0)
            lags[name] = lag_of_inputs + self.clips.spanning(node.margin)
            for clip in clips.get(name, ()):
                time = -clip if node.scan < 0 else clip + lags[name]
                places.append((passes[name], time, depth, name, clip))
        return [(name, clip) for *_, name, clip in sorted(places)]

    def _passes(self) -> dict[str, int]:
        """Even passes run forward, and each backward scan has an odd one after its inputs'.

        A node that no earlier pass reads waits for its readers'. It then keeps the other workers
        busy while a scan among those runs on one.
        """
        passes: dict[str, int] = {}
        for name, node in self.nodes.items():
            latest = max((passes[source] for source in node.inputs), default=0)
            passes[name] = latest + latest % 2 + (node.scan < 0)
        for name, node in reversed(self.nodes.items()):
            readers = [passes[other] for other, each in self.nodes.items() if name in each.inputs]
            if readers and not node.scan:
                passes[name] = min(readers) - min(readers) % 2
        return passes

    def upstream(self, wanted: Iterable[tuple[str, int]]) -> set[tuple[str, int]]:
        """These (node, clip) pairs and all that they are computed from."""
        found = set(wanted)
        pending = list(found)
        while pending:
            new = set(self.needs(*pending.pop())) - found
            found |= new
            pending += new
        return found
