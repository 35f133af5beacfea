"""Options that several verbs share."""

import json
import os
import re
from contextlib import suppress
from glob import glob
from pathlib import Path
from typing import Annotated

import typer

_WORKFLOWS = "default, paper, best or a TOML file."
_PIXEL = re.compile(r"-?\d{1,9}(\.\d*)?")


def complete_stage(incomplete: str) -> list[str]:
    from c2f.workflows.workflow import Workflow

    return [name for name in Workflow.load().stages if name.startswith(incomplete)]


def complete_setting(incomplete: str) -> list[str]:
    from c2f.workflows.workflow import Workflow

    return [f"{name}=" for name in Workflow.load().values() if name.startswith(incomplete)]


def matching(paths: list[Path] | None) -> list[Path]:
    """Expand the wildcards that the shell has left, as those of Windows do."""
    found: list[Path] = []
    for path in paths or ():
        matches = [] if os.path.lexists(path) else sorted(glob(str(path)))  # noqa: PTH207
        found += map(Path, matches) if matches else [path]
    return found


VideoOption = Annotated[Path, typer.Option(help="A video file or a folder of frames.")]
VideosOption = Annotated[
    list[Path],
    typer.Option(
        metavar="<path>...",
        help="A video file or a folder of frames. Give several, or a wildcard.",
        callback=matching,
    ),
]
OutOption = Annotated[
    Path | None, typer.Option(help="The result folder.", show_default="./NAME.c2f")
]
OutsOption = Annotated[
    Path | None,
    typer.Option(
        help="The result folder; with several videos, their parent.", show_default="./NAME.c2f"
    ),
]
CacheOption = Annotated[
    Path | None, typer.Option(help="The cache folder.", show_default="in the result folder")
]
WorkflowOption = Annotated[str, typer.Option(metavar="NAME|FILE", help=_WORKFLOWS)]
LastWorkflowOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|FILE", help=_WORKFLOWS, show_default="the last run's"),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="STAGE.PARAM=VALUE",
        help="Change a parameter. Repeatable.",
        autocompletion=complete_setting,
    ),
]
StartOption = Annotated[
    str | None, typer.Option(metavar="T", help="The first frame (120) or its time (4.0s, 1:05).")
]
EndOption = Annotated[
    str | None, typer.Option(metavar="T", help="The last frame or its time, included.")
]
FpsOption = Annotated[
    float | None, typer.Option(help="Frames a second of a folder of frames.", show_default="30")
]
WorkersOption = Annotated[
    int | None, typer.Option(help="Threads to compute on.", show_default="one for each core")
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Compute on this Dask cluster, with a shared --cache."),
]
ReplaceOption = Annotated[
    bool, typer.Option("--overwrite", help="Let --to replace a file that c2f did not draw.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON to standard output.")]


def parse_settings(assignments: list[str] | None) -> dict[str, object]:
    """Values stay text for the parameter's model to read, except lists such as [1, 2]."""
    from c2f.errors import InputError

    settings: dict[str, object] = {}
    given: dict[str, str] = {}
    for assignment in assignments or ():
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set {assignment} has no value. Write stage.param=value.")
        if given.setdefault(name, value) != value:
            raise InputError(
                f"--set gives {name} both {given[name]} and {value}. "
                "Give one, or compare them with `c2f graph sweep`."
            )
        settings[name] = value
        if value.startswith("["):
            with suppress(ValueError):
                settings[name] = json.loads(value)
    return settings


def parse_pixels(option: str, text: str, form: str = "x,y") -> list[float]:
    """As many numbers as `form` has names, between commas and perhaps in brackets."""
    from c2f.errors import InputError

    parts, count = text.strip().removeprefix("(").removesuffix(")").split(","), form.count(",") + 1
    if len(parts) != count or not all(_PIXEL.fullmatch(part.strip()) for part in parts):
        example = ",".join(["640", "360", "900", "500"][:count])
        raise InputError(
            f"Cannot read {option} {text!r}. Give {form} in pixels, such as {example}."
        )
    return [float(part) for part in parts]


def shortened(path: Path) -> Path:
    """The path as the user would type it here."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
