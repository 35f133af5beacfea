"""The kinds of product that any stage may name, and the check of what a stage returns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.products import MAIN, STATE, Layout, Product
from c2f.workflows.errors import WorkflowError

CONFIDENCE = Layout("", "float32", "How far to trust the frame's mask, from 0 to 1.")

_ARRAYS: dict[str, dict[str, Layout]] = {
    "frames": {
        MAIN: Layout("h w 3", "uint8", "Upright RGB at the working size."),
        "times": Layout("", "float64", "Seconds from the source's first frame."),
    },
    "flow": {
        MAIN: Layout(
            "2 rows columns 2",
            "int16",
            "(x, y) to the next frame, then to the previous, on any grid that spans the frame, "
            "in 1/32 of a working pixel. Zero where there is no such frame.",
        )
    },
    "shots": {MAIN: Layout("", "bool", "True on the first frame after a cut.")},
    "tracks": {
        MAIN: Layout("points 2", "float32", "(x, y) in working pixels; NaN if lost or unused."),
        "starts": Layout("", "bool", "True where new points are seeded: a window's first frame."),
    },
    "ssc": {
        MAIN: Layout("points", "int8", "The motion group of each point of tracks, or -1."),
        "subject": Layout("points", "float32", "From 0 to 1, that the point's group moves."),
    },
    "supervoxels": {MAIN: Layout("h w", "uint16", "Labels, counted from 0 in each clip.")},
    "trimap": {MAIN: Layout("h w", "uint8", "0 background, 1 foreground, 2 undetermined.")},
    "probability": {MAIN: Layout("h w", "uint8", "That a pixel is the subject, from 0 to 255.")},
    "camera": {
        MAIN: Layout(
            "2 6 2",
            "float32",
            "The camera's flow to the next frame, then to the previous, in working pixels: "
            "coefficients of 1, x, y, x², xy and y², where x and y run from -1 to 1.",
        )
    },
    "motion": {
        MAIN: Layout("half_h half_w", "uint8", "That a pixel moves by itself, from 0 to 255.")
    },
    "regions": {
        MAIN: Layout(
            "65536 10",
            "float32",
            "For each supervoxel: voxels, mean frame, x, y, L, a, b, texture and odds of motion, "
            "and its trajectory group or -1. Unused rows have no voxels.",
            "clip",
        )
    },
    "pauses": {
        MAIN: Layout("half_h half_w", "uint8", "That a pixel is a subject at rest, up to 255."),
        STATE: Layout(None, "float32", "What the next clip goes on from.", "clip"),
    },
    "edits": {
        MAIN: Layout("h w", "int8", "How strongly corrections keep (127) or drop (-127)."),
        STATE: Layout(None, "float32", "What the next clip goes on from.", "clip"),
    },
    "grabcut": {
        MAIN: Layout("h w", "uint8", "255 on the subject, else 0."),
        "confidence": CONFIDENCE,
    },
    "candidates": {
        MAIN: Layout("h w", "uint32", "Bit i is set inside a keyframe's candidate mask i."),
        "quality": Layout("32", "float32", "Each one's, up to 1. All 0 except on keyframes."),
        "contained": Layout("32", "bool", "False for one that runs out of the crop, as sky does."),
        "answers": Layout("h w", "int8", "1 on things with a keep stroke, -1 with a drop stroke."),
    },
    "keyframes": {
        MAIN: Layout("h w", "uint8", "That a keyframe's pixel is the subject, from 0 to 255."),
        "quality": Layout("", "float32", "The keyframe's, up to 1. It is 0 on other frames."),
    },
    "masks": {
        MAIN: Layout("H W", "uint8", "255 on the subject, else 0, at the displayed size."),
        "confidence": CONFIDENCE,
    },
    "array": {MAIN: Layout(None, None, "Any numbers, with one entry for each frame.")},
    "table": {MAIN: Layout(None, None, "Any numbers, of the same shape in every clip.", "clip")},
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
