"""How the masks of two runs of one video differ."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from c2f.stages.contract.types import Bytes

SPANS_SHOWN = 6


@dataclass(frozen=True)
class Change:
    """Counts of one frame's displayed pixels."""

    added: int
    removed: int
    moved: int
    """From one object to another."""


def changes_in(frames: Iterable[int], before: Bytes, after: Bytes) -> dict[int, Change]:
    """The frames on which two series of labels differ."""
    changes = {}
    for frame, old, new in zip(frames, before, after, strict=True):
        if (differs := old != new).any():
            added, removed = (int(np.count_nonzero(each[differs] == 0)) for each in (old, new))
            changes[frame] = Change(added, removed, int(differs.sum()) - added - removed)
    return changes


def summary(changes: Mapping[int, Change]) -> str:
    """One line that says which frames changed, and by how much."""
    if not changes:
        return "No frame changed."
    frames = np.array(sorted(changes))
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs]
    shown = ", ".join(spans[:SPANS_SHOWN]) + f" and more up to {frames[-1]}" * (
        len(spans) > SPANS_SHOWN
    )
    counts = np.array([(c.added, c.removed, c.moved) for c in map(changes.__getitem__, frames)])
    verbs = "added", "removed", "given to another object"
    means = zip(np.ceil(counts.mean(axis=0)), verbs, strict=True)
    amounts = ", ".join(f"{mean:.0f} pixels {verb}" for mean, verb in means if mean)
    if len(frames) == 1:
        return f"Changed frame {shown}: {amounts}."
    totals = counts.sum(axis=1)
    return (
        f"Changed {len(frames)} frames ({shown}): on average {amounts}; "
        f"at most {totals.max()}, on frame {frames[totals.argmax()]}."
    )
