"""The kinds of product that any stage may name, and the check of what a stage returns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.objects import FOUND, OBJECTS, PICKED
from c2f.stages.contract.products import CARRIED, MAIN, STATE, Layout, Product
from c2f.workflows.errors import WorkflowError

CONFIDENCE = Layout("", "float32", "How far to trust the frame's mask, from 0 to 1.")

_ARRAYS: dict[str, dict[str, Layout]] = {
    "frames": {
        MAIN: Layout(
            "h w 3", "uint8", "The picture as RGB, turned upright and scaled to the working size."
        ),
        "times": Layout(
            "", "float64", "When the frame appears, in seconds after the video's first frame."
        ),
    },
    "flow": {
        MAIN: Layout(
            "2 rows columns 2",
            "int16",
            "How far each point moves in x and y, in 1/32 of a working pixel: first to the next "
            "frame, then to the previous one, or 0 if there is none. "
            "The points lie on a grid of any size that spans the frame.",
        )
    },
    "shots": {MAIN: Layout("", "bool", "True on the first frame after a cut.")},
    "tracks": {
        MAIN: Layout(
            "points 2",
            "float32",
            "Each tracked point's x and y in working pixels, or NaN if it is lost or unused.",
        ),
        "starts": Layout(
            "", "bool", "True on the frames where tracking starts afresh with new points."
        ),
    },
    "ssc": {
        MAIN: Layout(
            "points", "int8", "The motion group of each tracked point, or -1 if it has none."
        ),
        "subject": Layout(
            "points", "float32", "How likely the point's group is the moving subject, from 0 to 1."
        ),
    },
    "supervoxels": {
        MAIN: Layout(
            "h w", "uint16", "The number of the pixel's supervoxel, counted from 0 in each clip."
        )
    },
    "trimap": {MAIN: Layout("h w", "uint8", "0 background, 1 foreground, 2 undetermined.")},
    "probability": {
        MAIN: Layout("h w", "uint8", "How likely the pixel is on the subject, from 0 to 255.")
    },
    "camera": {
        MAIN: Layout(
            "2 6 2",
            "float32",
            "The flow that the camera's motion causes, in working pixels: first to the next "
            "frame, then to the previous one. Each is a polynomial, given as the coefficients of "
            "1, x, y, x², xy and y², where x and y run from -1 to 1 across the frame.",
        )
    },
    "motion": {
        MAIN: Layout(
            "half_h half_w",
            "uint8",
            "How likely the pixel moves other than with the camera, from 0 to 255.",
        )
    },
    "regions": {
        MAIN: Layout(
            "65536 10",
            "float32",
            "A row for each supervoxel: its number of voxels; their mean frame, x, y, L, a, b, "
            "texture and odds of moving; and its motion group, or -1. Unused rows have 0 voxels.",
            "clip",
        )
    },
    "pauses": {
        MAIN: Layout(
            "half_h half_w",
            "uint8",
            "How likely the pixel is on a subject that is holding still, from 0 to 255.",
        ),
        STATE: CARRIED,
    },
    "edits": {
        MAIN: Layout(
            "h w",
            "int8",
            "How strongly corrections keep the pixel (up to 127) or drop it (down to -127).",
        ),
        STATE: CARRIED,
    },
    "grabcut": {
        MAIN: Layout("h w", "uint8", "255 on the subject, else 0."),
        "confidence": CONFIDENCE,
    },
    # This and the next are the kinds that results of `best` have in format 1.
    "candidates": {
        MAIN: Layout(
            "h w",
            "uint32",
            "A keyframe's candidate masks: bit i is set where mask i covers the pixel.",
        ),
        "quality": Layout(
            "32", "float32", "Each candidate's quality, from 0 to 1. All are 0 between keyframes."
        ),
        "contained": Layout(
            "32",
            "bool",
            "Whether each candidate lies within the crop that the model saw. Sky does not.",
        ),
        "answers": Layout(
            "h w", "int8", "1 on whatever a keep stroke points at, -1 for a drop stroke, else 0."
        ),
    },
    "keyframes": {
        MAIN: Layout(
            "h w", "uint8", "On a keyframe, how likely the pixel is on the subject, from 0 to 255."
        ),
        "quality": Layout(
            "",
            "float32",
            "The quality of the keyframe's mask, from 0 to 1. It is 0 between keyframes.",
        ),
    },
    "masks": {
        MAIN: Layout("H W", "uint8", "255 on the subject, else 0, at the displayed size."),
        "confidence": CONFIDENCE,
    },
    "labels": {
        MAIN: Layout(
            "H W", "uint8", "The id of the kept object at the pixel, or 0, at the displayed size."
        )
    },
    **{product.name: dict(product.arrays) for product in (FOUND, PICKED, OBJECTS)},
    "array": {MAIN: Layout(None, None, "Any numbers, with one entry for each frame.")},
    "table": {
        MAIN: Layout(
            None,
            None,
            "Any numbers, stored once for each clip, with the same shape in all.",
            "clip",
        )
    },
}
PRODUCTS = {name: Product(name, arrays) for name, arrays in _ARRAYS.items()}


def checked(
    stage: str, product: Product, returned: object, frames: int, lengths: dict[str, int]
) -> dict[str, NDArray[Any]]:
    """What a stage returned, by array name, or an error if that does not fit its product.

    `lengths` holds the lengths of the named axes that are known from the stage's inputs.
    """
    layouts = product.arrays
    arrays: dict[str, Any] = returned if isinstance(returned, dict) else {MAIN: returned}
    if arrays.keys() != layouts.keys():
        raise WorkflowError(
            f"The stage {stage} returned {list(arrays)}. Return a dict of {list(layouts)}."
        )
    for name, layout in layouts.items():
        array = arrays[name]
        lead = (frames,) if layout.per == "frame" else ()
        if not (
            isinstance(array, np.ndarray)
            and array.dtype == (layout.dtype or array.dtype)
            and array.dtype.kind in "biuf"
            and array.shape[: len(lead)] == lead
            and layout.bind(array.shape[len(lead) :], lengths)
        ):
            is_array = isinstance(array, np.ndarray)
            got = f"{array.dtype} {array.shape}" if is_array else type(array).__name__
            raise WorkflowError(
                f"The stage {stage} returned {got} as {name}. "
                f"Return {layout.dtype or 'numbers'} of shape {layout.shape_text(lengths, *lead)}."
            )
    return arrays
