"""`c2f export`."""

from pathlib import Path
from typing import Annotated

import typer

from c2f.cli import batch, options, rendering


def export(
    video: options.VideosOption,
    to: Annotated[
        Path,
        typer.Option(
            help="A .mov (ProRes 4444), .webm or .gif file, a folder for PNGs, NAME.exr for a "
            "folder of layered EXRs, a .csv of tracks or a COCO .json. {name} is the video's name."
        ),
    ],
    source: rendering.SourceOption = None,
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
    out: options.OutsOption = None,
    cache: options.CacheOption = None,
) -> None:
    """Write the subject on a clear background, with its sound, or its objects' tracks."""
    from c2f.render import export as library
    from c2f.render.output import Output
    from c2f.render.settings import Cutout, Edge

    edge = rendering.checked(Edge, grow=grow, feather=feather)
    settings = Cutout(edge=edge, invert=invert, matte=matte)
    kinds = library.formats_for(settings, to)
    output = Output(to, kinds, frame, fps, overwrite, sound_track=sound_track)
    output.check_options()

    def write(item: batch.Item) -> None:
        result = rendering.prepared(item, output, cache, start, end, objects)
        with rendering.writing(result, item.to) as show:
            library.export(
                result,
                item.to,
                settings,
                source=item.source,
                frame=frame,
                fps=fps,
                sound_track=sound_track,
                overwrite=overwrite,
                on_progress=show,
            )
        rendering.remark_on_range(result)

    batch.for_each(batch.items_of(video, to, out, source), write)
