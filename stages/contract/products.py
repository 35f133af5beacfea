"""How a stage describes what it makes: each array's shape, type and meaning."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

MAIN = "data"
STATE = "state"
"""If a scan's product has an array of this name, the next clip gets it as `carry`, not MAIN."""


@dataclass(frozen=True)
class Layout:
    """One array of a product."""

    axes: str | None
    """The shape of one frame's or clip's part, as in "h w 3". None allows any shape.

    An axis is a number or a name. Axes with the same name must have the same length.
    """
    dtype: str | None
    """The NumPy type's name. None allows any type of number."""
    meaning: str
    """What the values mean, as `inspect` shows it."""
    per: Literal["frame", "clip"] = "frame"
    """Whether the array is stored for each frame, or once for each clip."""

    @property
    def axis_names(self) -> tuple[str | None, ...]:
        """None for an axis that is given as a number."""
        return tuple(None if axis.isdigit() else axis for axis in (self.axes or "").split())

    def shape_text(self, lengths: Mapping[str, int], *leading: int) -> str:
        """The shape for a message, with the known `lengths` in place of their axes' names."""
        axes = ["..."] if self.axes is None else self.axes.split()
        return f"({', '.join(map(str, [*leading, *(lengths.get(axis, axis) for axis in axes)]))})"

    def bind(self, shape: tuple[int, ...], lengths: dict[str, int]) -> bool:
        """Whether a shape fits, given the `lengths` of named axes. Adds those not yet known."""
        if self.axes is None:
            return True
        axes = self.axes.split()
        return len(axes) == len(shape) and all(
            length == (int(axis) if axis.isdigit() else lengths.setdefault(axis, length))
            for axis, length in zip(axes, shape, strict=True)
        )


CARRIED = Layout(None, "float32", "What the scan hands on to its next clip.", "clip")


@dataclass(frozen=True)
class Product:
    """A kind of result: one or more arrays, of which the main one is called "data"."""

    name: str
    arrays: Mapping[str, Layout]
