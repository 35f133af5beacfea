"""What `run.json` says about a run: enough to read its products without the code that made them."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field

from c2f.pipeline.graph import Per
from c2f.results.versioned import Versioned
from c2f.workflows.binding.recipe import Recipe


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
    stages: dict[str, StageRecord]


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Each parameter that changed, as in "smoothness 50 → 80"."""
    keys = (key for key in {**old, **new} if old.get(key) != new.get(key))
    return [f"{key} {value_text(old.get(key))} → {value_text(new.get(key))}" for key in keys]


def value_text(value: object) -> str:
    """A parameter's value as `--set` takes it."""
    if value is None:
        return "unset"
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
