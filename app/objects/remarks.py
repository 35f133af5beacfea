"""What a run has to tell the user about its objects."""

from collections.abc import Iterator, Sequence

import numpy as np

from c2f.objects.listing import shots_of, whole_array
from c2f.results.result import Result
from c2f.stages.contract.objects import MOST_OBJECTS

SHOTS_SHOWN = 5


def remarks(result: Result) -> Iterator[str]:
    """A line on the shots that have no kept object, and one on those that have too many."""
    if "objects" not in result.record.stages:
        return
    frames, shots = result.record.frames, shots_of(result)
    empty = [shot for shot in shots if not result.area[result.row(shot[0]) :][: len(shot)].any()]
    if any(each.shot in empty for each in result.objects):
        yield f"No object is kept on {_frames(empty)}. Choose one with `c2f objects`."
    elif empty == shots:
        yield "Nothing moved against the background, so every mask is empty. Try `c2f pick`."
    elif empty:
        yield f"No object was found on {_frames(empty)}. Add one with `c2f pick`."
    found = result.record.stages.get("found")
    if found and found.only is None and "crowded" in found.arrays:
        is_crowded = whole_array(result, "found", "crowded")
        crowded = {frames[row] for row in np.flatnonzero(is_crowded)}
        if full := [shot for shot in shots if not crowded.isdisjoint(shot)]:
            yield (
                f"The limit of {MOST_OBJECTS} objects at once was met on {_frames(full)}. "
                "Add any that you miss with `c2f pick`."
            )


def _frames(shots: Sequence[range]) -> str:
    shown = ", ".join(f"{shot[0]}-{shot[-1]}" for shot in shots[:SHOTS_SHOWN])
    more = len(shots) - SHOTS_SHOWN
    return f"frames {shown}" + f" and in {more} more shots" * (more > 0)
