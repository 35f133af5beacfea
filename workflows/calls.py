"""Call a stage's function for one clip: gather its arguments and check what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import cv2
from numpy.typing import NDArray

from c2f.pipeline.code import code_digest
from c2f.pipeline.errors import CacheError
from c2f.pipeline.graph import Read, clips_of, frames_of
from c2f.stages.clip import Clip
from c2f.stages.strokes import Correction
from c2f.workflows.footage import Footage
from c2f.workflows.products import MAIN, Layout, checked
from c2f.workflows.stage import Stage


def modules_of(stage: Stage) -> tuple[str, ...]:
    """The modules whose code decides what a stage computes."""
    reading = ["c2f.media.video"] if "video" in stage.arguments else []
    return stage.module, stage.function.__module__, *reading


@dataclass(frozen=True)
class Call:
    stage: Stage
    sources: Mapping[str, tuple[str, str, Layout]]
    footage: Footage
    corrections: Mapping[int, Sequence[Correction]]
    """By clip."""
    code: str

    def __call__(self, number: int, read: Read) -> dict[str, NDArray[Any]]:
        stage, video = self.stage, self.footage.video
        _check_code(modules_of(stage), self.code)
        cv2.setNumThreads(1)
        clip = self._clip(number)
        lengths = {"W": clip.size[0], "H": clip.size[1]}
        arguments: dict[str, object] = {}
        for argument, (source, array, layout) in self.sources.items():
            arguments[argument] = values = read(source, array)
            if values is not None:
                layout.bind(values.shape[1:], lengths)
        supplied = {
            "params": stage.params,
            "clip": clip,
            "video": partial(video.read, clip.frames[clip.own]),
            "corrections": self.corrections.get(number, ()),
            "carry": read(stage.name, MAIN) if stage.wiring.scan else None,
        }
        arguments |= {name: value for name, value in supplied.items() if name in stage.arguments}
        returned = stage.function(**arguments)
        return checked(stage.name, stage.product, returned, len(clip.indices), lengths)

    def _clip(self, number: int) -> Clip:
        video = self.footage.video
        own = frames_of(number, len(video.frames))
        reach = frames_of(number, len(video.frames), self.stage.wiring.margin)
        frames = video.frames[reach.start : reach.stop]
        return Clip(
            frames=frames,
            own=slice(own.start - reach.start, own.stop - reach.start),
            table=number - clips_of(reach).start,
            times=video.times(frames),
            rate=video.rate,
            size=video.size,
        )


@cache
def _check_code(modules: tuple[str, ...], expected: str) -> None:
    """A worker that joins a cluster during a run has not been checked yet."""
    if code_digest(*modules) != expected:
        raise CacheError(
            f"A worker has other code for {modules[0]}. "
            "Install the same c2f, libraries and stages on every machine."
        )
