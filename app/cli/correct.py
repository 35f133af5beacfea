"""`c2f correct`."""

from pathlib import Path
from typing import Annotated

import typer

from c2f.cli import options
from c2f.cli.display import console, stage_bars


def correct(
    video: options.VideoOption,
    number: Annotated[
        int | None,
        typer.Argument(metavar="[K]", help="After --undo, a correction's number in --list."),
    ] = None,
    frame: Annotated[
        str | None, typer.Option(metavar="N", help="The frame (120) or its time (4.0s, 1:05).")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y[:X,Y...]", help="A dot or a line to add. Repeatable."),
    ] = None,
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y[:X,Y...]", help="A dot or a line to take away. Repeatable."),
    ] = None,
    radius: Annotated[
        int | None,
        typer.Option(help="Of the brush, in pixels.", show_default="1/80 of the shorter side"),
    ] = None,
    mask: Annotated[
        Path | None, typer.Option(help="An image of the whole frame, with the subject white.")
    ] = None,
    thing: Annotated[
        str | None,
        typer.Option(
            "--object",
            metavar="ID",
            help="The object to correct: its id, its name or FRAME:x:y.",
            show_default="the one under each stroke",
        ),
    ] = None,
    reach: Annotated[
        str | None,
        typer.Option(
            metavar="FRAMES|shot",
            help="How far to follow it, each way. 0 is exactly what is painted.",
            show_default="shot",
        ),
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the corrections.")] = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Delete correction K, or the newest.")
    ] = False,
    out: options.OutOption = None,
    cache: options.CacheOption = None,
    workers: options.WorkersOption = None,
) -> None:
    """Mend a part of an object's outline on one frame, and follow it through time."""
    from c2f.corrections import editing as correcting
    from c2f.errors import InputError
    from c2f.results.changes import summary

    is_adding = any(value is not None for value in (frame, keep, drop, radius, mask, thing, reach))
    if is_adding + listing + undo != 1 or (is_adding and frame is None):
        raise InputError("Give --frame N with --keep, --drop or --mask; or --list; or --undo.")
    if number is not None and not undo:
        raise InputError(f"Cannot place {number}. Give points as x,y, without spaces.")
    if listing:
        _list(video, out, cache)
        return
    with stage_bars() as on_progress:
        if frame is None:
            result = correcting.undo(
                video, number, out=out, cache=cache, workers=workers, on_progress=on_progress
            )
        else:
            result = correcting.correct(
                video,
                frame,
                keep=[_line("--keep", text) for text in keep or ()],
                drop=[_line("--drop", text) for text in drop or ()],
                radius=radius,
                mask=mask,
                object=thing,
                reach="shot" if reach is None else reach,
                out=out,
                cache=cache,
                workers=workers,
                on_progress=on_progress,
            )
    console.print(summary(result.changes))
    counts = [
        f"{name} {stage.computed} of {stage.computed + stage.cached}"
        for name, stage in result.report.items()
        if stage.computed
    ]
    console.print(f"Clips computed: {', '.join(counts) or 'none'}.")


def _line(option: str, text: str) -> list[list[float]]:
    return [options.parse_pixels(option, point) for point in text.split(":")]


def _list(video: Path, out: Path | None, cache: Path | None) -> None:
    from c2f.corrections.editing import describe, listing_job

    job = listing_job(video, out=out, cache=cache)
    console.print(f"{'Corrections' if job.corrections else 'No corrections'} in {job.folder.path}.")
    for number, correction in enumerate(job.corrections, 1):
        note = "" if correction.frame in job.video.frames else " (outside the last run's range)"
        print(f"{number}  frame {correction.frame}  {describe(correction)}{note}")
