"""`c2f compose`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from c2f.cli import options, rendering

if TYPE_CHECKING:
    from c2f.render.settings import Layer

Brightness = Annotated[float, typer.Option(help="Multiplies the colours.")]
Size = Annotated[float, typer.Option(help="Scales about the centre.")]
Opacity = Annotated[float, typer.Option(help="From 0, invisible, to 1.")]
Position = Annotated[str, typer.Option(metavar="X,Y", help="Pixels to move right and down.")]


def compose(
    video: options.VideoOption,
    to: Annotated[
        Path, typer.Option(help="A .mp4, .mov, .webm or .gif file, or a folder for PNGs.")
    ],
    background: Annotated[
        str, typer.Option(help="An image, a video, a colour (white, 00b140), blur or original.")
    ] = "blur",
    brightness: Brightness = 1,
    size: Size = 1,
    opacity: Opacity = 1,
    position: Position = "0,0",
    background_brightness: Brightness = 1,
    background_size: Size = 1,
    background_opacity: Opacity = 1,
    background_position: Position = "0,0",
    objects: rendering.ObjectOption = None,
    grow: rendering.GrowOption = 0,
    feather: rendering.FeatherOption = 0,
    frame: rendering.FrameOption = None,
    start: options.StartOption = None,
    end: options.EndOption = None,
    fps: rendering.RateOption = None,
    sound_track: rendering.SoundTrackOption = None,
    overwrite: rendering.OverwriteOption = False,
    out: options.OutOption = None,
    cache: options.CacheOption = None,
) -> None:
    """Put the subject on a new background, with its sound.

    Brightness, size, opacity and position apply to the subject, or with --background- in front,
    to the background.
    """
    from c2f.render import compose as library
    from c2f.render.backgrounds import background_path
    from c2f.render.output import Output
    from c2f.render.settings import Composite, Edge

    behind = background_brightness, background_size, background_opacity, background_position
    settings = Composite(
        edge=rendering.checked(Edge, grow=grow, feather=feather),
        subject=_layer("--", brightness, size, opacity, position),
        background=_layer("--background-", *behind),
    )
    background_path(background)
    Output(to, library.FORMATS, frame, fps, overwrite, sound_track=sound_track).check()
    result = rendering.load_range(video, out, cache, start, end, fps)
    result = rendering.narrowed(result, objects)
    with rendering.writing(to) as show:
        library.compose(
            result,
            to,
            background,
            settings,
            frame=frame,
            fps=fps,
            sound_track=sound_track,
            overwrite=overwrite,
            on_progress=show,
        )


def _layer(prefix: str, brightness: float, size: float, opacity: float, position: str) -> Layer:
    from c2f.errors import InputError
    from c2f.render.settings import Layer

    if len(offsets := position.split(",")) != 2:
        raise InputError(f"Cannot read {prefix}position {position}. Give X,Y, such as 120,-40.")
    return rendering.checked(
        Layer, prefix, brightness=brightness, size=size, opacity=opacity, position=offsets
    )
