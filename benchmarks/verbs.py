"""Every verb, through the command line and through the Python API."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import c2f
from benchmarks.bench import C2F, Bench, Row, measure, timed
from c2f.demo.showcase import show
from c2f.media.video import open_video
from c2f.pipeline.clips import LENGTH as CLIP
from c2f.results.folder import default_name
from c2f.scoring.datasets import folders
from c2f.scoring.evaluation import evaluate
from c2f.viewer.server import serving

SMOOTHNESS = "grabcut.smoothness"


def verbs(bench: Bench) -> Iterator[Row]:
    """seconds for each verb on two clips; the API's are without start-up"""
    video, end = bench.video(2 * CLIP).absolute(), bench.frames(2 * CLIP) - 1
    flow = str(Path(bench.workflow).absolute()) if Path(bench.workflow).exists() else bench.workflow
    shell, python, data = (bench.folder / name for name in ("shell", "python", "data"))
    first = c2f.run(video, flow, out=bench.folder / "first.c2f", end=end)
    c2f.compose(first, data / "frames")
    shutil.copytree(first.folder / "masks", data / "truth")
    width, height = open_video(video).size
    point, cache = (width // 8, height // 8), Path(default_name(video), "cache.zarr")
    on, how = ["--video", video], ["--workflow", flow]
    same = [*on, *how, "--end", end]

    def run(settings: dict[str, object]) -> object:
        return c2f.run(video, flow, settings, end=end)

    def job() -> c2f.Job:
        return c2f.Job.open(video, flow, end=end)

    steps: list[tuple[str, list[object], Callable[[], object] | None]] = [
        ("--help", [], None),
        ("graph show", [*how], lambda: c2f.Workflow.load(flow)),
        ("graph run --dry-run", same, lambda: c2f.Runner().forecast([job()])),
        ("graph run", same, lambda: run({})),
        ("graph run", same, lambda: run({})),
        ("graph status", same, lambda: c2f.stage_status(job())),
        (f"graph run --set {SMOOTHNESS}=21", same, lambda: run({SMOOTHNESS: 21})),
        (
            f"graph sweep --set {SMOOTHNESS}=22,23",
            same,
            lambda: c2f.sweep(job(), {SMOOTHNESS: [22, 23]}, to=Path("sheet.png")),
        ),
        ("inspect trimap --to a.png", on, lambda: c2f.inspect("trimap", video, to="a.png")),
        ("inspect flow --to a.mp4", on, lambda: c2f.inspect("flow", video, to="a.mp4")),
        ("export --to a.mov", on, lambda: c2f.export(c2f.load(video), "a.mov")),
        ("export --to a.webm", on, lambda: c2f.export(c2f.load(video), "a.webm")),
        ("export --to a.gif", on, lambda: c2f.export(c2f.load(video), "a.gif")),
        ("export --to pngs", on, lambda: c2f.export(c2f.load(video), "pngs")),
        ("compose --to b.mp4", on, lambda: c2f.compose(c2f.load(video), "b.mp4")),
        (
            f"correct --frame 1 --keep {point[0]},{point[1]}",
            on,
            lambda: c2f.correct(video, 1, keep=[point]),
        ),
        ("correct --undo", on, lambda: c2f.undo(video)),
        ("cache list", on, lambda: c2f.list_cache(cache)),
        ("cache prune", on, lambda: c2f.prune_cache(cache)),
        ("eval folders", [data, *how], lambda: evaluate(folders(data), flow)),
        ("demo", [*how], lambda: show(Path("demo"), flow)),
    ]
    shell.mkdir()
    python.mkdir()
    previous = ""
    for words, options, call in steps:
        with chdir(shell):
            usage = measure([*C2F, *words.split(), *options])
        row: Row = {"verb": words + " (cached)" * (words == previous), "command": usage.seconds}
        row["peak MB"], previous = usage.peak_bytes / 1e6, words
        with chdir(python):
            row |= {"API": timed(call)} if call else {}
        yield row
    with chdir(shell):
        command = _view_from_the_shell(video)
    with chdir(python):
        api = _view(video)
    yield {"verb": "view, until it answers", "command": command, "API": api}


def _view_from_the_shell(video: Path) -> float:
    command = [*C2F, "view", "--no-browser", "--video", str(video)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as viewer:
        try:
            lines = viewer.stdout or iter(())
            return timed(lambda: _ask(next(iter(lines)).decode().strip()))
        finally:
            viewer.kill()


def _view(video: Path) -> float:
    with ExitStack() as stack:
        return timed(lambda: _ask(stack.enter_context(serving(video)).url))


def _ask(url: str) -> None:
    build_opener(ProxyHandler({})).open(urljoin(url, "api/setup")).close()
