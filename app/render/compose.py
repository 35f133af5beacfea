"""Put the subject on a new background."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from c2f.media.arrays import AnyPicture, Picture, Plane
from c2f.media.transparency import over_black
from c2f.media.video import Video
from c2f.media.writing import formats
from c2f.render.backgrounds import (
    Backdrop,
    Background,
    background_path,
    open_background,
    original,
)
from c2f.render.destination import check_not_an_input
from c2f.render.export import draw_cutout
from c2f.render.following import crop_size, following
from c2f.render.inserts import open_title
from c2f.render.layers import lay_over, on_black
from c2f.render.masked import Masked
from c2f.render.output import Draw, Drawing, Formats, OnProgress, Output
from c2f.render.proxy import Source, on_source
from c2f.render.settings import Composite, Cutout, Layer
from c2f.render.unchanged import unchanged_frame
from c2f.results.result import Result
from c2f.stages.contract.types import Box

FORMATS = Formats(
    {".mp4": formats.MP4, ".mov": formats.MOV, ".webm": formats.WEBM, ".gif": formats.GIF},
    stills=(".png", ".jpg", ".jpeg"),
)
_DEFAULT = Composite()
_WHOLE = slice(None), slice(None)


def compose(
    result: Result,
    to: str | PathLike[str],
    background: Background | None = None,
    settings: Composite = _DEFAULT,
    *,
    behind: str | PathLike[str] | None = None,
    source: Source = None,
    frame: int | None = None,
    fps: float | None = None,
    sound_track: int | None = None,
    overwrite: bool = False,
    on_progress: OnProgress | None = None,
) -> None:
    """Write a .mp4, .mov, .webm or .gif file or a folder of PNGs; with `frame`, a PNG or JPEG.

    `behind` is an image or a video to go between the background and the subject. The background
    is `original` with that or with a crop that follows the subject, and otherwise `blur`.
    With `source`, the result is a proxy's, and the output is made from that full-size video.
    Every sound track is kept, unless `sound_track` names one, counted from 1.
    """
    output = Output(Path(to), FORMATS, frame, fps, overwrite, on_progress, sound_track)
    others = background and background_path(background), behind and Path(behind)
    check_not_an_input(output.to, result, [each for each in others if isinstance(each, Path)])
    with on_source(result, source) as full:
        check_not_an_input(output.to, full)
        with _drawing(result, full, background, behind, settings) as draw:
            output.write(full, draw)


def composite_frame(
    result: Result,
    frame: int,
    background: Background | None = None,
    settings: Composite = _DEFAULT,
    *,
    behind: str | PathLike[str] | None = None,
    source: Source = None,
) -> Picture:
    """One frame of what `compose` writes, as (H, W, 3) RGB."""
    with (
        on_source(result, source) as full,
        _drawing(result, full, background, behind, settings) as draw,
    ):
        return np.asarray(draw(frame, unchanged_frame(full, frame))(), np.uint8)


def elapsed(video: Video, frame: int) -> float:
    timeline = video.source.timeline
    return float(int(timeline.ticks[frame] - timeline.ticks[video.frames.start]) * timeline.tick)


def draw_composite(
    picture: Picture,
    mask: Plane,
    backdrop: Backdrop,
    settings: Composite,
    title: Picture | None = None,
    crop: Box = _WHOLE,
) -> Picture:
    """`title` is straight RGBA. It and the backdrop have the size of the crop."""
    shown = over_black(picture[crop])
    is_in_place = backdrop is original and settings.subject == settings.background == Layer()
    if is_in_place and title is None:
        return shown.copy()
    straight = np.asarray(draw_cutout(picture, mask, Cutout(edge=settings.edge))[crop], np.uint8)
    alpha = _alpha(straight)
    canvas = on_black(backdrop(shown, alpha), settings.background)
    if title is not None:
        lay_over(canvas, title, _alpha(title), settings.behind)
    if is_in_place:  # Away from the title, drawing the subject over itself would harden its edge.
        covered = cv2.compare(canvas, shown, cv2.CMP_NE)
        lay_over(canvas, straight, alpha, settings.subject)
        return np.asarray(cv2.copyTo(canvas, covered, shown.copy()), np.uint8)
    lay_over(canvas, straight, alpha, settings.subject)
    return canvas


@contextmanager
def _drawing(
    result: Result,
    full: Masked,
    background: Background | None,
    behind: str | PathLike[str] | None,
    settings: Composite,
) -> Iterator[Draw[AnyPicture]]:
    """`full` is the result itself, or has its masks on the full-size video."""
    video, size, crop_at = full.video, full.video.size, None
    if settings.follow:
        width, height = map(float, settings.follow.split(":"))
        size = crop_size(video.size, width / height)
        crop_at = following(result, video.size, size)
    if background is None:
        background = "blur" if behind is None and crop_at is None else "original"
    with (
        open_background(background, size, settings.blur) as backdrop_at,
        open_title(behind, size) as title_at,
    ):

        def draw(frame: int, picture: AnyPicture) -> Drawing[AnyPicture]:
            seconds, own = elapsed(video, frame), np.asarray(picture, np.uint8)
            backdrop, title = backdrop_at(seconds), title_at(seconds)
            crop = crop_at(frame) if crop_at else _WHOLE
            return lambda: draw_composite(own, full.mask(frame), backdrop, settings, title, crop)

        yield draw


def _alpha(straight: Picture) -> Plane:
    return np.asarray(cv2.extractChannel(straight, 3), np.uint8)
