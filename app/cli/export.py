"""`c2f export`."""

from pathlib import Path
from typing import Annotated

import typer

from c2f.cli import options, rendering


def export(
    video: options.VideoOption,
    to: Annotated[
        Path, typer.Option(help="A .mov (ProRes 4444), .webm or .gif file, or a folder for PNGs.")
    ],
    matte: Annotated[bool, typer.Option("--matte", help="Write the alpha alone, as grey.")] = False,
    invert: Annotated[bool, typer.Option("--invert", help="Keep the background instead.")] = False,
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
    """Write the subject on a clear background, with its sound."""
    from c2f.render import export as library
    from c2f.render.output import Output
    from c2f.render.settings import Cutout, Edge

    edge = rendering.checked(Edge, grow=grow, feather=feather)
    settings = Cutout(edge=edge, invert=invert, matte=matte)
    Output(
        to, library.formats_for(settings), frame, fps, overwrite, sound_track=sound_track
    ).check()
    result = rendering.load_range(video, out, cache, start, end, fps)
    result = rendering.narrowed(result, objects)
    with rendering.writing(to) as show:
        library.export(
            result,
            to,
            settings,
            frame=frame,
            fps=fps,
            sound_track=sound_track,
            overwrite=overwrite,
            on_progress=show,
        )
