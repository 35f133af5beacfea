"""Write the subject on a clear background."""

from os import PathLike
from pathlib import Path

import numpy as np

from c2f.media.arrays import AnyPicture, Plane
from c2f.media.transparency import over_black
from c2f.media.writing import formats
from c2f.render.destination import check_not_an_input
from c2f.render.masked import Masked
from c2f.render.output import Drawing, Formats, OnProgress, Output
from c2f.render.settings import Cutout
from c2f.render.unchanged import unchanged_frame
from c2f.stages.imaging import matting

_WITH_ALPHA = {".mov": formats.PRORES_CUTOUT, ".webm": formats.WEBM_ALPHA, ".gif": formats.GIF}
_GREY = {".mov": formats.PRORES, ".webm": formats.WEBM, ".gif": formats.GIF, ".mp4": formats.MP4}
_DEFAULT = Cutout()


def export(
    result: Masked,
    to: str | PathLike[str],
    settings: Cutout = _DEFAULT,
    *,
    frame: int | None = None,
    fps: float | None = None,
    sound_track: int | None = None,
    overwrite: bool = False,
    on_progress: OnProgress | None = None,
) -> None:
    """Write a .mov, .webm or .gif file or a folder of PNGs; with `frame`, one PNG.

    Every sound track is kept, unless `sound_track` names one, counted from 1.
    """
    check_not_an_input(Path(to), result)

    def draw(frame: int, picture: AnyPicture) -> Drawing:
        return lambda: draw_cutout(picture, result.mask(frame), settings)

    output = Output(
        Path(to), formats_for(settings), frame, fps, overwrite, on_progress, sound_track
    )
    output.write(result, draw)


def formats_for(settings: Cutout) -> Formats:
    videos = _GREY if settings.matte else _WITH_ALPHA
    return Formats(videos, stills=(".png",))


def cutout_frame(result: Masked, frame: int, settings: Cutout = _DEFAULT) -> AnyPicture:
    """One frame as 8-bit straight (H, W, 4) RGBA, or (H, W) if `settings` asks for the matte."""
    return draw_cutout(unchanged_frame(result, frame), result.mask(frame), settings)


def draw_cutout(picture: AnyPicture, mask: Plane, settings: Cutout) -> AnyPicture:
    """The subject is never more opaque than the source, if that is RGBA."""
    edge = settings.edge
    alpha = matting.grow(matting.matte(over_black(picture), mask), edge.grow)
    if settings.invert:
        alpha = ~alpha
    soft = matting.feather(alpha, edge.feather)
    if picture.shape[2] == 4:
        own = (picture[..., 3] // (np.iinfo(picture.dtype).max // 255)).astype(np.uint8)
        picture, soft = picture[..., :3].copy(), np.minimum(soft, own)
        # Where the source is no more opaque than the subject, it holds no background to remove.
        alpha = np.where((own > 0) & (own <= alpha), np.uint8(255), np.minimum(alpha, own))
    return soft if settings.matte else matting.cut_out(picture, alpha, soft)
