"""`confidence.csv`, which has a row for each frame."""

import csv
from contextlib import suppress

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.types import Bytes

HEADER = "frame,seconds,area,confidence\n"
AREA_DIGITS = 6


def area_of(mask: Bytes) -> float:
    """The share of the frame that a mask covers, as the table gives it."""
    return round(cv2.countNonZero(mask) / mask.size, AREA_DIGITS)


def row_of(frame: int, seconds: float, mask: Bytes, confidence: float) -> str:
    return f"{frame},{seconds:.3f},{area_of(mask):.{AREA_DIGITS}f},{confidence:.3f}\n"


def read_table(content: bytes, frames: range) -> dict[str, NDArray[np.float64]]:
    """The columns "area" and "confidence", or none if a spreadsheet has rearranged the file."""
    with suppress(ValueError):
        rows = list(csv.reader(content.decode().splitlines()))[1:]
        numbers, _, area, confidence = np.array(rows, np.float64).T
        if np.array_equal(numbers, frames):
            return {"area": area, "confidence": confidence}
    return {}
