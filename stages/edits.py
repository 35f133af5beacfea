"""Carry the parts that corrections mark through the shot, forward or backward."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.products import MAIN, STATE, Layout, Product
from c2f.stages.contract.strokes import Correction
from c2f.stages.contract.types import Bools, Bytes, Flow, Labels
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.warping import NEXT, PREVIOUS, field
from c2f.stages.labelling.editing import Edits, subjects
from c2f.stages.labelling.patches import Patches, Scene

EDITS = Product(
    "edits",
    {
        MAIN: Layout(
            "h w",
            "float32",
            "How strongly corrections keep the pixel (up to 127) or drop it (down to -127). "
            "The fraction is the id of their object over 256.",
        ),
        STATE: Layout(None, "uint8", "The parts that the scan hands on to its next clip.", "clip"),
    },
)


# No margin, or a new correction would also make the scan repeat the clip before its own.
@stage(EDITS, scan="either")
def edits(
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
    corrections: Sequence[Correction],
    carry: Bytes | None,
    clip: Clip,
    chosen: Edits | None = None,
) -> dict[str, NDArray[Any]]:
    """Follow each marked part on its object until it is lost, its reach ends, or a cut comes.

    Returns (T, h, w) edits: positive to keep, negative to drop, and 0 to leave a pixel alone.
    """
    size = size_of(frames[0])
    patches = Patches.none(size) if carry is None else Patches.unpack(carry[0], size)
    ids, found = subjects(cut, chosen, objects, kept), np.zeros(objects.shape, np.float32)
    marked = marks, owners, reach
    walk = followed(patches, frames, flow, shots, supervoxels, ids, marked, corrections, clip)
    for t, _, _ in walk:
        if patches:
            found[t] = patches.edits(ids[t])
    return {"data": found, "state": patches.pack()}


def followed(
    patches: Patches,
    frames: Bytes,
    flow: Flow,
    shots: Bools,
    supervoxels: Labels,
    ids: Bytes,
    marked: tuple[NDArray[np.int8] | None, Bytes | None, NDArray[np.int32] | None],
    corrections: Sequence[Correction],
    clip: Clip,
) -> Iterator[tuple[int, Scene, Flow]]:
    """Move the patches through the clip, start new ones where they are marked, and end all at cuts.

    Yields each frame's position in the inputs, its scene, and its flow towards the frame before.
    """
    size, back = size_of(frames[0]), PREVIOUS if clip.step > 0 else NEXT
    corrected, (marks, owners, reach) = {each.frame for each in corrections}, marked
    for t in clip.indices[:: clip.step]:
        scene = Scene(frames[t], supervoxels[t], ids[t])
        if shots[t] and clip.step > 0:
            patches.clear()
        if patches:
            patches.advance(scene, field(flow[t, back], size))
        if clip.frames[t] in corrected and not (marks is None or owners is None or reach is None):
            patches.add(scene, marks[t], owners[t], reach[t])
        yield t, scene, flow[t, back]
        if shots[t] and clip.step < 0:
            patches.clear()
