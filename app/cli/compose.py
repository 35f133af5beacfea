"""`c2f compose`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from c2f.cli import batch, options, rendering

if TYPE_CHECKING:
    from c2f.render.settings import Layer

Brightness = Annotated[float, typer.Option(help="Multiplies the colours.")]
Size = Annotated[float, typer.Option(help="Scales about the centre.")]
Opacity = Annotated[float, typer.Option(help="From 0, invisible, to 1.")]
Position = Annotated[str, typer.Option(metavar="X,Y", help="Pixels to move right and down.")]


def compose(
    video: options.VideosOption,
    to: Annotated[
        Path,
        typer.Option(
            help="A .mp4, .mov, .webm or .gif file, or a folder for PNGs. "
            "{name} is the video's name."
        ),
    ],
    background: Annotated[
        str | None,
        typer.Option(
            help="An image, a video, a colour (white, 00b140), blur or original.",
            show_default="blur; original with --behind or --follow",
        ),
    ] = None,
    behind: Annotated[
        Path | None,
        typer.Option(
            metavar="IMAGE|VIDEO", help="A title to go between the background and the subject."
        ),
    ] = None,
    blur: Annotated[
        float | None, typer.Option(metavar="PIXELS", help="Blur the background this strongly.")
    ] = None,
    follow: Annotated[
        str | None,
        typer.Option(metavar="W:H", help="Crop to a shape, such as 9:16, and follow the subject."),
    ] = None,
    source: rendering.SourceOption = None,
    brightness: Brightness = 1,
    size: Size = 1,
    opacity: Opacity = 1,
    position: Position = "0,0",
    background_brightness: Brightness = 1,
    background_size: Size = 1,
    background_opacity: Opacity = 1,
    background_position: Position = "0,0",
    behind_brightness: Brightness = 1,
    behind_size: Size = 1,
    behind_opacity: Opacity = 1,
    behind_position: Position = "0,0",
    objects: rendering.ObjectOption = None,
    grow: rendering.GrowOption = 0,
    feather: rendering.FeatherOption = 0,
    frame: rendering.FrameOption = None,
    start: options.StartOption = None,
    end: options.EndOption = None,
    fps: rendering.RateOption = None,
    sound_track: rendering.SoundTrackOption = None,
    overwrite: rendering.OverwriteOption = False,
    out: options.OutsOption = None,
    cache: options.CacheOption = None,
) -> None:
    """Put the subject on a new background, with its sound.

    Brightness, size, opacity and position apply to the subject. With --background- or --behind-
    in front, they apply to that layer.
    """
    from c2f.errors import InputError
    from c2f.render import compose as library
    from c2f.render.backgrounds import background_path
    from c2f.render.output import Output
    from c2f.render.settings import Composite, Edge, Layer

    back = background_brightness, background_size, background_opacity, background_position
    settings = rendering.checked(
        Composite,
        edge=rendering.checked(Edge, grow=grow, feather=feather),
        subject=_layer("--", brightness, size, opacity, position),
        background=_layer("--background-", *back),
        behind=_layer("--behind-", behind_brightness, behind_size, behind_opacity, behind_position),
        blur=blur,
        follow=follow,
    )
    if background is not None:
        background_path(background)
    if behind:
        rendering.check_exists("--behind", behind)
    elif settings.behind != Layer():
        raise InputError("There is no title to adjust. Give --behind an image or a video.")
    output = Output(to, library.FORMATS, frame, fps, overwrite, sound_track=sound_track)
    output.check_options()

    def write(item: batch.Item) -> None:
        result = rendering.prepared(item, output, cache, start, end, objects)
        with rendering.writing(result, item.to) as show:
            library.compose(
                result,
                item.to,
                background,
                settings,
                behind=behind,
                source=item.source,
                frame=frame,
                fps=fps,
                sound_track=sound_track,
                overwrite=overwrite,
                on_progress=show,
            )
        rendering.remark_on_range(result)

    batch.for_each(batch.items_of(video, to, out, source), write)


def _layer(prefix: str, brightness: float, size: float, opacity: float, position: str) -> Layer:
    from c2f.errors import InputError
    from c2f.render.settings import Layer

    if len(offsets := position.split(",")) != 2:
        raise InputError(f"Cannot read {prefix}position {position}. Give X,Y, such as 120,-40.")
    return rendering.checked(
        Layer, prefix, brightness=brightness, size=size, opacity=opacity, position=offsets
    )
