"""`c2f objects`."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from c2f.cli import options
from c2f.cli.display import console, print_table, stage_bars

if TYPE_CHECKING:
    from c2f.objects.listing import Object


def objects(
    video: options.VideoOption,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="ID,...", help="Keep these, and drop the others.")
    ] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="ID,...", help="Drop these.")] = None,
    also: Annotated[
        list[str] | None, typer.Option(metavar="ID,...", help="Keep these too.")
    ] = None,
    rename: Annotated[
        list[str] | None, typer.Option(metavar="ID=NAME", help="Name an object. Repeatable.")
    ] = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="Forget every earlier --keep, --drop and --only.")
    ] = False,
    out: options.OutOption = None,
    cache: options.CacheOption = None,
    workers: options.WorkersOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """List the objects, and choose which to keep.

    An ID is an object's number, its name, or FRAME:x:y for the object at that place.
    """
    from c2f.errors import InputError
    from c2f.objects.choosing import choose

    if wrong := [text for text in rename or () if "=" not in text]:
        raise InputError(f"--rename {wrong[0]} has no new name. Write ID=NAME, such as 2=dog.")
    names: dict[int | str, str] = {
        old: new for old, _, new in (text.partition("=") for text in rename or ())
    }
    with stage_bars() as on_progress:
        result = choose(
            video,
            keep=keep or (),
            drop=drop or (),
            also=also or (),
            rename=names,
            reset=reset,
            out=out,
            cache=cache,
            workers=workers,
            on_progress=on_progress,
        )
    if as_json:
        print(json.dumps({"objects": [_as_json(each) for each in result.objects]}))
    else:
        print_objects(result.objects)


def print_objects(listed: Sequence[Object]) -> None:
    if not listed:
        console.print("The video has no objects. Add one with `c2f pick`.")
        return
    rows = (
        (
            f"{each.shot[0]}-{each.shot[-1]}",
            each.id,
            f"{each.first}-{each.last}",
            "yes" if each.kept else "no",
            "picked" if each.pick else "found",
            each.name,
        )
        for each in listed
    )
    print_table(("shot", "id", "frames", "kept", "origin", "name"), rows)


def _as_json(thing: Object) -> dict[str, object]:
    plain = {key: getattr(thing, key) for key in ("id", "name", "first", "last", "kept", "kind")}
    return plain | {"picked": bool(thing.pick), "shot": [thing.shot[0], thing.shot[-1]]}
