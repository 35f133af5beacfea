"""`c2f inspect`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from c2f.cli import options
from c2f.cli.display import console, output, size_text, stage_bars

if TYPE_CHECKING:
    from c2f.inspection.examining import Description


def inspect(
    stage: Annotated[
        str, typer.Argument(help="A stage of the last run.", autocompletion=options.complete_stage)
    ],
    video: options.VideoOption,
    frame: Annotated[
        int | None, typer.Option(help="The frame to draw.", show_default="the middle one")
    ] = None,
    to: Annotated[
        Path | None,
        typer.Option(help="A .png or .jpg of one frame, or an .mp4 of all."),
    ] = None,
    overwrite: options.ReplaceOption = False,
    out: options.OutOption = None,
    cache: options.CacheOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Describe what a stage stored, and draw it."""
    from c2f.inspection import examining
    from c2f.stages.contract.products import MAIN

    with stage_bars() as on_progress:
        found = examining.inspect(
            stage,
            video,
            frame=frame,
            to=to,
            overwrite=overwrite,
            out=out,
            cache=cache,
            on_progress=on_progress,
        )
    if as_json:
        document = asdict(found)
        print(json.dumps(document | document["arrays"].get(MAIN, {"path": None}), default=str))
    else:
        _print(found)
    if found.picture:
        console.print(f"Wrote {options.shortened(found.picture)}.")


def _print(found: Description) -> None:
    from c2f.results.record import value_text

    params = ", ".join(f"{key}={value_text(value)}" for key, value in found.params.items())
    output.print(f"{found.stage}: {found.function} of {', '.join(found.inputs) or 'the video'}")
    output.print(f"  parameters  {params or 'none'}")
    output.print(f"  stored      {size_text(found.bytes)} under the key {found.key}")
    for name, array in found.arrays.items():
        output.print(f"{name}: {array.meaning}")
        output.print(f"  shape       {array.shape} of {array.dtype}, in chunks of {array.chunks}")
        output.print(f"  path        {options.shortened(array.path)}")
    if not found.arrays:
        output.print("It had nothing to do in this run.")
