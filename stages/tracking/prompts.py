"""Ask SAM for the whole of a thing, given a box, clicks or a rough mask."""

from collections.abc import Sequence

import numpy as np

from c2f.stages.contract.types import Bools, Box, Floats
from c2f.stages.imaging.arrays import around, distance_to, overlap
from c2f.stages.models.segmenter import (
    BOTTOM_RIGHT,
    ON,
    SURE,
    TOP_LEFT,
    Answer,
    Features,
    Prompt,
    Segmenter,
)
from c2f.stages.tracking.outlines import window_around

ROUNDS = 2
"""How often a clicked mask is given back to SAM to improve."""
BEYOND = 0.1
"""A thing may stick out of its box by this share of the box's size, plus one point."""


def in_box(sam: Segmenter, features: Features, box: Box, clicks: Prompt = ()) -> Answer:
    """The thing that fills a box on the grid."""
    inside = filled(box, sam.grid)
    window, prompt = window_around(inside), [*corners(box, sam.grid), *clicks]

    def fit(answer: Answer) -> float:
        mask = answer.logits > 0
        extent = filled(around(mask), sam.grid)
        return answer.quality * overlap(inside, extent) * _middling(mask, box)

    rough = max(sam.outline(features, window, prompt), key=fit)
    prompt += clicks_on((rough.logits > 0) & inside, 1)
    [answer] = sam.outline(features, window, prompt, rough.logits)
    answer.logits[~filled(_widened(box), sam.grid)] = -SURE
    return answer


def clicked(sam: Segmenter, features: Features, clicks: Prompt, is_crop: bool) -> Answer:
    """The thing that the clicks point at. In a crop, one that does not run out of it."""
    window = window_around(filled(None, sam.grid))

    def fit(answer: Answer) -> float:
        mask = answer.logits > 0
        obeyed = [mask[int(y * sam.grid), int(x * sam.grid)] == label for x, y, label in clicks]
        runs_out = is_crop and mask.sum() > mask[1:-1, 1:-1].sum()
        return float(np.mean(obeyed)) + answer.quality - runs_out / 2

    answer = max(sam.outline(features, window, clicks), key=fit)
    for _ in range(ROUNDS):
        [answer] = sam.outline(features, window, clicks, answer.logits)
    return answer


def refined(sam: Segmenter, features: Features, logits: Floats, window: Box) -> Answer:
    """SAM's reading of a rough outline."""
    mask = logits > 0
    prompt = [*corners(around(mask), sam.grid), *clicks_on(mask, 1)]
    return sam.outline(features, window, prompt, logits)[0]


def corners(box: Box | None, grid: int) -> Prompt:
    if box is None:
        return []
    rows, columns = box
    return [
        (columns.start / grid, rows.start / grid, TOP_LEFT),
        (columns.stop / grid, rows.stop / grid, BOTTOM_RIGHT),
    ]


def clicks_on(mask: Bools, count: int) -> Prompt:
    """Clicks that lie deep inside a mask on the grid, and far from each other."""
    open_ground, clicks = np.pad(mask, 1), list[tuple[float, float, int]]()
    while len(clicks) < count and open_ground.any():
        row, column = np.unravel_index(distance_to(~open_ground).argmax(), open_ground.shape)
        open_ground[row, column] = False
        clicks.append((float(column - 0.5) / len(mask), float(row - 0.5) / len(mask), ON))
    return clicks


def on_grid(box: Sequence[float], grid: int) -> Box:
    """Left, top, right and bottom from 0 to 1, as rows and columns: at least one of each."""
    left, top, right, bottom = (round(float(side) * grid) for side in box)
    left, top = (min(max(side, 0), grid - 1) for side in (left, top))
    return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))


def filled(box: Box | None, grid: int) -> Bools:
    mask = np.zeros((grid, grid), np.bool_)
    if box:
        mask[box] = True
    return mask


def _widened(box: Box) -> Box:
    margins = [(span, 1 + round(BEYOND * (span.stop - span.start))) for span in box]
    rows, columns = (slice(max(span.start - more, 0), span.stop + more) for span, more in margins)
    return rows, columns


def _middling(mask: Bools, box: Box) -> float:
    """Low for a mask that lines the box's border, as the background around a thing does."""
    inside = mask[box]
    border = np.concatenate([inside[0], inside[-1], inside[:, 0], inside[:, -1]])
    return float(min(1, (inside.mean() + 0.1) / (border.mean() + 0.1)))
