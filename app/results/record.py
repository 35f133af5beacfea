"""What `run.json` says about a run: enough to read its products without the code that made them."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from c2f.objects.history import Name, Step
from c2f.pipeline.clips import Clips
from c2f.pipeline.graph import Per
from c2f.pipeline.identity.digests import digest
from c2f.pipeline.storage.store import Entry
from c2f.results.versioned import Versioned
from c2f.stages.contract.objects import Reference
from c2f.stages.contract.products import MAIN
from c2f.stages.contract.strokes import Correction
from c2f.workflows.binding.recipe import Recipe
from c2f.workflows.stage import is_built_in


class VideoRecord(BaseModel):
    path: str
    digest: str
    start: int
    end: int
    """The last frame."""
    is_whole: bool
    """Whether the run covers every frame of the video."""
    fps: float
    size: tuple[int, int]


class StageRecord(BaseModel):
    key: str
    product: str
    arrays: dict[str, Per]
    """Whether each array is stored for each frame, or once for each clip."""
    meanings: dict[str, str] = Field(default_factory=dict)
    """What the values of each array mean. Empty in older records."""
    inputs: tuple[str, ...]
    only: list[int] | None
    """For a stage that skips clips, those that it computes."""
    params: dict[str, Any]
    recipe: Recipe


class Record(Versioned):
    video: VideoRecord
    cache: str
    """Relative to the result folder if it lies inside."""
    workflow: str
    clip: int = 30
    """Frames in a clip. Records that do not say were all written with 30."""
    corrections: int
    """How many lie on the run's frames."""
    corrections_digest: str | None = None
    """Of those. None in older records."""
    picks: tuple[Reference, ...] = ()
    names: tuple[Name, ...] = ()
    steps_digest: str = digest([])
    """Of the user's picks, choices and names."""
    settings: dict[str, Any] | None = None
    """The content of the run's settings file. None in older records."""
    stages: dict[str, StageRecord]

    @property
    def frames(self) -> range:
        return range(self.video.start, self.video.end + 1)

    @property
    def clips(self) -> Clips:
        """How the run divided its frames."""
        return Clips(len(self.frames), self.clip)

    def entry(self, cache: Path, stage: str) -> Entry:
        """The stage's place in the cache."""
        return Entry(cache, stage, self.stages[stage].key, self.stages[stage].arrays, self.clips)

    def shot(self, cache: Path, frame: int) -> range:
        """The frames between the cuts before and after this one."""
        entry = self.entry(cache, "shots")
        shots = np.concatenate([entry.read(MAIN, clip) for clip in self.clips]).cumsum()
        rows = np.flatnonzero(shots == shots[self.frames.index(frame)])
        return self.frames[rows[0] : rows[-1] + 1]

    def reflects(self, corrections: Iterable[Correction], steps: Iterable[Step]) -> bool:
        """Whether the run applied exactly these steps, and the corrections on its frames."""
        if self.steps_digest != digest_of(steps):
            return False
        count, found = summarise(corrections, self.frames)
        return count == self.corrections and self.corrections_digest in (None, found)

    def all_settings(self) -> dict[str, Any]:
        """The content of the run's settings file, or as much as an older record tells of it."""
        if self.settings is not None:
            return self.settings
        stages = self.stages.items()
        graph = {name: wiring for name, stage in stages if (wiring := _own_wiring(stage))}
        sections = {name: stage.params for name, stage in stages if stage.params}
        return {"extends": self.workflow, "graph": graph, **sections}


def summarise(corrections: Iterable[Correction], frames: range) -> tuple[int, str]:
    """How many of the corrections lie on these frames, and a digest of those."""
    own = [each.model_dump(exclude_defaults=True) for each in corrections if each.frame in frames]
    return len(own), digest(own)


def digest_of(steps: Iterable[Step]) -> str:
    return digest([step.model_dump(exclude_defaults=True) for step in steps])


def _own_wiring(stage: StageRecord) -> dict[str, Any]:
    """The `[graph.NAME]` table of a user's stage. It is empty for a built-in one."""
    recipe = stage.recipe
    if is_built_in(recipe["function"]):
        return {}
    margin, direction = recipe["reach"]
    scan = {"scan": "forward" if direction > 0 else "backward"} if direction else {}
    table = {"function": recipe["function"], "inputs": recipe["inputs"], "margin": margin, **scan}
    return table | {"product": stage.product}


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Each parameter that changed, as in "smoothness 50 → 80"."""
    keys = (key for key in {**old, **new} if old.get(key) != new.get(key))
    return [f"{key} {value_text(old.get(key))} → {value_text(new.get(key))}" for key in keys]


def value_text(value: object) -> str:
    """A parameter's value as `--set` takes it."""
    if value is None:
        return "unset"
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
