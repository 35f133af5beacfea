"""Put the subject on a new background."""

from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from c2f.media.arrays import AnyPicture, Picture, Plane
from c2f.media.transparency import over_black
from c2f.media.video import Video
from c2f.media.writing import formats
from c2f.render.backgrounds import Backdrop, Background, background_path, open_background
from c2f.render.destination import check_not_an_input
from c2f.render.export import draw_cutout
from c2f.render.layers import lay_over, on_black
from c2f.render.masked import Masked
from c2f.render.output import Drawing, Formats, OnProgress, Output
from c2f.render.settings import Composite, Cutout
from c2f.render.unchanged import unchanged_frame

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
    sound_track: int | None = None,
    overwrite: bool = False,
    on_progress: OnProgress | None = None,
) -> None:
    """Write a .mp4, .mov, .webm or .gif file or a folder of PNGs; with `frame`, a PNG or JPEG.

    Every sound track is kept, unless `sound_track` names one, counted from 1.
    """
    video = result.video
    output = Output(Path(to), FORMATS, frame, fps, overwrite, on_progress, sound_track)
    check_not_an_input(output.to, result, filter(None, [background_path(background)]))
    with open_background(background, video.size) as backdrop_at:

        def draw(frame: int, picture: AnyPicture) -> Drawing:
            backdrop = backdrop_at(elapsed(video, frame))
            source = np.asarray(picture, np.uint8)
            return lambda: draw_composite(source, result.mask(frame), backdrop, settings)

        output.write(result, draw)


def composite_frame(
    result: Masked, frame: int, background: Background = "blur", settings: Composite = _DEFAULT
) -> Picture:
    """One frame as (H, W, 3) RGB."""
    picture = unchanged_frame(result, frame)
    with open_background(background, result.video.size) as backdrop_at:
        backdrop = backdrop_at(elapsed(result.video, frame))
        return draw_composite(picture, result.mask(frame), backdrop, settings)


def elapsed(video: Video, frame: int) -> float:
    timeline = video.source.timeline
    return float(int(timeline.ticks[frame] - timeline.ticks[video.frames.start]) * timeline.tick)


def draw_composite(
    picture: Picture, mask: Plane, backdrop: Backdrop, settings: Composite
) -> Picture:
    straight = np.asarray(draw_cutout(picture, mask, Cutout(edge=settings.edge)), np.uint8)
    alpha = np.asarray(cv2.extractChannel(straight, 3), np.uint8)
    canvas = on_black(backdrop(over_black(picture), alpha), settings.background)
    lay_over(canvas, straight, alpha, settings.subject)
    return canvas
