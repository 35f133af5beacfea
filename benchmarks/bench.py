"""What the cases share: their settings, a scratch folder, and a way to measure a command."""

import json
import math
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

from benchmarks import videos
from c2f.pipeline.storage.store import folder_size

C2F = (sys.executable, "-c", "from c2f.cli.main import main; main()")
SAMPLE_SECONDS = 0.02

type Row = dict[str, object]


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str


@dataclass(frozen=True)
class Run:
    """A `c2f graph run` with an empty cache, from the process's start to its end."""

    frames: int
    usage: Usage
    cache_bytes: int

    def row(self) -> Row:
        usage = self.usage
        return {
            "frames": self.frames,
            "seconds": usage.seconds,
            "frames/s": self.frames / usage.seconds,
            "cores busy": usage.cpu_seconds / usage.seconds,
            "peak MB": usage.peak_bytes / 1e6,
            "cache MB/frame": self.cache_bytes / 1e6 / self.frames,
        }


@dataclass(frozen=True)
class Bench:
    folder: Path
    workflow: str
    scale: float
    own_video: Path | None
    davis: Path | None
    baseline: str

    def frames(self, count: int) -> int:
        return max(math.ceil(count * self.scale), 2)

    def generated(self, size: str, frames: int) -> Path:
        """A generated video of `frames` times --scale, or up to one period of its scene longer."""
        path = self.folder / f"{size}-{frames}.mp4"
        return videos.generated(path, videos.SIZES[size], self.frames(frames))

    def video(self, frames: int) -> Path:
        """The user's video, or else a generated one of this length at 480p."""
        if self.davis:
            return videos.joined(self.folder / "joined.mp4", self.davis, min(self.scale, 1))
        return self.own_video or self.generated("480p", frames)

    def warm_up(self) -> None:
        """Compile the kernels, which only the first run after installing does."""
        self.run(videos.generated(self.folder / "warm.mp4", (160, 90), 10))

    def run(self, video: Path, *options: object) -> Run:
        out = self.folder / "run.c2f"
        places = ["--video", video, "--out", out, "--workflow", self.workflow]
        usage = measure([*C2F, "graph", "run", *places, "--json", *options])
        cache_bytes = folder_size(out / "cache.zarr")
        shutil.rmtree(out, ignore_errors=True)
        return Run(json.loads(usage.output)["frames"], usage, cache_bytes)


def measure(command: Sequence[object]) -> Usage:
    """Run a command. Its memory and CPU time are sampled, as only that works on every system."""
    cpu, peak = 0.0, 0
    with TemporaryFile() as output, TemporaryFile() as errors:
        started = time.perf_counter()
        process = psutil.Popen([str(word) for word in command], stdout=output, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.Error):
                # On Windows, a virtual environment's python is a launcher with a child.
                family = [process, *(process.children() if psutil.WINDOWS else ())]
                cpu = sum(sum(each.cpu_times()[:2]) for each in family)
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(SAMPLE_SECONDS)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.stderr.buffer.write(errors.read())
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return Usage(seconds, cpu, peak, output.read().decode(errors="replace"))


def timed(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started
