"""How a stage describes what it makes: each array's shape, type and meaning."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

MAIN = "data"
STATE = "state"
"""The array, if a scan's product has one, that the next clip gets as `carry` instead of MAIN."""


@dataclass(frozen=True)
class Layout:
    axes: str | None
    """After the axis of frames or clips: numbers, or names that agree wherever they occur."""
    dtype: str | None
    meaning: str
    per: Literal["frame", "clip"] = "frame"

    def bind(self, shape: tuple[int, ...], lengths: dict[str, int]) -> bool:
        """Record the named axes' lengths, and say whether the shape agrees with those known."""
        if self.axes is None:
            return True
        axes = self.axes.split()
        return len(axes) == len(shape) and all(
            length == (int(axis) if axis.isdigit() else lengths.setdefault(axis, length))
            for axis, length in zip(axes, shape, strict=True)
        )


@dataclass(frozen=True)
class Product:
    """A kind of result: one or more arrays, of which the main one is called "data"."""

    name: str
    arrays: Mapping[str, Layout]
