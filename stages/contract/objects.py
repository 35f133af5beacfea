"""Objects: how stages pass them on, and how a user points one out or chooses among them."""

from collections.abc import Sequence

from pydantic import Field

from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.products import MAIN, Layout, Product

IDS = 256
"""An id fits a byte. 0 is the background."""
LAST_FOUND = 127
"""Objects that c2f finds by itself have the ids 1 to this one, in turn."""
LAST_ID = 254
"""DAVIS keeps 255 for pixels that nobody labelled."""
MOST_OBJECTS = 16
"""At most this many objects are followed at once without having been picked."""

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
CROWDED = Layout("", "bool", f"Whether there were more than {MOST_OBJECTS} objects to follow.")
"""With an array "crowded" of this layout, `found` makes a run say that it met the limit."""
PICKED = Product(
    "picked", {MAIN: Layout("h w", "uint8", "The id of the picked object at the pixel, or 0.")}
)
OBJECTS = Product(
    "objects",
    {
        MAIN: Layout("h w", "uint8", "The id of the found or picked object at the pixel, or 0."),
        "areas": Layout("256", "int32", "For each id, how many working pixels its object covers."),
        "kinds": FOUND.arrays["kinds"],
        "kept": Layout("256", "bool", "For each id, whether its object is seen and kept."),
    },
)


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


class Reference(Parameters):
    """An object, described so that it is found again when the automatic ids are others."""

    first: int = Field(default=0, ge=0)
    last: int = Field(default=0, ge=0)
    """The frames of its shot that the run had, or for a picked object the pick's frame."""
    pick: int | None = Field(default=None, ge=1, le=LAST_ID)
    """Its id, if it was picked."""
    places: tuple[tuple[int, int, int], ...] = ()
    """If it was found: the frame, x and y of a point deep inside it, every few frames."""


class Choice(Parameters):
    """A user's decision to keep or drop an object. A later one overrules an earlier one."""

    keep: bool
    of: Reference | None = None
    """None stands for every object that was not picked."""
    unseen: bool = False
    """Whether all of those were dropped before any run had shown them."""


def needs_finding(choices: Sequence[Choice]) -> bool:
    """Whether the user has any use for the objects that c2f finds by itself."""
    about_found = [each for each in choices if not (each.of and each.of.pick)]
    return not (about_found and about_found[-1].unseen)
