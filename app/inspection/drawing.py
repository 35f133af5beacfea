"""Draw masks, flow, points and labels over RGB pictures."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.objects import IDS
from c2f.stages.contract.types import Bools, Bytes, Floats
from c2f.stages.imaging.arrays import around, size_of
from c2f.stages.labelling.maps import areas, deepest

TINT = np.array([[0.55, 0, 0, 115], [0, 0.55, 0, 20], [0, 0, 0.55, 50]])
WHITE, GREEN, RED = (255, 255, 255), (40, 220, 90), (240, 50, 50)
_CYCLE = "ff2d6f 22c8f0 ffc233 a070ff 8ee03c ff8a33 4a7dff 25d6a8 ff80e0 d8d0a0"
OBJECT_COLOURS = np.roll(np.resize(np.frombuffer(bytes.fromhex(_CYCLE), np.uint8), (IDS, 3)), 1, 0)
"""Each id's colour on screen. Ten colours that are easy to tell apart repeat from id 1."""
SUBPIXEL_BITS = 4
FONT = cv2.FONT_HERSHEY_SIMPLEX

type Colour = Sequence[int]


def overlay(picture: Bytes, mask: Bytes) -> Bytes:
    """The picture with the subject tinted and outlined. The mask may be of any size."""
    fitted = cv2.resize(mask, size_of(picture), interpolation=cv2.INTER_NEAREST_EXACT)
    drawn = picture.copy()
    cv2.copyTo(cv2.transform(picture, TINT), fitted, drawn)
    outlines, _ = cv2.findContours(fitted, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(drawn, outlines, -1, WHITE)
    return drawn


def tinted(picture: Bytes, ids: Bytes) -> Bytes:
    """The picture with each object tinted and outlined in its own colour."""
    drawn = picture.copy()
    for number in np.flatnonzero(areas(ids)).tolist():
        colour, own = OBJECT_COLOURS[number], (ids == number).view(np.uint8)
        box, tint = around(own) or np.s_[:, :], np.column_stack([np.eye(3) * 0.55, colour * 0.45])
        drawn[box] = cv2.copyTo(cv2.transform(picture[box], tint), own[box], drawn[box].copy())
        outlines, _ = cv2.findContours(own, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(drawn, outlines, -1, (colour // 2 + 128).tolist())
    return drawn


def labelled(picture: Bytes, ids: Bytes, kept: Bools | None = None) -> Bytes:
    """Each object outlined and numbered, and tinted in its colour unless it is not `kept`."""
    coloured = tinted(picture, ids if kept is None else ids * kept[ids])
    drawn, scale = outlined(coloured, ids, WHITE, 1), max(len(picture) / 500, 0.4)
    for number in np.flatnonzero(areas(ids)).tolist():
        place = deepest(ids == number)
        cv2.putText(drawn, str(number), place, FONT, scale, WHITE, round(2 * scale), cv2.LINE_AA)
    return drawn


def changes(picture: Bytes, strengths: NDArray[np.int8]) -> Bytes:
    """Green where the strengths are above 0, and red where they are below."""
    signed = strengths[..., None]
    colours = np.where(signed > 0, GREEN, RED)
    return np.asarray(picture + np.abs(signed / 160) * (colours - picture), np.uint8)


def blend(picture: Bytes, colours: Bytes, opacity: float) -> Bytes:
    return np.asarray(cv2.addWeighted(picture, 1 - opacity, colours, opacity, 0), np.uint8)


def heat(picture: Bytes, levels: Bytes) -> Bytes:
    """A heat map from dark (0) to bright (255) over the faint picture, stretched to fit it."""
    fitted = cv2.resize(levels, size_of(picture), interpolation=cv2.INTER_NEAREST_EXACT)
    return blend(picture, heat_colours(np.asarray(fitted, np.uint8)), 0.7)


def heat_colours(levels: Bytes) -> Bytes:
    colours = cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)
    return np.asarray(cv2.cvtColor(colours, cv2.COLOR_BGR2RGB), np.uint8)


def flow_colours(vectors: Floats, fastest: float) -> Bytes:
    """Hue for direction and saturation for speed, white where nothing moves."""
    speed, angle = cv2.cartToPolar(vectors[..., 0], vectors[..., 1], angleInDegrees=True)
    hsv = np.dstack([angle, np.minimum(speed / fastest, 1), np.ones_like(speed)])
    return np.asarray(cv2.convertScaleAbs(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), alpha=255), "u1")


def outlined(picture: Bytes, labels: NDArray[np.integer], colour: Colour, opacity: float) -> Bytes:
    """The picture with a line wherever the right or lower neighbour has another label."""
    lined = picture.copy()
    lined[:, :-1][labels[:, :-1] != labels[:, 1:]] = colour
    lined[:-1][labels[:-1] != labels[1:]] = colour
    return blend(picture, lined, opacity)


def dots(canvas: Bytes, points: Floats, colour: Colour, radius: float) -> None:
    """Draw those of (N, 2) points that are not NaN."""
    size = round(radius * 2**SUBPIXEL_BITS)
    for centre in _fixed_point(points).tolist():
        cv2.circle(canvas, centre, size, colour, cv2.FILLED, cv2.LINE_AA, SUBPIXEL_BITS)


def trails(canvas: Bytes, paths: Floats, colour: Colour) -> None:
    """Draw (N, T, 2) paths as lines, skipping the points that are NaN."""
    lines = [_fixed_point(path) for path in paths]
    cv2.polylines(canvas, lines, False, colour, 1, cv2.LINE_AA, SUBPIXEL_BITS)


def captioned(picture: Bytes, text: str) -> Bytes:
    """The picture below a dark strip with a line of text, which shrinks to fit."""
    width, indent = picture.shape[1], 6
    strip = np.zeros((30, width, 3), np.uint8)
    (full_width, _), _ = cv2.getTextSize(text, FONT, 1, 1)
    scale = min(0.55, (width - 2 * indent) / max(full_width, 1))
    cv2.putText(strip, text, (indent, 23), FONT, scale, WHITE, 1, cv2.LINE_AA)
    return np.vstack([strip, picture])


def stamped(picture: Bytes, text: str) -> Bytes:
    """The picture with a few characters in its corner."""
    drawn = picture.copy()
    (width, height), _ = cv2.getTextSize(text, FONT, 0.4, 1)
    drawn[: height + 6, : width + 6] //= 4
    cv2.putText(drawn, text, (3, height + 1), FONT, 0.4, WHITE, 1, cv2.LINE_AA)
    return drawn


def _fixed_point(points: Floats) -> NDArray[np.int32]:
    seen = points[np.isfinite(points).all(axis=1)]
    return np.asarray(np.rint(seen * 2**SUBPIXEL_BITS), np.int32)
