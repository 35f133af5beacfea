"""List a run's objects, and find those that a user means by an id, a name or a place."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from c2f.corrections.checks import check_points
from c2f.errors import InputError
from c2f.stages.contract.kinds import KINDS
from c2f.stages.contract.objects import IDS, Reference
from c2f.stages.contract.products import MAIN
from c2f.stages.contract.shots import spans
from c2f.stages.imaging.arrays import size_of
from c2f.stages.labelling.maps import rescaled
from c2f.stages.labelling.places import STEP, Ballot, places_of

if TYPE_CHECKING:
    from c2f.results.result import Result

PLACE = re.compile(r"([0-9]{1,9}):(-?[0-9]{1,9}):(-?[0-9]{1,9})")
LISTED_IN_ERRORS = 8

type Selector = int | str
"""An id, a name, or "FRAME:x:y" for the object at that place."""


@dataclass(frozen=True)
class Object:
    id: int
    name: str
    """Its kind, unless the user has named it."""
    kind: str
    first: int
    last: int
    """The first and last frames on which it is seen."""
    kept: bool
    shot: range
    """The frames of its shot. In another shot, the same id may be another object's."""
    pick: Reference | None = None
    """Its pick, if it has one."""


def shots_of(result: Result) -> list[range]:
    return [result.record.frames[span] for span in spans(whole_array(result, "shots", MAIN))]


def objects_of(result: Result) -> tuple[Object, ...]:
    """Shot by shot and by id, with those that are dropped or left out."""
    areas, kinds, kept = (
        whole_array(result, "objects", name) for name in ("areas", "kinds", "kept")
    )
    listed = []
    for shot in shots_of(result):
        rows = slice(result.row(shot[0]), result.row(shot[-1]) + 1)
        picks = {each.pick: each for each in result.record.picks if each.first in shot}
        for number in np.flatnonzero(areas[rows].any(axis=0)).tolist():
            seen = np.flatnonzero(areas[rows, number])
            kind = KINDS[np.bincount(kinds[rows, number][seen]).argmax()]
            extent, is_kept = (shot[seen[0]], shot[seen[-1]]), bool(kept[rows, number].any())
            listed.append(Object(number, kind, kind, *extent, is_kept, shot, picks.get(number)))
    for each in result.record.names:
        meant = _meant(result, listed, each.of)
        listed = [replace(thing, name=each.name) if thing in meant else thing for thing in listed]
    return tuple(listed)


def select(result: Result, selectors: Iterable[Selector] | Selector) -> list[Object]:
    """Every object that any of the selectors means. Text may hold several, between commas."""
    found: dict[Object, None] = {}
    for selector in [selectors] if isinstance(selectors, str | int) else selectors:
        text = str(selector).strip()
        is_a_name = any(each.name.casefold() == text.casefold() for each in result.objects)
        for part in [text] if is_a_name else text.split(","):
            found |= dict.fromkeys(_selected(result, part.strip()))
    return list(found)


def reference_of(result: Result, thing: Object) -> Reference:
    """What finds the object again under other parameters, or in another range or workflow."""
    if thing.pick:
        return thing.pick
    frames = (f for f in range(thing.first, thing.last + 1) if f == thing.first or not f % STEP)
    seen = (f for f in frames if result.at("objects", f, "areas")[thing.id])
    places = places_of(thing.id, ((f, result.at("objects", f)) for f in seen), result.video.size)
    return Reference(first=thing.shot[0], last=thing.shot[-1], places=places)


def _selected(result: Result, text: str) -> list[Object]:
    listed = result.objects
    if place := PLACE.fullmatch(text):
        frame, x, y = map(int, place.groups())
        check_points([(x, y)], result.video.size)
        ids = result.at("objects", frame)
        x, y = rescaled((x, y), result.video.size, size_of(ids))
        found = [each for each in listed if each.id == ids[y, x] and frame in each.shot]
    else:
        key = text.lstrip("0") if text.isdecimal() else text.casefold()
        found = [each for each in listed if key in (str(each.id), each.name.casefold())]
    if found:
        return found
    known = [f"{each.id} ({each.name})" for each in listed]
    shown = ", ".join(known[:LISTED_IN_ERRORS]) + " and more" * (len(known) > LISTED_IN_ERRORS)
    advice = f"Choose from {shown}, or add it" if known else "The video has none. Add one"
    raise InputError(f"There is no object {'at ' * bool(place)}{text!r}. {advice} with `c2f pick`.")


def _meant(result: Result, listed: list[Object], reference: Reference) -> list[Object]:
    if reference.pick:
        return [each for each in listed if each.pick == reference]
    ballot, found = Ballot(reference, result.video.size), [each for each in listed if not each.pick]

    def winners(shot: range) -> Iterator[Object]:
        votes = (ballot.votes(f, result.at("objects", f)) for f in shot if ballot.counts(f))
        has_won = ballot.winners(sum(votes, np.zeros((2, IDS), np.int32)))
        return (each for each in found if each.shot == shot and has_won[each.id])

    return [each for shot in {each.shot for each in found} for each in winners(shot)]


def whole_array(result: Result, stage: str, array: str) -> NDArray[Any]:
    """A small array of all the run's frames."""
    entry = result.entry(stage)
    return np.concatenate([entry.read(array, clip) for clip in result.clips])
