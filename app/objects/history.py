"""What the user has decided about a video's objects, step by step, and what of it still holds."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

from pydantic import Field

from c2f.stages.contract.objects import Choice, Pick, Reference
from c2f.stages.contract.parameters import Parameters


class Name(Parameters):
    name: str = Field(min_length=1)
    of: Reference


class Step(Parameters):
    """What one command did, which is undone as a whole."""

    replaces: tuple[Reference, ...] = ()
    """Earlier picks that no longer count."""
    picks: tuple[Pick, ...] = ()
    choices: tuple[Choice, ...] = ()
    names: tuple[Name, ...] = ()

    def without(self, picks: Collection[Reference]) -> Step:
        """The step without these picks, and without what it says about them."""
        return Step(
            replaces=self.replaces,
            picks=tuple(each for each in self.picks if reference_to(each) not in picks),
            choices=tuple(each for each in self.choices if each.of not in picks),
            names=tuple(each for each in self.names if each.of not in picks),
        )


@dataclass(frozen=True)
class Decisions:
    """Each is oldest first. Only the picks and the choices enter a key."""

    picks: tuple[Pick, ...] = ()
    choices: tuple[Choice, ...] = ()
    names: tuple[Name, ...] = ()

    @classmethod
    def after(cls, steps: Iterable[Step]) -> Self:
        """A pick that is replaced takes its choices and names with it."""
        now = cls()
        for step in steps:
            old = Step(picks=now.picks, choices=now.choices, names=now.names).without(step.replaces)
            now = cls(old.picks + step.picks, old.choices + step.choices, old.names + step.names)
        return now


def reference_to(pick: Pick) -> Reference:
    return Reference(first=pick.frame, last=pick.frame, pick=pick.id)
