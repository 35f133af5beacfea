"""Parameters of every kind, as the viewer's form and `graph show` describe them."""

from enum import StrEnum
from pathlib import Path

from pydantic import BaseModel, Field

from c2f.cli.show import _range
from c2f.viewer.controls import controls


class Side(StrEnum):
    """A description that the field's own replaces."""

    LEFT = "left"
    RIGHT = "right"


class Model(BaseModel):
    side: Side | None = Field(default=None, description="Which side.")
    count: int | None = Field(default=3, ge=1, le=9)
    either: Side | float = 1
    files: tuple[Path, ...] = ()


def test_references_and_optional_values_are_spelt_out():
    found = controls(Model)
    assert (found["side"]["enum"], found["side"]["description"]) == (list(Side), "Which side.")
    assert (found["count"]["type"], found["count"]["default"]) == ("integer", 3)
    assert [name for name, control in found.items() if control["readOnly"]] == ["files"]
    ranges = ["left, right", "1 to 9", "left, right or any number", "any array"]
    assert list(map(_range, found.values())) == ranges
