"""Write the subject on a clear background, or its objects as layers or as a table."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np

from c2f.media.arrays import AnyPicture, Plane
from c2f.media.errors import MediaError
from c2f.media.transparency import over_black
from c2f.media.writing import formats
from c2f.render.destination import check_not_an_input
from c2f.render.masked import Masked
from c2f.render.mattes import encode_layers
from c2f.render.objects import Named, Objects
from c2f.render.output import Drawing, Formats, OnProgress, Output
from c2f.render.proxy import Source, on_source
from c2f.render.settings import Cutout
from c2f.render.tables import TABLES, Times, sightings
from c2f.render.unchanged import unchanged_frame
from c2f.results.result import Result
from c2f.stages.imaging import matting

LAYERED = ".exr"
BY_OBJECT = LAYERED, *TABLES
"""The suffixes of the outputs that tell the objects apart."""

_WITH_ALPHA = {".mov": formats.PRORES_CUTOUT, ".webm": formats.WEBM_ALPHA, ".gif": formats.GIF}
_GREY = {".mov": formats.PRORES, ".webm": formats.WEBM, ".gif": formats.GIF, ".mp4": formats.MP4}
_DEFAULT = Cutout()


def export(
    result: Result,
    to: str | PathLike[str],
    settings: Cutout = _DEFAULT,
    *,
    source: Source = None,
    frame: int | None = None,
    fps: float | None = None,
    sound_track: int | None = None,
    overwrite: bool = False,
    on_progress: OnProgress | None = None,
) -> None:
    """Write a .mov, .webm or .gif file or a folder of PNGs; with `frame`, one PNG or EXR.

    A name that ends in .exr is a folder of OpenEXR images with a matte for each object. A .csv
    holds the objects' tracks, and a .json their masks as COCO has them.
    With `source`, the result is a proxy's, and the output is made from that full-size video.
    Every sound track is kept, unless `sound_track` names one, counted from 1.
    """
    kinds = formats_for(settings, Path(to))
    output = Output(Path(to), kinds, frame, fps, overwrite, on_progress, sound_track)
    check_not_an_input(output.to, result)
    with on_source(result, source) as full:
        check_not_an_input(output.to, full)

        def draw(frame: int, picture: AnyPicture) -> Drawing[AnyPicture]:
            return lambda: draw_cutout(picture, full.mask(frame), settings)

        if output.suffix in TABLES:
            _write_table(output, result, full)
        elif output.suffix == LAYERED:
            _write_layers(output, result, full, settings)
        else:
            output.write(full, draw)


def formats_for(settings: Cutout, to: Path) -> Formats:
    """What may be written with these settings. Those that `to` would ignore are refused."""
    if to.suffix.lower() in TABLES and settings != _DEFAULT:
        raise MediaError(
            f"{to} describes the masks as they are. "
            "Leave out --matte, --invert, --grow and --feather."
        )
    videos = _GREY if settings.matte else _WITH_ALPHA
    return Formats(videos, stills=(".png", LAYERED), sequences=(LAYERED,), tables=(*TABLES,))


def cutout_frame(
    result: Masked, frame: int, settings: Cutout = _DEFAULT, *, source: Source = None
) -> AnyPicture:
    """One frame as 8-bit straight (H, W, 4) RGBA, or (H, W) if `settings` asks for the matte."""
    with on_source(result, source) as full:
        return draw_cutout(unchanged_frame(full, frame), full.mask(frame), settings)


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


def _write_layers(output: Output, result: Result, full: Masked, settings: Cutout) -> None:
    """Every image has every object's layer, because compositors read the names only once."""
    video, frames = full.video, output.frames(full.video)
    objects = Objects(result)
    everyone = {each for frame in frames for each, _ in objects.on(frame, result.video.size)}
    nothing = np.zeros(video.size[::-1], np.uint8)
    grey = settings.model_copy(update={"matte": True})

    def draw(frame: int, picture: AnyPicture) -> Drawing[bytes]:
        def layers() -> bytes:
            masks = dict(objects.on(frame, video.size))
            mattes: dict[Named, AnyPicture] = {
                each: draw_cutout(picture, masks.get(each, nothing), grey) for each in everyone
            }
            cutout = draw_cutout(picture, full.mask(frame), settings)
            return encode_layers(cutout, mattes, video.source.colour)

        return layers

    output.write_images(full, draw, bytes, LAYERED, deep=True)


def _write_table(output: Output, result: Result, full: Masked) -> None:
    video, frames = full.video, output.frames(full.video)
    if output.fps and not video.path.is_dir():
        raise MediaError(f"{output.to} keeps the video's own frames and times. Leave out --fps.")
    times = Times(frames, np.array(frames) / output.fps if output.fps else video.times(frames))

    def counted() -> Iterator[int]:
        for done, frame in enumerate(frames, 1):
            yield frame
            if output.on_progress:
                output.on_progress(done, len(frames))

    def write(path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            TABLES[output.suffix](file, video, times, sightings(result, video, counted()))

    output.deliver(full, write)
