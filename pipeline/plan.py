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
    copies: dict[int, Entry]
    """Clips that another key holds with the same digest."""
    missing: set[int]
    damaged: set[int]
    """Clips that were once there."""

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
    return Entry(root, name, graph.keys[name], graph.nodes[name].arrays, graph.clips)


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
        absent = {clip: digests[clip] for clip in clips - whole}
        copies = _find_copies(entry, absent) if absent else {}
        missing = clips - whole - copies.keys()
        steps[name] = Step(entry, clips & whole, copies, missing, damaged & clips)
    return Plan(graph, steps)


def _find_copies(entry: Entry, digests: dict[int, str]) -> dict[int, Entry]:
    copies: dict[int, Entry] = {}
    for sibling, theirs in entry.siblings():
        equal = {clip for clip in digests.keys() - copies if theirs.get(clip) == digests[clip]}
        if equal:
            copies |= dict.fromkeys(equal & sibling.survey()[0], sibling)
    return copies
