"""Carry the parts that corrections mark through the shot, with the help of SAM's tracker."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.strokes import Correction
from c2f.stages.contract.types import Bools, Bytes, Flow, Labels
from c2f.stages.edits import EDITS, followed
from c2f.stages.imaging.arrays import size_of
from c2f.stages.labelling.editing import Edits, subjects
from c2f.stages.labelling.patches import Patches
from c2f.stages.labelling.prompting import Prompts
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.segmenter import Features


@stage(EDITS, scan="either")
def prompted_edits(
    frames: Bytes,
    flow: Flow,
    shots: Bools,
    supervoxels: Labels,
    cut: Bytes | None,
    objects: Bytes,
    kept: Bools,
    marks: NDArray[np.int8] | None,
    owners: Bytes | None,
    reach: NDArray[np.int32] | None,
    keyframes: Bools,
    features: Features,
    sam: SamParams,
    corrections: Sequence[Correction],
    carry: Bytes | None,
    clip: Clip,
    chosen: Edits | None = None,
) -> dict[str, NDArray[Any]]:
    """Like `edits`, but on each keyframe the tracker brings back the parts that the flow lost."""
    size, prompts = size_of(frames[0]), Prompts.none(sam)
    patches = Patches.none(size)
    if carry is not None:
        own, rest = np.split(carry[0], [len(prompts.pack())])
        prompts, patches = Prompts.unpack(own, sam), Patches.unpack(rest, size)
    ids, found = subjects(cut, chosen, objects, kept), np.zeros(objects.shape, np.float32)
    marked = marks, owners, reach
    walk = followed(patches, frames, flow, shots, supervoxels, ids, marked, corrections, clip)
    for t, scene, towards in walk:
        if shots[t] and clip.step > 0:
            prompts = Prompts.none(sam)
        prompts.drift(towards, size)
        if keyframes[t]:
            prompts.consult(patches, scene, features[t])
        if patches:
            found[t] = patches.edits(ids[t])
        if shots[t] and clip.step < 0:
            prompts = Prompts.none(sam)
    return {"data": found, "state": np.concatenate([prompts.pack(), patches.pack()])}
