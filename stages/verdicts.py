"""Work out, for each shot, which objects the user's picks replace and their choices mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import IDS, Choice, Pick
from c2f.stages.contract.products import MAIN, STATE, Layout, Product
from c2f.stages.contract.types import Bools, Bytes
from c2f.stages.contract.verdicts import DROPPED, FOUND_ROW, KEPT, PICKED_ROW, REPLACED, UNDECIDED
from c2f.stages.labelling.maps import areas
from c2f.stages.labelling.places import CHANCES, HITS, Ballot, replaced

_MEANING = (
    "for each id of a found object, then of a picked one: 1 if it is kept, 2 if it is dropped, "
    "3 if a pick replaces it, or else 0."
)
VOTES = Product(
    "votes",
    {
        MAIN: Layout("2 256", "uint8", f"By the shot's frames so far, {_MEANING}"),
        STATE: Layout(None, "int64", "The votes that the scan hands on to its next clip.", "clip"),
    },
)
VERDICTS = Product("verdicts", {MAIN: Layout("2 256", "uint8", f"By the whole shot, {_MEANING}")})

type Counts = NDArray[np.int64]


@stage(VOTES, scan="forward")
def votes(
    shots: Bools,
    picks: Sequence[Pick],
    choices: Sequence[Choice],
    carry: Counts | None,
    clip: Clip,
    found: Bytes | None = None,
    picked: Bytes | None = None,
) -> dict[str, NDArray[Any]]:
    """Count votes through each shot, so that its last frame holds the verdicts.

    There is one count for each choice. Two more decide what the picks replace: an object that one
    was made on, and an object that lies mostly within them through the shot.
    """
    counts = np.zeros((len(choices) + 2, 2, IDS), np.int64) if carry is None else carry[0]
    ballots = {n: Ballot(each.of, clip.size) for n, each in enumerate(choices) if each.of}
    so_far = []
    for t in clip.indices:
        frame = clip.frames[t]
        counts *= not shots[t]
        for number, ballot in ballots.items():
            if ballot.reference.pick and ballot.reference.first == frame:
                counts[number, HITS, ballot.reference.pick] = 1
            elif found is not None and ballot.counts(frame):
                counts[number] += ballot.votes(frame, found[t])
        if found is not None and picked is not None:
            for pick in (each for each in picks if each.frame == frame):
                counts[-2, HITS] += replaced(found[t], picked[t] == pick.id)
            counts[-1, HITS] += areas(found[t] * (picked[t] > 0))
            counts[-1, CHANCES] += areas(found[t])
        so_far.append(_decided(counts, choices))
    return {"data": np.stack(so_far), "state": counts}


@stage(VERDICTS, margin=1, scan="backward")
def verdicts(votes: Bytes, shots: Bools, carry: Bytes | None, clip: Clip) -> Bytes:
    """Give every frame the verdicts of its shot's last frame."""
    if carry is not None:
        votes[clip.own.stop] = carry[0]
    for t in reversed(clip.indices):
        if t + 1 < len(shots) and not shots[t + 1]:
            votes[t] = votes[t + 1]
    return votes[clip.own]


def _decided(counts: Counts, choices: Sequence[Choice]) -> Bytes:
    decided = np.full((2, IDS), UNDECIDED, np.uint8)
    for choice, count in zip(choices, counts, strict=False):
        row = PICKED_ROW if choice.of and choice.of.pick else FOUND_ROW
        decided[row, Ballot.winners(count) if choice.of else np.s_[:]] = (
            KEPT if choice.keep else DROPPED
        )
    decided[FOUND_ROW, Ballot.winners(counts[-2]) | Ballot.winners(counts[-1])] = REPLACED
    return decided
