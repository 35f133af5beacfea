"""Put the subject on a new background."""

from functools import partial
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from c2f.media import formats
from c2f.media.arrays import AnyPicture, Picture
from c2f.media.video import Video
from c2f.render.backgrounds import Backdrop, Background, background_path, open_background
from c2f.render.destination import check_not_an_input
from c2f.render.export import draw_cutout
from c2f.render.masked import Masked, read_frame
from c2f.render.output import Drawing, Formats, OnProgress, Output
from c2f.render.settings import Composite, Cutout, Layer
from c2f.stages.arrays import size_of
from c2f.stages.matting import bounds

FORMATS = Formats(
    {".mp4": formats.MP4, ".mov": formats.MOV, ".webm": formats.WEBM, ".gif": formats.GIF},
    stills=(".png", ".jpg", ".jpeg"),
)
_DEFAULT = Composite()


def compose(
    result: Masked,
    to: str | PathLike[str],
    background: Background = "blur",
    settings: Composite = _DEFAULT,
    *,
    frame: int | None = None,
    fps: float | None = None,
    overwrite: bool = False,
    on_progress: OnProgress | None = None,
) -> None:
    """Write a .mp4, .mov, .webm or .gif file or a folder of PNGs; with `frame`, a PNG or JPEG."""
    video, output = result.video, Output(Path(to), FORMATS, frame, fps, overwrite, on_progress)
    check_not_an_input(output.to, result, filter(None, [background_path(background)]))
    with open_background(background, video.size) as backdrop_at:

        def draw(frame: int, picture: AnyPicture) -> Drawing:
            backdrop = backdrop_at(_elapsed(video, frame))
            return partial(_draw, result, frame, np.asarray(picture, np.uint8), backdrop, settings)

        output.write(video, draw)


def composite_frame(
    result: Masked, frame: int, background: Background = "blur", settings: Composite = _DEFAULT
) -> Picture:
    """One frame as (H, W, 3) RGB."""
    picture = read_frame(result.video, frame)
    with open_background(background, result.video.size) as backdrop_at:
        return _draw(result, frame, picture, backdrop_at(_elapsed(result.video, frame)), settings)


def _elapsed(video: Video, frame: int) -> float:
    timeline = video.source.timeline
    return float(int(timeline.ticks[frame] - timeline.ticks[video.frames.start]) * timeline.tick)


def _draw(
    result: Masked, frame: int, picture: Picture, backdrop: Backdrop, settings: Composite
) -> Picture:
    straight = draw_cutout(picture, result.mask(frame), Cutout(edge=settings.edge))
    alpha = np.asarray(cv2.extractChannel(straight, 3), np.uint8)
    canvas = _place(_shade(backdrop(picture, alpha), settings.background), settings.background)
    subject = cv2.cvtColor(_shade(straight, settings.subject), cv2.COLOR_RGBA2mRGBA)
    subject = _place(subject, settings.subject)
    cover = np.asarray(cv2.extractChannel(subject, 3), np.uint8)
    canvas = canvas.copy()  # The backdrop is shared between frames.
    if box := bounds(cover):
        behind = cv2.multiply(canvas[box], cv2.merge([~cover[box]] * 3), scale=1 / 255)
        canvas[box] = cv2.add(behind, cv2.cvtColor(subject[box], cv2.COLOR_RGBA2RGB))
    return canvas


def _shade(picture: AnyPicture, layer: Layer) -> Picture:
    """Apply brightness and opacity. A picture without alpha fades to black."""
    if layer.brightness == layer.opacity == 1:
        return np.asarray(picture, np.uint8)
    levels = np.arange(256)
    colour = np.minimum(levels * layer.brightness, 255)
    opaque = picture.shape[2] == 3
    curves = [colour * layer.opacity] * 3 if opaque else [*[colour] * 3, levels * layer.opacity]
    return np.asarray(cv2.LUT(picture, np.rint(np.dstack(curves)).astype(np.uint8)), np.uint8)


def _place(picture: cv2.typing.MatLike, layer: Layer) -> Picture:
    """Apply size and position to RGB or premultiplied RGBA. What is uncovered is 0."""
    if layer.size == 1 and not any(layer.position):
        return np.asarray(picture, np.uint8)
    size = size_of(picture)
    wanted = np.array(size) * layer.size
    if layer.size < 1:  # Warping alone would alias.
        smaller = np.maximum(1, np.rint(wanted)).astype(int).tolist()
        picture = cv2.resize(picture, smaller, interpolation=cv2.INTER_AREA)
    have = np.array(size_of(picture))
    scale = wanted / have if layer.size > 1 else np.ones(2)
    corner = np.rint((size - have * scale) / 2 + layer.position)
    matrix = np.column_stack([np.diag(scale), corner + (scale - 1) / 2])
    return np.asarray(cv2.warpAffine(picture, matrix, size), np.uint8)
