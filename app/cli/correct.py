"""`c2f correct`."""

from pathlib import Path
from typing import Annotated

import typer

from c2f.cli import options
from c2f.cli.display import console, stage_bars


def correct(
    video: options.VideoOption,
    frame: Annotated[int | None, typer.Option(metavar="N", help="The frame, from 0.")] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="X,Y", help="A point on the subject. Repeatable.")
    ] = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="X,Y", help="A point that is not. Repeatable.")
    ] = None,
    radius: Annotated[
        int | None,
        typer.Option(help="Of each point, in pixels.", show_default="1/80 of the shorter side"),
    ] = None,
    mask: Annotated[
        Path | None, typer.Option(help="An image of the whole frame, with the subject white.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the corrections.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Delete the newest correction.")] = False,
    out: options.OutOption = None,
    cache: options.CacheOption = None,
    workers: options.WorkersOption = None,
) -> None:
    """Mark what to keep or drop on one frame, and update the masks."""
    from c2f.corrections import editing as correcting
    from c2f.errors import InputError

    is_adding = any(value is not None for value in (frame, keep, drop, radius, mask))
    if is_adding + listing + undo != 1 or (is_adding and frame is None):
        raise InputError("Give --frame N with --keep, --drop or --mask; or --list; or --undo.")
    if listing:
        _list(video, out, cache)
        return
    with stage_bars() as on_progress:
        if frame is None:
            result = correcting.undo(
                video, out=out, cache=cache, workers=workers, on_progress=on_progress
            )
        else:
            result = correcting.correct(
                video,
                frame,
                keep=[options.parse_pixels("--keep", text) for text in keep or ()],
                drop=[options.parse_pixels("--drop", text) for text in drop or ()],
                radius=radius,
                mask=mask,
                out=out,
                cache=cache,
                workers=workers,
                on_progress=on_progress,
            )
    counts = [
        f"{name} {stage.computed} of {stage.computed + stage.cached}"
        for name, stage in result.report.items()
        if stage.computed
    ]
    console.print(f"Clips computed: {', '.join(counts) or 'none'}. The masks are up to date.")


def _list(video: Path, out: Path | None, cache: Path | None) -> None:
    from c2f.corrections.editing import describe, listing_job

    job = listing_job(video, out=out, cache=cache)
    console.print(f"{'Corrections' if job.corrections else 'No corrections'} in {job.folder.path}.")
    for number, correction in enumerate(job.corrections, 1):
        note = "" if correction.frame in job.video.frames else " (outside the last run's range)"
        print(f"{number}  frame {correction.frame}  {describe(correction)}{note}")
