"""Tie a new correction's strokes to their objects, by a place on each."""

from c2f.errors import InputError
from c2f.objects.listing import Selector, select
from c2f.results.result import Result
from c2f.stages.contract.strokes import KEEP, Correction, Stroke
from c2f.stages.labelling.belonging import Things
from c2f.stages.labelling.places import places_of


def assigned(
    correction: Correction, result: Result, selector: Selector | None = None
) -> Correction:
    """The correction with each stroke tied to the selected object, given the run before it.

    Without a selector, a keep that is followed is tied to the kept object under it or beside it,
    so that it goes when that object is dropped.
    """
    frame = correction.frame
    things = Things(
        result.at("objects", frame), result.at("objects", frame, "kept"), result.video.size
    )
    named = 0 if selector is None else _named(result, selector, frame, things)

    def tied(stroke: Stroke) -> Stroke:
        is_followed_keep = stroke.sign == KEEP and correction.reach != 0
        if not (number := named or (is_followed_keep and things.owner(stroke))):
            return stroke
        [(_, x, y)] = places_of(number, [(frame, things.ids)], things.displayed)
        return stroke.model_copy(update={"object_at": (x, y)})

    return correction.model_copy(update={"strokes": tuple(map(tied, correction.strokes))})


def _named(result: Result, selector: Selector, frame: int, things: Things) -> int:
    seen = [o for o in select(result, selector) if frame in o.shot and o.id in things.ids]
    if not seen:
        raise InputError(
            f"The object {selector!r} is not on frame {frame}. "
            "Correct a frame that shows it, or pick it here with `c2f pick`."
        )
    if len(seen) > 1:
        ids = " or ".join(str(each.id) for each in seen)
        raise InputError(f"A correction belongs to one object, not to {selector!r}. Give {ids}.")
    if not seen[0].kept:
        raise InputError(f"The object {selector!r} is not kept. Keep it with `c2f objects --also`.")
    return seen[0].id
