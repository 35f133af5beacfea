"""What `c2f export` and `c2f compose` share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from c2f.cli.batch import Item
from c2f.cli.display import bars, console, stage_bars

if TYPE_CHECKING:
    from pydantic import BaseModel

    from c2f.render.output import Output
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
SourceOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FULL",
        help="The full-size file of which --video is a proxy. It may hold {name}.",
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


def prepared(
    item: Item,
    output: Output,
    cache: Path | None,
    start: str | None,
    end: str | None,
    objects: list[str] | None,
) -> Result:
    """The result to write, with its range and objects, once its output is known to have room."""
    from c2f.objects.choosing import with_objects
    from c2f.render.export import BY_OBJECT
    from c2f.render.objects import whole_run
    from c2f.runs.runner import Runner

    replace(output, to=item.to).check()
    if item.source:
        check_exists("--source", item.source)
    result = _load_range(item.video, item.out, cache, start, end, output.fps)
    if not (objects or output.suffix in BY_OBJECT):
        return result
    whole = whole_run(result)
    with stage_bars() as show:
        _, only = with_objects(
            whole, lambda run: run.only(*objects) if objects else run, Runner(on_progress=show)
        )
    return replace(only, video=result.video)


def check_exists(option: str, path: Path) -> None:
    """Catch a mistyped name before the masks are computed."""
    from c2f.errors import InputError

    if not path.exists():
        raise InputError(f"There is no {path}. Give {option} a file or a folder of frames.")


def _load_range(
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


@contextmanager
def writing(result: Result, to: Path) -> Iterator[Callable[[int, int], None]]:
    """Yield an `on_progress` for an output, and close the video afterwards."""
    with result.video, bars() as show:
        yield lambda done, total: show(to.name, done, total)
    console.print(f"Wrote {to}.")


def remark_on_range(result: Result) -> None:
    """After a trial on a part of a video, say how to keep that range and how to extend it."""
    if result.record.video.is_whole:
        return
    frames, last = result.record.frames, len(result.video.source.timeline) - 1
    console.print(
        f"This run has only frames {frames[0]}-{frames[-1]} of 0-{last}, and the other commands "
        f"keep to them. To keep the range in `c2f graph run`, give --start {frames[0]} "
        f"--end {frames[-1]}. To extend it, run that with a wider range, or with none."
    )
