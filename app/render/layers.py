"""Lay one picture over another with a brightness, size, opacity and position."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.media.arrays import Picture, Plane, Size
from c2f.render.settings import Layer
from c2f.stages.imaging.arrays import around, size_of


def on_black(picture: Picture, layer: Layer) -> Picture:
    """A new canvas that holds an RGB picture."""
    canvas = np.asarray(cv2.convertScaleAbs(picture, alpha=layer.brightness), np.uint8)
    if layer.opacity < 1:
        canvas = np.asarray(cv2.convertScaleAbs(canvas, alpha=layer.opacity), np.uint8)
    size = size_of(picture)
    return _warp(canvas, layer.size, _moved(np.zeros(2), size, layer), size)


def lay_over(canvas: Picture, straight: Picture, alpha: Plane, layer: Layer) -> None:
    """Draw RGBA of the canvas's size onto it. Only the box around `alpha` is worked on."""
    if not (box := around(alpha, math.ceil(2 / layer.size))):
        return
    levels = np.arange(256)
    curves = np.dstack([*[np.minimum(levels * layer.brightness, 255)] * 3, levels * layer.opacity])
    shaded = cv2.LUT(straight[box], np.rint(curves).astype(np.uint8))
    premultiplied = np.asarray(cv2.cvtColor(shaded, cv2.COLOR_RGBA2mRGBA), np.uint8)

    frame = size_of(canvas)
    corners = np.array([(0, 0), size_of(premultiplied)], float) + np.array(
        [box[1].start, box[0].start]
    )
    moved = _moved(corners, frame, layer)
    (left, top), (right, bottom) = np.clip([np.floor(moved[0]), np.ceil(moved[1])], 0, frame)
    covered = canvas[int(top) : int(bottom), int(left) : int(right)]
    if covered.size:
        placed = _warp(premultiplied, layer.size, moved[0] - (left, top), size_of(covered))
        clear = cv2.cvtColor(255 - cv2.extractChannel(placed, 3), cv2.COLOR_GRAY2RGB)
        behind = cv2.multiply(covered, clear, scale=1 / 255)
        covered[:] = cv2.add(behind, cv2.cvtColor(placed, cv2.COLOR_RGBA2RGB))


def _moved(points: NDArray[np.float64], frame: Size, layer: Layer) -> NDArray[np.float64]:
    """Where points, each x then y, end up."""
    centre = np.array(frame) / 2
    return np.asarray((points - centre) * layer.size + centre + layer.position, np.float64)


def _warp(picture: Picture, scale: float, corner: NDArray[np.float64], size: Size) -> Picture:
    """Scale, and put the top left at `corner` of a black picture of `size`."""
    if scale == 1 and not corner.any() and size == size_of(picture):
        return picture
    if scale < 1:  # Warping alone would alias.
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), 0.4 * (1 / scale - 1)), np.uint8)
    matrix = np.column_stack([np.eye(2) * scale, corner + (scale - 1) / 2])
    return np.asarray(cv2.warpAffine(picture, matrix, size), np.uint8)
