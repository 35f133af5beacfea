"""What a simulated user learns by watching a whole sequence beside its truth."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from c2f.objects.listing import Object
from c2f.results.result import Result
from c2f.scoring.acts import Choosing, Promise
from c2f.scoring.datasets import Annotated
from c2f.scoring.scores import Values, check_size
from c2f.stages.contract.types import Bools
from c2f.stages.imaging.arrays import size_of
from c2f.stages.labelling.maps import areas, stretched

NOTICED = 0.002
"""An object is switched only if that raises the sequence's J by this much."""


@dataclass(frozen=True)
class Watched:
    """Counts of displayed pixels, with a row for each annotated frame."""

    frames: tuple[int, ...]
    counts: Values
    """(frames, 2): in both the mask and the truth, and in either."""
    shares: Values
    """(frames, 2, 256): of each object, on the truth and off it."""

    @classmethod
    def of(cls, sequence: Annotated, result: Result) -> Self:
        counts, shares = [], []
        for frame in sequence.truth_files:
            mask, truth = known_mask(sequence, result, frame), sequence.truth(frame)
            counts.append([np.count_nonzero(mask & truth), np.count_nonzero(mask | truth)])
            ids = result.at("objects", frame)
            right = areas(ids * stretched(truth.view(np.uint8), size_of(ids)))
            shares.append(np.array([right, areas(ids) - right]) * (truth.size / ids.size))
        return cls(tuple(sequence.truth_files), np.array(counts, np.float64), np.array(shares))

    @property
    def j(self) -> float:
        return float(_j(self.counts).mean())

    def worst_frame(self) -> int:
        wrong = self.counts[:, 1] - self.counts[:, 0]
        return self.frames[np.argmax(wrong * (1 - _j(self.counts)))]

    def choice(self, objects: tuple[Object, ...], frame: int) -> Promise:
        """Switch the object that helps the sequence most, for as long as one does.

        The promise is the gain on the sequence, or that on the frame if it is greater.
        """
        effects, counts = {each: self._effect(each) for each in objects}, self.counts
        switched = []
        while effects:
            best = max(effects, key=lambda each: _j(counts + effects[each]).mean())
            after = counts + effects.pop(best)
            if _j(after).mean() < _j(counts).mean() + NOTICED:
                break
            counts = after
            switched.append(best)
        gains = _j(counts) - _j(self.counts)
        return float(max(gains.mean(), gains[self.frames.index(frame)])), Choosing(tuple(switched))

    def _effect(self, thing: Object) -> Values:
        """How the counts change if the object is switched."""
        in_shot = np.array([[frame in thing.shot] for frame in self.frames])
        return np.asarray(self.shares[..., thing.id] * in_shot * (-1 if thing.kept else 1))


def known_mask(sequence: Annotated, result: Result, frame: int) -> Bools:
    """A frame's mask, without the pixels that the truth leaves open."""
    mask, void = result.at("masks", frame) > 0, sequence.void(frame)
    check_size(sequence, frame, void.shape, mask.shape)
    return np.asarray(mask & ~void)


def _j(counts: Values) -> Values:
    """Each frame's J. It stays within 0 and 1 where the counts are only estimates."""
    both, either = counts.T
    return np.asarray(np.where(either < 1, 1, both / np.maximum(either, 1)).clip(0, 1))
