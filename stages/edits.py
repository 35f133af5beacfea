"""Spread each correction from its frame through the shot, one way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.strokes import DROP, KEEP, Correction, paint
from c2f.stages.contract.types import Bools, Bytes, Floats, Flow, Labels, Size
from c2f.stages.cuts.mixtures import Mixture, samples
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

MOST_LAYERS = 12
"""Of more corrections than this in one shot, the smallest stop spreading."""
FACTS = 5
HEADER = FACTS + 2 * COMPONENTS * 10
REACH = 30
WHOLE_GROWTH = 4
"""How many times larger a whole subject may become, as it comes nearer, and stay selected."""
FADE = 0.95


@dataclass
class Selection:
    """What one correction has selected, as of the latest frame."""

    sign: int
    is_on_subject: bool
    """Whether its domain is the automatic mask, or else the rest of the frame."""
    is_whole: bool
    """Whether it is a subject of its own, and not part of one."""
    area: int
    """In pixels, on the frame where it was drawn."""
    age: int
    colours: Colours
    labels: Floats
    """1 in the selection, -1 in the rest of the domain, and fading to 0 outside the domain."""

    def pack(self) -> Floats:
        facts = [self.sign, self.is_on_subject, self.is_whole, self.area, self.age]
        models = (model.padded(COMPONENTS).ravel() for model in self.colours)
        return np.concatenate([np.array(facts, np.float32), *models, self.labels.ravel()])

    @classmethod
    def unpack(cls, row: Floats, size: Size) -> Selection:
        sign, is_on_subject, is_whole, area, age = map(int, row[:FACTS])
        first, second = map(Mixture, row[FACTS:HEADER].reshape(2, COMPONENTS, 10))
        labels = row[HEADER:].reshape(size[::-1])
        return cls(sign, bool(is_on_subject), bool(is_whole), area, age, (first, second), labels)

    def advance(self, scene: Canvas, towards: Floats, match: Floats) -> None:
        """Move on to a frame, given its flow towards the latest and how well that matches."""
        moved, region = fetched(self.labels, towards), np.zeros_like(scene.domain)
        if box := around(scene.domain if self.is_on_subject else moved > 0.2, REACH):
            # Colour alone would let a selection run over everything that is like it.
            allowed = self.area * (WHOLE_GROWTH if self.is_whole else 1)
            growth = np.log(max(np.count_nonzero(moved > 0.5) / allowed, 1))
            doubt = (0.1 if self.is_on_subject else 0.3) + 2 * growth
            prior = moved[box] * (1 + match[box]) / 2 - np.float32(doubt)
            if not self.is_on_subject and (rest := (scene.domain & (moved < 0))[box]).any():
                surroundings = samples(scene.picture[box], rest, SAMPLES)
                self.colours = self.colours[0], self.colours[1].refit(surroundings)
            region = scene.cut(box, prior, self.colours, 0.35)
        if self.is_whole:
            region = _whole_pieces(region, scene.domain)
        self.labels = np.where(scene.domain, 2 * region.astype(np.float32) - 1, FADE * moved)
        self.age += 1


@stage("edits", margin=1, scan="either")
def edits(
    frames: Bytes,
    flow: Flow,
    shots: Bools,
    supervoxels: Labels,
    cut: Bytes,
    corrections: Sequence[Correction],
    carry: Floats | None,
    clip: Clip,
) -> dict[str, NDArray[Any]]:
    """Return (own, h, w) edits, which are stronger the nearer their correction is."""
    size, back = size_of(frames[0]), PREVIOUS if clip.step > 0 else NEXT
    layers = [] if carry is None else [Selection.unpack(row, size) for row in carry[0] if row[0]]
    found = np.zeros(cut.shape, np.int8)
    for t in clip.indices[:: clip.step]:
        before, is_subject = t - clip.step, cut[t] > 0
        scenes = {on: Canvas(frames[t], supervoxels[t], is_subject == on) for on in (False, True)}
        if layers and shots[max(t, before)]:
            layers = []
        if layers:
            towards = field(flow[t, back], size)
            match = agreement(fetched(frames[before], towards), frames[t])
            for layer in layers:
                layer.advance(scenes[layer.is_on_subject], towards, match)
        drawn = [each for each in corrections if each.frame == clip.frames[t]]
        for count in range(1, len(drawn) + 1):
            layers += _new_layers(drawn[:count], scenes, clip.size)
        while len(layers) > MOST_LAYERS:
            del layers[int(np.argmin([np.count_nonzero(each.labels > 0) for each in layers]))]
        for layer in layers:
            found[t][layer.labels == 1] = layer.sign * max(127 - round(10 * np.log1p(layer.age)), 1)
    state = np.zeros((MOST_LAYERS, HEADER + size[0] * size[1]), np.float32)
    for row, layer in zip(state, layers, strict=False):
        row[:] = layer.pack()
    return {"data": found[clip.own], "state": state}


def _new_layers(
    drawn: list[Correction], scenes: dict[bool, Canvas], shown: Size
) -> Iterator[Selection]:
    """What the last of a frame's corrections selects. The earlier ones hold it back."""
    correction, is_subject = drawn[-1], scenes[True].domain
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
        is_on_subject = bool(is_subject[stroke].mean() > (0.1 if sign == DROP else 0.9))
        scene = scenes[is_on_subject]
        whole = (separate_subject if is_on_subject else separate_object)(scene, stroke)
        if is_whole := whole is not None and not (whole & barred).any():
            region = stroke | whole
        else:
            region = stroke if correction.mask else part(scene, stroke, barred)
        rest = scene.domain & ~region
        if colours := scene.colours(region, rest if rest.any() else ~region):
            labels, area = region.astype(np.float32) - rest, int(region.sum())
            yield Selection(
                sign, is_on_subject, is_whole and is_on_subject, area, 0, colours, labels
            )


def _whole_pieces(region: Bools, domain: Bools) -> Bools:
    """Round to whole pieces of the domain, except where two subjects touch."""
    piece = pieces(domain)
    share = np.bincount(piece.ravel(), region.ravel()) / np.maximum(np.bincount(piece.ravel()), 1)
    return np.asarray((share > 0.75)[piece] | (region & (share > 0.1)[piece]))
