"""What a simulated user could do about one wrong frame, and which act promises most."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import cv2
import numpy as np

from c2f.objects.listing import Object
from c2f.scoring.user import clicks_on, largest_error, stroke_for
from c2f.stages.contract.objects import Pick
from c2f.stages.contract.strokes import Stroke
from c2f.stages.contract.types import Bools, Bytes
from c2f.stages.imaging.arrays import around, overlap, size_of
from c2f.stages.labelling.maps import areas, stretched
from c2f.stages.labelling.places import replaced

PREVIEWS = 4
"""The user looks at no more than this many picks before an act, since each may run a model."""
HOPE = 0.9
"""Before its preview, a pick is expected to gain this share of what a perfect outline would."""
PICK_SHARE, STROKE_SHARE = 0.8, 0.3
"""The share of its gain on its own frame that a pick or a stroke is expected to hold elsewhere."""


@dataclass(frozen=True)
class Choosing:
    """The objects to keep if they are left out, and to drop if they are kept."""

    switched: tuple[Object, ...]


@dataclass(frozen=True)
class Picking:
    """Clicks, with or without a box, and whether all other objects are dropped."""

    pick: Pick
    only: bool


type Act = Choosing | Picking | Stroke
type Promise = tuple[float, Act | None]
"""By how much an act is expected to raise J."""
_GAIN = itemgetter(0)


@dataclass(frozen=True)
class Sight:
    """What the user sees of one frame."""

    frame: int
    truth: Bytes
    """The true ids, at the displayed size."""
    mask: Bools
    """The mask, likewise."""
    objects: Bytes
    """The ids of all objects, whether kept or not, at the working size."""
    preview: Callable[[Pick], Bytes]
    """What a pick would take, as the viewer shows it before a click."""

    def best_act(self, choice: Promise, spurned: Collection[type]) -> Act | None:
        """The given choice, a stroke or a pick, but none of a `spurned` kind or without promise.

        A pick is previewed only while the user hopes that it beats the best act so far.
        """
        offers = [(0.0, None), choice, self._stroke()]
        most, best = max((each for each in offers if type(each[1]) not in spurned), key=_GAIN)
        trials = [] if Picking in spurned else sorted(self._trials(), key=_GAIN, reverse=True)
        for hope, pick in trials[:PREVIEWS]:
            if hope > most:
                gain, only = self._gain(self.preview(pick) > 0)
                if gain > most:
                    most, best = gain, Picking(pick, only)
        return best

    def _stroke(self) -> Promise:
        mask, truth = self.mask, self.truth > 0
        gain = overlap(mask ^ largest_error(mask, truth), truth) - overlap(mask, truth)
        return STROKE_SHARE * gain, stroke_for(mask, truth)

    def _trials(self) -> Iterator[tuple[float, Pick]]:
        """Clicks on each thing, in its box and without one, and what the user hopes from them."""
        for thing in self._things():
            hope = HOPE * self._gain(thing)[0]
            if hope > 0 and (box := around(thing)):
                rows, columns = box
                clicked = Pick(id=1, frame=self.frame, on=clicks_on(thing))
                if min(thing[box].shape) > 1:
                    corners = columns.start, rows.start, columns.stop - 1, rows.stop - 1
                    yield hope, clicked.model_copy(update={"box": corners})
                yield HOPE * hope, clicked

    def _things(self) -> Iterator[Bools]:
        """Each connected piece of the truth, such as a horse with its rider, and each object."""
        sizes = areas(self.truth)
        count, pieces = cv2.connectedComponents(self.truth)
        for piece in (pieces == number for number in range(1, count)):
            ids = self.truth[piece]
            if np.ptp(ids) or len(ids) < sizes[ids[0]]:
                yield piece
        yield from (self.truth == number for number in np.flatnonzero(sizes))

    def _gain(self, outline: Bools) -> tuple[float, bool]:
        """What a pick with this outline promises, and whether that is with the others dropped."""
        (mask, truth), outline = self._small, self._shrunk(outline)
        others = mask & ~replaced(self.objects, outline)[self.objects]
        together, alone = overlap(outline | others, truth), overlap(outline, truth)
        return PICK_SHARE * (max(together, alone) - overlap(mask, truth)), alone > together

    @cached_property
    def _small(self) -> tuple[Bools, Bools]:
        return self._shrunk(self.mask), self._shrunk(self.truth > 0)

    def _shrunk(self, mask: Bools) -> Bools:
        return stretched(mask.view(np.uint8), size_of(self.objects)) > 0
