"""Which clips each stage computes, given what the user has corrected, picked and chosen."""

from collections.abc import Collection, Sequence

from c2f.pipeline.clips import Clips
from c2f.stages.contract.objects import Choice, Pick, needs_finding
from c2f.stages.contract.strokes import Correction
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

    def own(stage: Stage) -> Collection[int] | None:
        if stage.wiring.needs and not any(has[need] for need in stage.wiring.needs):
            return ()
        if stage.scan and "corrections" in stage.arguments:
            return _reached(corrections, frames, stage.scan == "forward")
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


def _reached(corrections: Sequence[Correction], frames: range, is_forward: bool) -> set[int]:
    """The clips from each correction to the end of its shot, or to its start."""
    clips: set[int] = set()
    for each in corrections:
        last = frames[-1] if each.last is None else min(each.last, frames[-1])
        start, end = (each.frame, last) if is_forward else (each.first, each.frame)
        rows = range(max(start - frames[0], 0), end - frames[0] + 1)
        clips.update(Clips(len(frames)).covering(rows))
    return clips
