"""Which clips each stage computes, given what the user has corrected, picked and chosen."""

from collections.abc import Collection, Iterable, Sequence

from c2f.pipeline.clips import Clips
from c2f.stages.contract.objects import Choice, Pick, needs_finding
from c2f.stages.contract.strokes import Correction
from c2f.stages.marks import MARKS
from c2f.workflows.stage import Stage
from c2f.workflows.workflow import ESSENTIAL, Workflow

type Only = dict[str, Collection[int] | None]
"""For each stage, the clips that it computes, or None for all."""


def clips_to_compute(
    workflow: Workflow,
    frames: range,
    corrections: Sequence[Correction],
    picks: Sequence[Pick],
    choices: Sequence[Choice],
) -> Only:
    """The corrections and picks are those that lie within `frames`."""
    has = {"picks": bool(picks), "choices": bool(choices)}
    followed = [each for each in corrections if each.reach != 0]

    def own(stage: Stage) -> Collection[int] | None:
        if stage.wiring.needs and not any(has[need] for need in stage.wiring.needs):
            return ()
        if stage.product is MARKS:
            return _covering((range(each.frame, each.frame + 1) for each in followed), frames)
        if stage.scan and "corrections" in stage.arguments:
            some = followed if stage.is_built_in else corrections
            return _covering((_ahead(each, frames, stage.scan) for each in some), frames)
        return None

    only = {name: own(stage) for name, stage in workflow.stages.items()}
    return _without_finding(workflow, only) if picks and not needs_finding(choices) else only


def _without_finding(workflow: Workflow, only: Only) -> Only:
    """Skip the stages that find the subject, and those whose products only they read.

    Nothing is skipped if a stage of the user's would miss an input.
    """
    stages, fewer = workflow.stages, dict(only)
    for name, stage in reversed(list(stages.items())):
        readers = [other for other in stages if name in workflow.inputs(other)]
        working = [stages[other] for other in readers if fewer[other] is None or fewer[other]]
        if stage.wiring.finds and not all(reader.is_built_in for reader in working):
            return only
        if stage.wiring.finds or (readers and not working and name not in ESSENTIAL):
            fewer[name] = ()
    return fewer


def _ahead(correction: Correction, frames: range, way: str) -> range:
    """The frames from a correction's own to the end of its reach, in one direction."""
    reached, own = correction.reached(frames), correction.frame
    return range(own, reached.stop) if way == "forward" else range(reached.start, own + 1)


def _covering(spans: Iterable[range], frames: range) -> set[int]:
    """The clips that hold any frame of the spans."""
    rows = (range(span.start - frames[0], span.stop - frames[0]) for span in spans)
    return {clip for each in rows for clip in Clips(len(frames)).covering(each)}
