"""Carry each correction from its own frame through the shot, forward or backward."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.strokes import DROP, KEEP, Correction, paint
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow, Labels, Size
from c2f.stages.cuts.mixtures import TERMS, Mixture, samples
from c2f.stages.cuts.selection import (
    COMPONENTS,
    SAMPLES,
    Canvas,
    Colours,
    part,
    separate_object,
    separate_subject,
)
from c2f.stages.imaging.arrays import around, pieces, size_of
from c2f.stages.imaging.warping import NEXT, PREVIOUS, agreement, fetched, field

MOST_SELECTIONS = 12
"""If more selections than this are being followed at once, the smallest ones stop."""
FACTS = 5
HEADER = FACTS + 2 * COMPONENTS * TERMS
"""A packed selection holds its five plain fields, then its two colour models, then its labels."""

# Following a selection from one frame to the next.
REACH, TRACE = 30, 0.2
"""It is sought within this many pixels of where the flow brings labels above this value."""
DOUBT_ON_SUBJECT, DOUBT_ELSEWHERE = 0.1, 0.3
"""Log-odds against selecting any pixel, which keep a selection from creeping outwards."""
GROWTH_DOUBT = 2
"""Further log-odds against, times the logarithm of how far it has outgrown its first area."""
WHOLE_GROWTH = 4
"""A whole subject may come nearer, so it may grow this many times larger before that applies."""
COLOUR_WEIGHT = 0.35
"""How much the colour models count against the labels that the flow brings."""
FADE = 0.95
"""Outside the domain, labels are multiplied by this in each frame, and so are slowly forgotten."""
WHOLE_PIECE, STRAY_PIECE = 0.75, 0.1
"""A whole subject takes all of a piece of the mask if it covers more than the first share of it,
and none if it covers no more than the second."""

ON_SUBJECT = {DROP: 0.1, KEEP: 0.9}
"""A stroke selects within the automatic mask if more than this share of it lies there."""
STRONGEST, AGEING = 127, 10
"""An edit's strength on its own frame, and how fast that falls with the logarithm of its age."""


@dataclass
class Selection:
    """What one correction has selected, as of the latest frame."""

    sign: int
    """KEEP or DROP."""
    is_on_subject: bool
    """Whether its domain is the automatic mask, or else the rest of the frame."""
    is_whole: bool
    """Whether it is a subject of its own, and not part of one."""
    area: int
    """Its area in pixels on the frame where it was drawn."""
    age: int
    """Frames since then."""
    colours: Colours
    labels: Floats
    """1 in the selection, -1 in the rest of the domain, and fading to 0 outside the domain."""

    @property
    def strength(self) -> int:
        """From 1 to 127. Where two edits disagree, the one nearer its correction is stronger."""
        return max(STRONGEST - round(AGEING * float(np.log1p(self.age))), 1)

    def pack(self) -> Floats:
        """One row of the state that the next clip goes on from."""
        facts = [self.sign, self.is_on_subject, self.is_whole, self.area, self.age]
        models = (model.padded(COMPONENTS).ravel() for model in self.colours)
        return np.concatenate([np.array(facts, np.float32), *models, self.labels.ravel()])

    @classmethod
    def unpack(cls, row: Floats, size: Size) -> Selection:
        sign, is_on_subject, is_whole, area, age = map(int, row[:FACTS])
        first, second = map(Mixture, row[FACTS:HEADER].reshape(2, COMPONENTS, TERMS))
        labels = row[HEADER:].reshape(size[::-1])
        return cls(sign, bool(is_on_subject), bool(is_whole), area, age, (first, second), labels)

    def advance(self, canvas: Canvas, towards: Floats, match: Floats) -> None:
        """Follow the selection into the next frame of the scan.

        towards: that frame's flow back to the latest one. match: how well it fits, from 0 to 1.
        """
        moved, region = fetched(self.labels, towards), np.zeros_like(canvas.domain)
        if box := around(canvas.domain if self.is_on_subject else moved > TRACE, REACH):
            # Colour alone would let a selection run over everything that is like it.
            allowed = self.area * (WHOLE_GROWTH if self.is_whole else 1)
            growth = np.log(max(np.count_nonzero(moved > 0.5) / allowed, 1))
            doubt = DOUBT_ON_SUBJECT if self.is_on_subject else DOUBT_ELSEWHERE
            doubt += GROWTH_DOUBT * growth
            prior = moved[box] * (1 + match[box]) / 2 - np.float32(doubt)
            if not self.is_on_subject and (rest := (canvas.domain & (moved < 0))[box]).any():
                surroundings = samples(canvas.picture[box], rest, SAMPLES)
                self.colours = self.colours[0], self.colours[1].refit(surroundings)
            region = canvas.cut(box, prior, self.colours, COLOUR_WEIGHT)
        if self.is_whole:
            region = _whole_pieces(region, canvas.domain)
        self.labels = np.where(canvas.domain, 2 * region.astype(np.float32) - 1, FADE * moved)
        self.age += 1


@stage("edits", margin=1, scan="either")
def edits(
    frames: Bytes,
    flow: Flow,
    shots: Bools,
    supervoxels: Labels,
    cut: Bytes | None,
    corrections: Sequence[Correction],
    carry: Floats | None,
    clip: Clip,
    picked: Bytes | None = None,
) -> dict[str, NDArray[Any]]:
    """Select what each correction was drawn on, and follow it along the flow until the next cut.

    Returns (own, h, w) edits: positive to keep, negative to drop, and 0 to leave a pixel alone.
    Picked objects count as part of the cut, which is None if only they are wanted.
    """
    size, back = size_of(frames[0]), PREVIOUS if clip.step > 0 else NEXT
    selections = (
        [] if carry is None else [Selection.unpack(row, size) for row in carry[0] if row[0]]
    )
    found = np.zeros(frames.shape[:3], np.int8)
    subjects = np.any([each for each in (cut, picked) if each is not None], axis=0)
    for t in clip.indices[:: clip.step]:
        before, is_subject = t - clip.step, subjects[t]
        canvases = {on: Canvas(frames[t], supervoxels[t], is_subject == on) for on in (False, True)}
        if selections and shots[max(t, before)]:
            selections = []
        if selections:
            towards = field(flow[t, back], size)
            match = agreement(fetched(frames[before], towards), frames[t])
            for selection in selections:
                selection.advance(canvases[selection.is_on_subject], towards, match)
        drawn = [each for each in corrections if each.frame == clip.frames[t]]
        for count in range(1, len(drawn) + 1):
            selections += _new_selections(drawn[:count], canvases, clip.size)
        while len(selections) > MOST_SELECTIONS:
            del selections[
                int(np.argmin([np.count_nonzero(each.labels > 0) for each in selections]))
            ]
        for selection in selections:
            found[t][selection.labels == 1] = selection.sign * selection.strength
    state = np.zeros((MOST_SELECTIONS, HEADER + size[0] * size[1]), np.float32)
    for row, selection in zip(state, selections, strict=False):
        row[:] = selection.pack()
    return {"data": found[clip.own], "state": state}


def _new_selections(
    drawn: list[Correction], canvases: dict[bool, Canvas], shown: Size
) -> Iterator[Selection]:
    """What the last of a frame's corrections selects, without crossing opposite strokes."""
    correction, is_subject = drawn[-1], canvases[True].domain
    painted, all_paint = (
        paint(some, correction.frame, shown, size_of(is_subject)) for some in (drawn[-1:], drawn)
    )
    for sign in KEEP, DROP:
        stroke, barred = painted == sign, all_paint == -sign
        if correction.mask:
            stroke &= is_subject == (sign == DROP)
        if not stroke.any():
            continue
        # A stroke that agrees with the automatic mask is there to overrule another stroke.
        is_on_subject = bool(is_subject[stroke].mean() > ON_SUBJECT[sign])
        canvas = canvases[is_on_subject]
        whole = (separate_subject if is_on_subject else separate_object)(canvas, stroke)
        if is_whole := whole is not None and not (whole & barred).any():
            region = stroke | whole
        else:
            region = stroke if correction.mask else part(canvas, stroke, barred)
        rest = canvas.domain & ~region
        if colours := canvas.colours(region, rest if rest.any() else ~region):
            labels, area = region.astype(np.float32) - rest, int(region.sum())
            yield Selection(
                sign, is_on_subject, is_whole and is_on_subject, area, 0, colours, labels
            )


def _whole_pieces(region: Bools, domain: Bools) -> Bools:
    """Round a region to whole pieces of the domain. One that two subjects share stays split."""
    piece = pieces(domain)
    share = np.bincount(piece.ravel(), region.ravel()) / np.maximum(np.bincount(piece.ravel()), 1)
    return np.asarray((share > WHOLE_PIECE)[piece] | (region & (share > STRAY_PIECE)[piece]))
