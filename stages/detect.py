"""Find people, animals, vehicles and other known things on some of the keyframes."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.needs import stage
from c2f.stages.contract.products import MAIN, Layout, Product
from c2f.stages.contract.shots import own_spans
from c2f.stages.contract.types import Bools, Floats, Indices
from c2f.stages.frames import working_size
from c2f.stages.models.detector import DetectorParams, detections
from c2f.stages.tracking.kinds import same_family
from c2f.stages.tracking.spacing import frames_in, spaced

MOST_BOXES = 40
SAME_BOX = 0.75
"""Of two boxes whose intersection over union is above this, only the likelier counts."""

DETECTIONS = Product(
    "detections",
    {
        MAIN: Layout(
            "boxes 4", "float32", "Left, top, right and bottom, from 0 to 1 across the frame."
        ),
        "kinds": Layout("boxes", "uint8", "The place of the box's thing in the list of kinds."),
        "scores": Layout("boxes", "float32", "How likely the thing is there; 0 for an unused row."),
        "searched": Layout("", "bool", "True on the frames that the detector saw."),
    },
)


class DetectParams(DetectorParams):
    gap: float = Field(
        default=0.5,
        gt=0,
        le=10,
        description="Seconds between the frames that the detector sees, as for keyframes; "
        "shorter finds what is only briefly in view and takes longer.",
    )
    pixels: int = Field(
        default=640 * 360,
        ge=40_000,
        le=1_100_000,
        description="Pixels in the picture that the detector sees; "
        "more finds smaller things and takes longer.",
    )
    score: float = Field(
        default=0.7,
        gt=0,
        le=1,
        description="How sure the detector must be of a thing; lower finds more, and more wrongly.",
    )


@stage(DETECTIONS)
def detect(
    keyframes: Bools, shots: Bools, video: Pictures, clip: Clip, params: DetectParams
) -> dict[str, NDArray[Any]]:
    """Every shot is searched at least once in each clip."""
    searched = np.zeros(len(keyframes), np.bool_)
    for _, own in own_spans(shots, clip):
        keys = own.start + np.flatnonzero(keyframes[own])
        need = min(len(own) / frames_in(params.gap, clip.rate) / len(keys), 1)
        searched[keys[spaced(np.full(len(keys), need))]] = True
    searched = searched[clip.own]
    boxes = np.zeros((len(searched), MOST_BOXES, 4), np.float32)
    kinds, scores = np.zeros(boxes.shape[:2], np.uint8), np.zeros(boxes.shape[:2], np.float32)
    # A small video is enlarged, because the detector was trained on large pictures.
    size = working_size((clip.size[0] * 100, clip.size[1] * 100), params.pixels)
    for row, picture in enumerate(video(size)):
        if searched[row]:
            guesses, chances = detections(picture, params)
            kind = chances.argmax(axis=1)
            # A detector that cannot tell a cat from a dog is still sure of an animal.
            score = (chances * same_family(kind)).sum(axis=1)
            best = _distinct(guesses, score, params.score)[:MOST_BOXES]
            for array, values in (boxes, guesses), (kinds, kind), (scores, score):
                array[row, : len(best)] = values[best]
    return {MAIN: boxes, "kinds": kinds, "scores": scores, "searched": searched}


def _distinct(boxes: Floats, scores: Floats, least: float) -> Indices:
    """The boxes that score enough and repeat no likelier one, the likeliest first."""
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    return np.asarray(cv2.dnn.NMSBoxes(sized.tolist(), scores.tolist(), least, SAME_BOX), np.intp)
