"""Draw the keyframes' objects at the working size, after a closer look at the small ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.needs import stage
from c2f.stages.contract.products import MAIN, Layout, Product
from c2f.stages.contract.types import Bools, Bytes, Floats
from c2f.stages.imaging.arrays import logistic, overlap, size_of, to_bytes
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.segmenter import Segmenter
from c2f.stages.tracking.crops import WHOLE
from c2f.stages.tracking.outlines import Outlines, Stored, placed
from c2f.stages.tracking.prompts import refined
from c2f.stages.tracking.sight import CloseUpParams, Sight, sights

LEAST_PART = 0.25
"""An object is worth a closer look only if it makes up this share of all the subjects."""
SAME_OBJECT = 0.5
"""A closer look counts only if its intersection over union with the tracker's mask exceeds this."""
TRACKERS_SHARE = 0.25
"""The tracker's log-odds keep this weight, because only it knows the other frames."""

DRAWN = Product(
    "drawn",
    {
        MAIN: Layout("h w", "uint8", "On a keyframe, the id of the likeliest object at the pixel."),
        "chances": Layout("h w", "uint8", "How likely the pixel is on that object, from 0 to 255."),
    },
)


@stage(DRAWN)
def zoom(
    outlines: Stored,
    ids: Bytes,
    crops: Floats,
    frames: Bytes,
    video: Pictures,
    sam: SamParams,
    clip: Clip,
    params: CloseUpParams,
    wanted: Bools | None = None,
    given: Bytes | None = None,
) -> dict[str, NDArray[Any]]:
    """Only `wanted` objects get a close-up, the largest first, and they lie on top of the others.

    given: objects' ids on the frames where their masks are known already.
    """
    size, shape, model = size_of(frames[0]), frames[clip.own].shape[:3], Segmenter.load(sam)
    found, chances = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    sight_of = sights(model, video, ids.any(axis=1), clip, params)
    for row, t in enumerate(clip.indices):
        known = np.zeros(shape[1:], np.uint8) if given is None else given[t]
        rough = placed(outlines[t], ids[t], crops[t], size)
        drawn = {id_: logits for _, id_, logits in rough if id_ not in known}
        main = [id_ for id_ in drawn if wanted is None or wanted[t, id_]]
        sight = sight_of(t, model.no_features(0))
        areas = {id_: np.count_nonzero(drawn[id_] > 0) for id_ in main}
        for id_ in sorted(main, key=lambda id_: -areas[id_]):
            if areas[id_] > LEAST_PART * sum(areas.values()):
                drawn[id_] = _closer(drawn[id_], sight)
        for layer in [id_ for id_ in drawn if id_ not in main], main:
            _lay({id_: drawn[id_] for id_ in layer}, found[row], chances[row])
        found[row][known > 0], chances[row][known > 0] = known[known > 0], 255
    return {MAIN: found, "chances": chances}


def _closer(rough: Floats, sight: Sight) -> Floats:
    """Finer log-odds of the same size, if the object is small and SAM agrees on it."""
    if not (view := sight.close(WHOLE.around(rough > 0))):
        return rough
    hint = WHOLE.onto(view.crop, rough, (sight.sam.grid,) * 2)
    logits = refined(sight.sam, view.features, hint, view.window).logits
    if overlap(logits > 0, hint > 0) <= SAME_OBJECT:
        return rough
    blend = logits + np.float32(TRACKERS_SHARE) * (hint - logits)
    return view.crop.onto(WHOLE, blend, size_of(rough))


def _lay(layer: Outlines, ids: Bytes, chances: Bytes) -> None:
    """Draw objects over those that a frame has already. Among them, the likeliest gets a pixel."""
    if layer:
        logits = np.stack(list(layer.values()))
        chance = to_bytes(logistic(logits.max(axis=0)))
        is_on_top = (chance > 127) | (chance > chances)
        ids[is_on_top] = np.array(list(layer), np.uint8)[logits[:, is_on_top].argmax(axis=0)]
        chances[is_on_top] = chance[is_on_top]
