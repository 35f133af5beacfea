"""The edits made in the page, in order, so that each can be undone and redone in its place."""

from dataclasses import dataclass, field, replace
from typing import Any

from c2f.corrections.file import editing_all
from c2f.objects.history import Step
from c2f.pipeline.identity.digests import digest
from c2f.runs.job import Job
from c2f.stages.contract.strokes import Correction
from c2f.viewer.roster import Roster


@dataclass(frozen=True)
class Edit:
    """One entry of the corrections file comes or goes. What other programs put there stays."""

    text: str
    """What the user did, as in "drop dog"."""
    entry: Correction | Step
    place: int
    """Its index among the entries of its kind."""
    frame: int | None = None
    """Where it was made, if that matters."""
    adds: bool = True
    roster: Roster | None = None
    """The objects to show at once, if it changes them."""

    def save(self, job: Job) -> Job:
        """Change the file, and give the job that goes with it."""
        with editing_all(job.folder, job.video, job.footage.digest) as (corrections, steps):
            entries: list[Any] = steps if isinstance(self.entry, Step) else corrections
            if self.adds:
                entries.insert(self.place, self.entry)
            elif places := [i for i, each in enumerate(entries) if each == self.entry]:
                del entries[self.place if self.place in places else places[-1]]
        return replace(job, corrections=tuple(corrections), steps=tuple(steps))

    def opposite(self, before: Roster | None) -> Edit:
        """The edit that takes this one back. `before` is what was listed until this one."""
        return replace(self, adds=not self.adds, roster=before if self.roster else None)


@dataclass(frozen=True)
class History:
    undos: list[Edit] = field(default_factory=list)
    redos: list[Edit] = field(default_factory=list)
    """In both, the last edit is the one to make next."""

    def note(self, undo: Edit) -> None:
        self.undos.append(undo)
        self.redos.clear()


def correction_keys(job: Job) -> list[str]:
    """What the page calls each correction. A key stays the same when others are deleted."""
    digests = [digest(each.model_dump())[:12] for each in job.corrections]
    return [f"{each}-{digests[:place].count(each)}" for place, each in enumerate(digests)]
