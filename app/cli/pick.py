"""`c2f pick`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from c2f.cli import options
from c2f.cli.display import console, stage_bars
from c2f.cli.objects import print_objects


def pick(
    video: options.VideoOption,
    frame: Annotated[int | None, typer.Option(metavar="N", help="The frame, from 0.")] = None,
    at: Annotated[
        list[str] | None, typer.Option(metavar="X,Y", help="A point on the object. Repeatable.")
    ] = None,
    not_at: Annotated[
        list[str] | None,
        typer.Option("--not", metavar="X,Y", help="A point that is not. Repeatable."),
    ] = None,
    box: Annotated[
        str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Two corners of a box around it.")
    ] = None,
    mask: Annotated[
        Path | None,
        typer.Option(help="An image with the object white, or with an index for each object."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="What to call it.")] = None,
    only: Annotated[bool, typer.Option("--only", help="Drop all other objects.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the newest pick.")] = False,
    workflow: options.LastWorkflowOption = None,
    out: options.OutOption = None,
    cache: options.CacheOption = None,
    workers: options.WorkersOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Point out an object on one frame, and follow it through its shot."""
    from c2f.errors import InputError
    from c2f.objects import picking

    is_adding = only or any(v is not None for v in (frame, at, not_at, box, mask, name, workflow))
    if is_adding == undo or (is_adding and frame is None):
        raise InputError("Give --frame N with --at, --box or --mask; or --undo alone.")
    with stage_bars() as on_progress:
        if frame is None:
            result = picking.undo_pick(
                video, out=out, cache=cache, workers=workers, on_progress=on_progress
            )
            picked = picking.Picked((), result)
        else:
            picked = picking.pick(
                video,
                frame,
                at=[options.parse_pixels("--at", text) for text in at or ()],
                not_at=[options.parse_pixels("--not", text) for text in not_at or ()],
                box=None if box is None else options.parse_pixels("--box", box, "x0,y0,x1,y1"),
                mask=mask,
                name=name,
                only=only,
                workflow=workflow,
                out=out,
                cache=cache,
                workers=workers,
                on_progress=on_progress,
            )
    if picked.ids:
        console.print(f"Picked {', '.join(map(str, picked.ids))}. The masks are up to date.")
    if as_json:
        print(json.dumps({"ids": picked.ids}))
    else:
        print_objects(picked.result.objects)
