"""What `c2f export` and `c2f compose` share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from c2f.cli.display import bars, console, stage_bars

if TYPE_CHECKING:
    from pydantic import BaseModel

    from c2f.results.result import Result

GrowOption = Annotated[int, typer.Option(help="Pixels to move the edge out, or in if negative.")]
FeatherOption = Annotated[float, typer.Option(help="Pixels to blur the edge over, each way.")]
FrameOption = Annotated[
    int | None, typer.Option(metavar="N", help="Write only this frame, as a still.")
]
RateOption = Annotated[
    float | None,
    typer.Option(
        help="Conform to this constant rate. A folder of frames plays at it, every frame once.",
        show_default="the source's times",
    ),
]
SoundTrackOption = Annotated[
    int | None,
    typer.Option(metavar="N", help="Keep only this sound track, from 1.", show_default="all"),
]
ObjectOption = Annotated[
    list[str] | None,
    typer.Option(
        "--object",
        metavar="ID|NAME",
        help="Take only this object. Repeatable.",
        show_default="all that are kept",
    ),
]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace an existing output.")]


def checked[Model: BaseModel](model: type[Model], prefix: str = "--", /, **values: object) -> Model:
    """Build settings from options, and name the option whose value is out of range."""
    from pydantic import ValidationError

    from c2f.errors import InputError

    try:
        return model(**values)
    except ValidationError as error:
        first = error.errors()[0]
        option = f"{prefix}{first['loc'][0]}"
        raise InputError(f"Cannot use {option} {first['input']}. {first['msg']}.") from error


def load_range(
    video: Path,
    out: Path | None,
    cache: Path | None,
    start: str | None,
    end: str | None,
    fps: float | None,
) -> Result:
    """The last run, narrowed to a range. Without one, only that range is analysed."""
    import c2f
    from c2f.errors import InputError
    from c2f.runs.last import last_result

    with stage_bars() as show:
        if (start or end or fps) and not last_result(video, out=out, cache=cache):
            console.print("There is no run of this video yet; computing one.")
            result = c2f.run(
                video, out=out, cache=cache, start=start, end=end, fps=fps, on_progress=show
            )
            console.print(f"Using {result.folder}.")
            return result
        result = c2f.load(video, out=out, cache=cache, on_progress=show)
    timeline, last = result.video.source.timeline, result.video.frames[-1]
    if end and min(timeline.locate(end, "--end"), len(timeline) - 1) > last:
        raise InputError(f"The last run ends at frame {last}. Use `c2f graph run` to go further.")
    return replace(result, video=result.video.part(start, end))


def narrowed(result: Result, objects: list[str] | None) -> Result:
    """The result with only the objects that `--object` names, if it names any."""
    if not objects:
        return result
    from c2f.objects.choosing import with_objects
    from c2f.runs.runner import Runner

    with stage_bars() as show:
        _, only = with_objects(result, lambda run: run.only(*objects), Runner(on_progress=show))
    return replace(only, video=result.video)


@contextmanager
def writing(to: Path) -> Iterator[Callable[[int, int], None]]:
    """Yield an `on_progress` for an output."""
    with bars() as show:
        yield lambda done, total: show(to.name, done, total)
    console.print(f"Wrote {to}.")
