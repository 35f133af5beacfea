"""What `run.json` says about a run: enough to read its products without the code that made them."""

import json
import operator
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from c2f.errors import InputError
from c2f.pipeline.graph import Per

FORMAT = 1


class Versioned(BaseModel):
    """A JSON file of the result folder."""

    format: int = FORMAT

    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            content = json.loads(path.read_bytes())
            if operator.index(content["format"]) <= FORMAT:
                return cls.model_validate(content)
        except FileNotFoundError, NotADirectoryError:
            return None
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{path} is damaged or is not c2f's: {_fault(error)}. "
                "Repair or move it, or choose another --out."
            ) from error
        raise InputError(f"{path} was written by a newer c2f. Upgrade c2f to use it.")


def _fault(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"at {'.'.join(map(str, first['loc']))!r}, {first['msg'].lower()}"
    return str(error) if isinstance(error, ValueError) else 'its "format" is not a whole number'


class VideoRecord(BaseModel):
    path: str
    digest: str
    start: int
    end: int
    """The last frame."""
    is_whole: bool
    """Whether no range was asked for."""
    fps: float
    size: tuple[int, int]


class StageRecord(BaseModel):
    key: str
    product: str
    arrays: dict[str, Per]
    inputs: tuple[str, ...]
    only: list[int] | None
    """For a stage that skips clips, those that it computes."""
    params: dict[str, Any]
    recipe: dict[str, Any]
    """What went into the digests besides the inputs' digests and the corrections."""


class Record(Versioned):
    video: VideoRecord
    cache: str
    """Relative to the result folder if it lies inside."""
    workflow: str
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
