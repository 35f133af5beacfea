"""A simulated user who sees the truth, and mends a sequence one act at a time."""

from dataclasses import dataclass, field, replace
from functools import cached_property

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
from c2f.scoring.watching import Watched, known_mask
from c2f.stages.contract.objects import Choice
from c2f.stages.contract.strokes import Correction


@dataclass(frozen=True)
class User:
    """Its methods need the job's products in the cache."""

    sequence: Annotated
    job: Job
    spurned: list[tuple[int, Act]] = field(default_factory=list)
    """Each act that was taken back, with its frame."""

    def attempt(self) -> Attempt:
        """The most promising act on the worst frame, of a kind that has not failed there."""
        job, result, frame = self.job, self.job.result(), self.watched.worst_frame()
        sight = Sight(
            frame,
            self.sequence.labels(frame),
            known_mask(self.sequence, result, frame),
            result.at("objects", frame),
            lambda pick: preview_pick(job, frame, at=pick.on, box=pick.box),
        )
        choice = self.watched.choice(result.objects, frame)
        failed = {type(act) for at, act in self.spurned if at == frame or act == choice[1]}
        act = sight.best_act(choice, failed)
        return Attempt(self, _after(act, frame, job, result) if act else job, act)

    @cached_property
    def watched(self) -> Watched:
        return Watched.of(self.sequence, self.job.result())


@dataclass(frozen=True)
class Attempt:
    before: User
    job: Job
    """With the act."""
    act: Act | None
    """None if no act promised anything."""

    def judged(self) -> User:
        """The user with the act if it has raised the sequence's J, and else without it."""
        if self.act:
            after = replace(self.before, job=self.job)
            if after.watched.j > self.before.watched.j:
                return after
            self.before.spurned.append((self.before.watched.worst_frame(), self.act))
        return self.before


def _after(act: Act, frame: int, job: Job, result: Result) -> Job:
    """The job with what the act's command would save."""
    if isinstance(act, Choosing):
        choices = (Choice(keep=not o.kept, of=reference_of(result, o)) for o in act.switched)
        return with_step(job, Step(choices=tuple(choices)))
    if isinstance(act, Picking):
        step = pick_step(job, frame, Runner(1), at=act.pick.on, box=act.pick.box)
        others = Step(choices=dropping_all(job.decisions) if act.only else ())
        choices_left = others.without(step.replaces).choices
        return with_step(job, step.model_copy(update={"choices": choices_left}))
    new = within(result.shot(frame), job.video.frames, Correction(frame=frame, strokes=(act,)))
    return replace(job, corrections=(*job.corrections, assigned(new, result)))
