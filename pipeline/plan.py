"""Decide which clips are cached and which must run. Planning changes nothing on disk."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from c2f.pipeline.graph import Graph
from c2f.pipeline.storage.store import Entry


@dataclass(frozen=True)
class Step:
    """What a run does about one node's clips."""

    entry: Entry
    present: set[int]
    copies: dict[int, tuple[Entry, int]]
    """Clips that another key holds with the same digest: its entry, and the clip's number there."""
    missing: set[int]
    """Clips to compute."""
    damaged: set[int]
    """Clips that are marked as done but are lost or damaged. Each is also a copy or missing."""

    @property
    def clips(self) -> set[int]:
        return {*self.present, *self.copies, *self.missing}

    @property
    def cached(self) -> int:
        return len(self.present) + len(self.copies)


@dataclass(frozen=True)
class Plan:
    graph: Graph
    steps: dict[str, Step]


def entry_of(graph: Graph, name: str, root: Path) -> Entry:
    node = graph.nodes[name]
    return Entry(root, name, graph.keys[name], node.arrays, graph.clips, node.axes)


def make_plan(
    graph: Graph,
    root: Path,
    wanted: Collection[tuple[str, int]] | None = None,
) -> Plan:
    """Plan the `wanted` (node, clip) pairs, or all of them, with the cache at `root`."""
    needed = None if wanted is None else graph.upstream(wanted)
    steps = {}
    for name, digests in graph.digests.items():
        clips = {clip for clip in digests if needed is None or (name, clip) in needed}
        if not clips:
            continue
        entry = entry_of(graph, name, root)
        whole, damaged = entry.survey()
        absent = {digests[clip]: clip for clip in clips - whole}
        copies = _find_copies(entry, absent) if absent else {}
        missing = clips - whole - copies.keys()
        steps[name] = Step(entry, clips & whole, copies, missing, damaged & clips)
    return Plan(graph, steps)


def _find_copies(entry: Entry, absent: dict[str, int]) -> dict[int, tuple[Entry, int]]:
    """Look for the `absent` clips, given by digest, under the stage's other keys."""
    copies: dict[int, tuple[Entry, int]] = {}
    for sibling, theirs in entry.siblings():
        equal = {at: absent[digest] for at, digest in theirs.items() if digest in absent}
        if set(equal.values()) - copies.keys():
            whole, _ = sibling.survey()
            copies = {equal[at]: (sibling, at) for at in equal.keys() & whole} | copies
    return copies
