"""Give corrected objects to SAM's tracker, and let it bring back the parts that the flow loses.

The tracker follows the whole object as it was corrected. Where its mask differs from the
uncorrected object, near where a part was last seen and in that part's colours, the part is there.
"""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.strokes import DROP
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow, Size
from c2f.stages.cuts.mixtures import Mixture, samples
from c2f.stages.cuts.selection import colour_odds
from c2f.stages.imaging.arrays import pieces, size_of
from c2f.stages.imaging.warping import field, length, positions
from c2f.stages.labelling.editing import added_to
from c2f.stages.labelling.maps import SQUARE
from c2f.stages.labelling.patches import FEW, MOST_GROWTH, PATCH, REACH, Patches, Scene
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.segmenter import Features, Segmenter
from c2f.stages.tracking.crops import WHOLE
from c2f.stages.tracking.crowd import Crowd
from c2f.stages.tracking.follower import Follower
from c2f.stages.tracking.outlines import as_outline
from c2f.stages.tracking.sight import CloseUpParams, Sight

MOST_PARTS = 1024
"""The scan's state has room for this many parts. The flow alone follows any others."""
PATIENCE = 10
"""A part that neither the flow nor the tracker shows is sought on this many keyframes."""
LEAST, MOST = 0.25, 3
"""A difference can be a part if it has between these multiples of the part's first area."""
HELD = 0.7
"""The flow's outline is the finer one, so it stands while it has this share of the difference."""

PART = np.dtype(
    [
        ("patch", PATCH),
        ("place", "f4", 2),  # From the middle of its uncorrected object to its own, as x and y.
        ("missed", "i4"),  # For how many keyframes in a row it was not seen.
    ]
)


@dataclass
class Prompts:
    params: SamParams
    crowd: Crowd
    """A follower for each corrected object. It has no model, so that a few dots load none."""
    parts: NDArray[Any]
    """A PART for each patch that the tracker was shown. It outlasts the patch."""

    @classmethod
    def none(cls, params: SamParams) -> Self:
        return cls(params, Crowd(Segmenter(None, params.side)), np.zeros(0, PART))

    def pack(self) -> Bytes:
        parts = np.zeros(MOST_PARTS, PART)
        parts[: len(self.parts)] = self.parts
        return np.concatenate([parts.view(np.uint8), self.crowd.pack().view(np.uint8)])

    @classmethod
    def unpack(cls, state: Bytes, params: SamParams) -> Self:
        table, followers = np.split(state.copy(), [MOST_PARTS * PART.itemsize])
        crowd = Crowd.unpack(Segmenter(None, params.side), followers.view(np.float32)[None])
        parts = table.view(PART)
        return cls(params, crowd, parts[parts["patch"]["owner"] > 0])

    def drift(self, towards: Flow, size: Size) -> None:
        """Move on to the scan's next frame, given that frame's flow `towards` the last.

        size: the working size, in whose pixels the flow is measured.
        """
        patches = self.parts["patch"]
        patches["age"] += 1
        self.parts = self.parts[
            (patches["age"] <= patches["reach"]) & (self.parts["missed"] < PATIENCE)
        ]
        owners, grid = self.parts["patch"]["owner"], (self.crowd.sam.grid,) * 2
        self.crowd.followers = [each for each in self.crowd.followers if each.id in owners]
        for each in self.crowd.followers:
            each.drift(field(towards, grid) * np.divide(grid, size, dtype=np.float32))

    def consult(self, patches: Patches, scene: Scene, features: Features) -> None:
        """On a keyframe, renew the known parts, and then prompt the tracker with the new ones."""
        new, size = self._unknown(patches, scene), size_of(scene.ids)
        if not (len(new) or len(self.parts)):
            return
        sam = Segmenter.load(self.params)
        sight = Sight(sam, features, size, lambda: scene.picture, CloseUpParams())
        present = [each for each in self.crowd.followers if (scene.ids == each.id).any()]
        self.crowd.advance(sight, present)
        seen = {e.id: e.crop.onto(WHOLE, e.logits, size) > 0 for e in present if not e.missed}
        for part in self.parts:
            if (tracked := seen.get(part["patch"]["owner"])) is not None:
                _renew(part, patches, scene, tracked)
            part["missed"] = 0 if patches.region(part["patch"]).any() else part["missed"] + 1
        self.parts = np.concatenate([self.parts, new])
        for owner in np.unique(new["patch"]["owner"]).tolist():
            self._prompt(owner, patches, scene, sight)

    def _unknown(self, patches: Patches, scene: Scene) -> NDArray[Any]:
        """The patches that the tracker has not been shown, and that are large enough for it."""
        table, found = patches.table, []
        for patch in table[(table["owner"] > 0) & (table["area"] >= FEW)]:
            known, owner = self.parts["patch"], scene.ids == patch["owner"]
            is_known = ((known["age"] == patch["age"]) & (known["start"] == patch["start"])).any()
            if not is_known and owner.any() and (region := patches.region(patch)).any():
                found.append((patch, _middle(region) - _middle(owner), 0))
        return np.array(found[: MOST_PARTS - len(self.parts)], PART)

    def _prompt(self, owner: int, patches: Patches, scene: Scene, sight: Sight) -> None:
        """Start the object's follower afresh, from its mask with all corrections applied."""
        edits = patches.edits(scene.ids)
        mask = np.where(edits != 0, added_to(edits), scene.ids) == owner
        logits = as_outline(mask * np.uint8(255), sight.sam.grid)
        self.crowd.followers = [each for each in self.crowd.followers if each.id != owner]
        if (logits > 0).any():
            self.crowd.start(Follower(owner, logits), sight)


def _renew(part: Any, patches: Patches, scene: Scene, tracked: Bools) -> None:
    """Put a part where the tracker's mask shows it, unless the flow has it there already."""
    patch = part["patch"]
    owner, held = scene.ids == patch["owner"], patches.region(patch)
    differs = owner & ~tracked if patch["sign"] == DROP else tracked & ~owner
    differs &= (scene.ids == patch["ground"]) & (held | (patches.depth <= 0))
    distance = length(positions(size_of(owner)) - (_middle(owner) + part["place"]))
    region = _likeliest(patch, scene.picture, differs, np.where(held, 0, distance))
    if region is None:
        return
    if (held & region).sum() < HELD * min(region.sum(), patch["area"]):
        limit = np.sort(distance[region])[: int(MOST_GROWTH * patch["area"])][-1]
        patches.place(patch, scene, held := region & (distance <= limit))
    part["place"] = _middle(held) - _middle(owner)


def _likeliest(patch: Any, picture: Bytes, differs: Bools, distance: Floats) -> Bools | None:
    """The nearest piece of a difference that has the patch's size and colours, if it is near.

    Slivers along the outline, where the tracker is merely coarse, do not count.
    """
    numbers = pieces(cv2.morphologyEx(differs.view(np.uint8), cv2.MORPH_OPEN, SQUARE) > 0)
    near = np.unique(numbers[(distance < REACH + np.sqrt(patch["area"])) & (numbers > 0)])
    own, rest = map(Mixture, patch["colours"])
    fitting = [
        piece
        for piece in (numbers == number for number in near)
        if LEAST <= piece.sum() / patch["area"] <= MOST
        and colour_odds(samples(picture, piece), (own, rest)).mean() > 0
    ]
    return min(fitting, key=lambda piece: distance[piece].min(), default=None)


def _middle(mask: Bools) -> Floats:
    return np.asarray(positions(size_of(mask))[mask].mean(axis=0), np.float32)
