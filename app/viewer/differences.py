"""Find the frames whose masks an edit has changed."""

from collections.abc import Callable, Iterable

import numpy as np

from c2f.results.result import Result
from c2f.stages.contract.products import MAIN
from c2f.stages.contract.types import Bytes


def changed_shares(
    old: Result, new: Result, clips: Iterable[int], before_each: Callable[[], None]
) -> list[float]:
    """For each frame, the share of its subject that differs. Only these clips are compared."""
    shares = np.zeros(len(new.record.frames))
    for clip in clips:
        before_each()
        before, after = _packed(old, clip), _packed(new, clip)
        either = np.bitwise_count(before | after).sum(axis=1)
        differing = np.bitwise_count(before ^ after).sum(axis=1)
        shares[new.clips.rows(clip)] = differing / np.maximum(either, 1)
    return [float(f"{share:.2g}") for share in shares]


def _packed(result: Result, clip: int) -> Bytes:
    masks = result.entry("masks").read(MAIN, clip)
    return np.packbits(masks.reshape(len(masks), -1), axis=1)
