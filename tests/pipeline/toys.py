"""Graphs of cheap nodes whose every value depends on all that they may read."""

from dataclasses import dataclass, replace

import numpy as np
from hypothesis import strategies as st

from c2f.pipeline.clips import LENGTH as CLIP
from c2f.pipeline.clips import Clips
from c2f.pipeline.execution.execute import execute, threads
from c2f.pipeline.graph import Graph, Node
from c2f.pipeline.plan import entry_of, make_plan


@dataclass(frozen=True)
class Toy:
    name: str
    inputs: tuple[str, ...] = ()
    margin: int = 0
    scan: int = 0
    salt: int = 0
    strokes: tuple[int, ...] = ()
    """Clips with something extra."""
    fails_at: int | None = None

    def node(self, frames, calls):
        def compute(clip, read):
            calls.append((self.name, clip))
            if clip == self.fails_at:
                raise RuntimeError(f"{self.name} failed")
            sources = (*self.inputs, self.name) if self.scan else self.inputs
            return {"data": self.values(clip, frames, [read(each, "data") for each in sources])}

        recipe = {"name": self.name, "salt": self.salt}
        extras = dict.fromkeys(self.strokes, "stroke")
        return Node(
            self.name, compute, {"data": "frame"}, recipe, self.inputs, self.margin, self.scan,
            extras=extras,
        )  # fmt: skip

    def values(self, clip, frames, inputs):
        weighted = (
            int(each[:, 0] @ np.arange(1, len(each) + 1)) for each in inputs if each is not None
        )
        start = sum(weighted) + self.salt + 7 * (clip in self.strokes)
        return (start + np.array(Clips(frames).rows(clip)))[:, None] % 1009


CHAIN = (Toy("a"), Toy("b", ("a",), margin=5), Toy("c", ("b",)))


def graph_of(toys, frames, calls=None):
    return Graph([toy.node(frames, [] if calls is None else calls) for toy in toys], frames)


def changed(toys, name, **changes):
    return [replace(toy, **changes) if toy.name == name else toy for toy in toys]


def run(toys, frames, root, workers=1, **planning):
    """The outcome, and the (node, clip) pairs in the order computed."""
    calls = []
    plan = make_plan(graph_of(toys, frames, calls), root, **planning)
    [outcome] = execute([plan], threads(workers))
    return outcome, calls


def stored(toys, frames, root):
    graph, clips = graph_of(toys, frames), range(len(Clips(frames)))
    entries = {name: entry_of(graph, name, root) for name in graph.nodes}
    return {
        n: np.concatenate([e.read("data", c) for c in clips]).tolist() for n, e in entries.items()
    }


def expected(toys, frames):
    """What `stored` should give, from whole arrays in memory."""
    arrays = {}
    for toy in toys:
        arrays[toy.name] = own = np.zeros((frames, 1), int)
        for clip in range(len(Clips(frames)))[:: toy.scan or 1]:
            start, carried = clip * CLIP, (clip - toy.scan) * CLIP
            reach = slice(max(start - toy.margin, 0), start + CLIP + toy.margin)
            inputs = [arrays[source][reach] for source in toy.inputs]
            if toy.scan and carried >= 0:
                inputs.append(own[carried : carried + CLIP])
            own[start : start + CLIP] = toy.values(clip, frames, inputs)
    return {name: array.tolist() for name, array in arrays.items()}


@st.composite
def any_toys(draw):
    toys = [Toy("n0")]
    for number in range(1, draw(st.integers(2, 5))):
        inputs = draw(st.lists(st.sampled_from([t.name for t in toys]), min_size=1, unique=True))
        margin, scan = draw(st.sampled_from([0, 1, 30, 31])), draw(st.sampled_from([0, 0, 1, -1]))
        toys.append(Toy(f"n{number}", tuple(inputs), margin, scan))
    return toys
