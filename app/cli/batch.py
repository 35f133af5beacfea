"""One command for many videos: where the files of each one go, and going on after a failure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import typer

from c2f.cli.failure import complain

NAME = "{name}"


@dataclass(frozen=True)
class Item:
    """One video of a command, with its own places."""

    video: Path
    to: Path
    out: Path | None
    source: Path | None


def items_of(
    videos: Sequence[Path], to: Path, out: Path | None, source: Path | None = None
) -> list[Item]:
    """Put each video's name in the place of {name}. With several, `out` holds their folders."""
    from c2f.errors import InputError
    from c2f.results.folder import default_name, refuse_media_name

    if out:
        refuse_media_name(out)
    for option, path in ("--to", to), ("--source", source):
        if path and len(set(videos)) > 1 and NAME not in str(path):
            raise InputError(
                f"{option} {path} cannot serve several videos. Put {NAME} in it, "
                f"as in '{path.parent / NAME}{path.suffix}'."
            )
    items: dict[str, Item] = {}
    for video in dict.fromkeys(videos):
        folder = default_name(video)
        name = folder.removesuffix(".c2f")
        if other := items.get(name.casefold()):
            raise InputError(
                f"{other.video} and {video} have one name. Rename one, or give it its own command."
            )
        own_out = (out or Path()) / folder if len(videos) > 1 else out
        items[name.casefold()] = Item(
            video, _named(to, name), own_out, _named(source, name) if source else None
        )
    _check_no_input_is_replaced([*items.values()])
    return [*items.values()]


def for_each(items: Sequence[Item], act: Callable[[Item], None]) -> None:
    """A video that fails is reported and stops no other. The exit status then says so."""
    statuses = []
    for item in items:
        try:
            act(item)
        except Exception as error:
            statuses.append(complain(error, f"{item.video}: " * (len(items) > 1)))
    if statuses:
        raise typer.Exit(min(statuses))


def _named(pattern: Path, name: str) -> Path:
    return Path(str(pattern).replace(NAME, name))


def _check_no_input_is_replaced(items: Sequence[Item]) -> None:
    """Writing an output guards its own inputs, but knows nothing of the other videos."""
    from c2f.errors import InputError

    inputs = [(each, path) for each in items for path in (each.video, each.source) if path]
    for item in (each for each in items if each.to.exists()):
        for owner, path in inputs:
            if owner is not item and path.exists() and item.to.samefile(path):
                raise InputError(
                    f"The output of {item.video} would replace the input {path}. "
                    "Choose another --to."
                )
