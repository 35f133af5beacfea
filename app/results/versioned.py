"""JSON files that state the version of their format."""

import json
import re
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ValidationError

from c2f.errors import InputError


class _Stated(BaseModel):
    """All that can be read of a file before its version is known."""

    format: int


class Versioned(BaseModel):
    """A JSON file of the result folder."""

    NEWEST: ClassVar[int] = 1
    """The highest format that this c2f reads."""

    format: int = 1

    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            content = json.loads(path.read_bytes(), object_pairs_hook=_without_loss)
            if _Stated.model_validate(content).format <= cls.NEWEST:
                return cls.model_validate(content)
        except FileNotFoundError, NotADirectoryError:
            return None
        except ValueError as error:
            raise InputError(
                f"{path} is damaged or is not c2f's: {_fault(error)}. "
                "Repair or move it, or choose another --out."
            ) from error
        raise InputError(f"{path} was written by a newer c2f. Upgrade c2f to use it.")


def _without_loss(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object. Two lists under one video's digest are joined; any other clash is refused."""
    content: dict[str, Any] = {}
    for key, value in pairs:
        earlier = content.setdefault(key, value)
        if earlier is value or earlier == value:
            continue
        if not (re.fullmatch("[0-9a-f]{32}", key) and type(earlier) is type(value) is list):
            raise ValueError(f"{key!r} is given twice in one place, with different values")
        earlier += value
    return content


def _fault(error: ValueError) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        if not first["loc"]:
            return "it is not a JSON object"
        return f"at {'.'.join(map(str, first['loc']))!r}, {first['msg'].lower()}"
    return str(error)
