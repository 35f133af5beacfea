"""A simulated user who sees the truth, and mends a sequence one act at a time."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from c2f.corrections.adopting import within
from c2f.corrections.assigning import assigned
from c2f.objects.choosing import dropping_all, with_step
from c2f.objects.history import Step
from c2f.objects.listing import reference_of
from c2f.objects.picking import pick_step, preview_pick
from c2f.results.result import Result
from c2f.runs.job import Job
from c2f.runs.runner import Runner
from c2f.scoring.acts import Act, Choosing, Picking, Sight
from c2f.scoring.datasets import Annotated
from c2f.scoring.scores import Values, check_size
from c2f.stages.contract.objects import Choice
from c2f.stages.contract.strokes import Correction
from c2f.stages.contract.types import Bools
from c2f.stages.imaging.arrays import overlap


@dataclass(frozen=True)
class User:
    """Its methods need the job's products in the cache."""

    sequence: Annotated
    job: Job
    spurned: set[tuple[int, type]] = field(default_factory=set)
    """The frame and the kind of each act that was taken back."""

    def attempt(self) -> Attempt:
        """The most promising act on the worst frame, of a kind that has not failed there."""
        job, result = self.job, self.job.result()
        j, wrong = self.errors
        frame = list(self.sequence.truth_files)[np.argmax(wrong * (1 - j))]
        sight = Sight(
            frame,
            self.sequence.labels(frame),
            self._mask(result, frame),
            result.at("objects", frame),
            result.at("objects", frame, "kept"),
            lambda pick: preview_pick(job, frame, at=pick.on, box=pick.box),
        )
        for act in sight.acts():
            if (tried := (frame, type(act))) not in self.spurned:
                return Attempt(self, _after(act, frame, job, result), tried)
        return Attempt(self, job, None)

    @cached_property
    def errors(self) -> tuple[Values, Values]:
        """Each annotated frame's J, and its number of wrong pixels."""
        result, rows = self.job.result(), []
        for frame in self.sequence.truth_files:
            mask, truth = self._mask(result, frame), self.sequence.truth(frame)
            rows.append((overlap(mask, truth), np.count_nonzero(mask != truth)))
        j, wrong = np.array(rows, np.float64).T
        return j, wrong

    def _mask(self, result: Result, frame: int) -> Bools:
        mask, void = result.at("masks", frame) > 0, self.sequence.void(frame)
        check_size(self.sequence, frame, void.shape, mask.shape)
        return np.asarray(mask & ~void)


@dataclass(frozen=True)
class Attempt:
    before: User
    job: Job
    """With the act."""
    tried: tuple[int, type] | None
    """The act's frame and kind, or None if no act promised anything."""

    def judged(self) -> User:
        """The user with the act if it has raised the sequence's J, and else without it."""
        if self.tried:
            after = replace(self.before, job=self.job)
            if after.errors[0].mean() > self.before.errors[0].mean():
                return after
            self.before.spurned.add(self.tried)
        return self.before


def _after(act: Act, frame: int, job: Job, result: Result) -> Job:
    """The job with what the act's command would save."""
    if isinstance(act, Choosing):
        meant = (o for o in result.objects if frame in o.shot and o.id in act.keep + act.drop)
        choices = (Choice(keep=o.id in act.keep, of=reference_of(result, o)) for o in meant)
        return with_step(job, Step(choices=tuple(choices)))
    if isinstance(act, Picking):
        step = pick_step(job, frame, Runner(1), at=act.pick.on, box=act.pick.box)
        others = Step(choices=dropping_all(job.decisions) if act.only else ())
        choices_left = others.without(step.replaces).choices
        return with_step(job, step.model_copy(update={"choices": choices_left}))
    new = within(result.shot(frame), job.video.frames, Correction(frame=frame, strokes=(act,)))
    return replace(job, corrections=(*job.corrections, assigned(new, result)))
