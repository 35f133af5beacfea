"""Objects: how stages pass them on, and how a user points one out."""

from pydantic import Field

from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.products import MAIN, Layout, Product

IDS = 256
"""An id fits a byte. 0 is the background."""
LAST_FOUND = 127
"""Objects that c2f finds by itself have the ids 1 to this one, in turn."""
LAST_ID = 254
"""DAVIS keeps 255 for pixels that nobody labelled."""

type Point = tuple[int, int]
"""x and y, in the displayed frame's pixels."""

FOUND = Product(
    "found",
    {
        MAIN: Layout("h w", "uint8", "The id of the object at the pixel, or 0 if there is none."),
        "kinds": Layout("256", "uint8", "For each id, its object's place in the list of kinds."),
        "wanted": Layout(
            "256", "bool", "For each id, whether its object is kept unless the user says otherwise."
        ),
    },
)
"""Objects with their ids. A stage may add arrays of its own to these."""


class Pick(Parameters):
    """An object that a user pointed out on one frame, by clicks, a box or a mask."""

    id: int = Field(ge=1, le=LAST_ID)
    frame: int = Field(ge=0)
    on: tuple[Point, ...] = ()
    """Clicks on the object."""
    off: tuple[Point, ...] = ()
    """Clicks on what is not part of it."""
    box: tuple[int, int, int, int] | None = None
    """Left, top, right and bottom."""
    mask: str = Field(default="", pattern=r"^[0-9 ]*$")
    """Its mask at the displayed size as `run_lengths` writes it, or "" if there is none."""
