"""What the user does to the objects and their outlines: correct, choose, name, pick, undo."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from threading import Lock

from c2f.corrections.adopting import within
from c2f.corrections.assigning import assigned
from c2f.corrections.editing import added
from c2f.errors import InputError
from c2f.objects.choosing import checked_name
from c2f.objects.history import Name, Step
from c2f.objects.listing import Object, reference_of
from c2f.objects.picking import pick_step, preview_pick
from c2f.pipeline.errors import DamagedClip
from c2f.runs.runner import Runner
from c2f.stages.contract.objects import Choice, Point
from c2f.stages.contract.strokes import Correction
from c2f.stages.contract.types import Bytes
from c2f.viewer.history import Edit, correction_keys
from c2f.viewer.roster import Roster
from c2f.viewer.session import Session

type Corners = tuple[int, int, int, int]


@dataclass(frozen=True)
class Editor:
    """Each act is saved at once, and the session then computes its masks, from `frame` outward."""

    session: Session
    _turn: Lock = field(default_factory=Lock)
    """Keeps acts in order. The slow ones do not hold the session's lock, which the page needs."""

    def correct(self, correction: Correction) -> None:
        session, frame = self.session, correction.frame
        with self._turn, session.lock:
            session.shown.row(frame)
            # Before the cuts and objects are computed, a correction cannot be tied to them.
            with suppress(DamagedClip):
                correction = within(session.shown.shot(frame), session.job.video.frames, correction)
                if "objects" in session.shown.record.stages:
                    correction = assigned(correction, session.shown)
            job = added(session.job, correction)
            *earlier, saved = job.corrections
            session.history.note(Edit("the stroke", saved, len(earlier), frame, adds=False))
            session.masks.paint(job, frame)
            session.edited(job, frame)

    def delete(self, frame: int, key: str) -> None:
        """Delete a correction, unless it is already gone."""
        with self._turn, self.session.lock:
            if key in (keys := correction_keys(self.session.job)):
                gone = self.session.job.corrections[place := keys.index(key)]
                edit = Edit("deleting the correction", gone, place, gone.frame, adds=False)
                self.session.history.note(self._make(edit, frame))

    def choose(self, frame: int, key: str, keep: bool) -> None:
        masks = self.session.masks
        with self._turn:
            roster, thing = self._find(key)
            expected = roster.replacing(thing, replace(thing, kept=keep))
            # First, because describing the object reads all of its clips.
            masks.roster = expected
            self.session.changes.announce()
            try:
                step = Step(choices=(Choice(keep=keep, of=reference_of(roster.result, thing)),))
                text = f"{'keeping' if keep else 'dropping'} {thing.name}"
                self._add(text, step, frame, (roster, expected))
            except Exception:
                masks.roster = roster
                self.session.changes.announce()
                raise

    def rename(self, frame: int, key: str, name: str) -> None:
        with self._turn:
            (roster, thing), name = self._find(key), checked_name(name)
            step = Step(names=(Name(name=name, of=reference_of(roster.result, thing)),))
            expected = roster.replacing(thing, replace(thing, name=name))
            self._add(f"naming {name}", step, frame, (roster, expected))

    def forget(self, frame: int, key: str) -> None:
        """Take back the pick that made an object."""
        with self._turn:
            _, thing = self._find(key)
            if not thing.pick:
                raise InputError(f"{thing.name} was found, not picked. Drop it instead.")
            self._add(f"forgetting {thing.name}", Step(replaces=(thing.pick,)), frame)

    def pick(self, frame: int, at: list[Point], box: Corners | None) -> None:
        session = self.session
        with self._turn:
            while session.is_busy and not session.is_listed:  # What it replaces depends on them.
                session.changes.wait(session.changes.revision, 0.1)
                session.stop_if_closing()
            runner = Runner(session.resources.workers, None, lambda _: session.stop_if_closing())
            self._add("the pick", pick_step(session.job, frame, runner, at=at, box=box), frame)

    def preview(self, frame: int, at: Point) -> Bytes | None:
        """What a click would pick, or None if that would take long to find out."""
        if self.session.is_outdated or not self.session.is_listed:
            return None
        return preview_pick(self.session.job, frame, at=[at])

    def travel(self, frame: int, is_undo: bool) -> int:
        """Undo or redo. Returns the frame to show, so that nothing happens out of sight."""
        with self._turn, self.session.lock:
            history = self.session.history
            source, target = (history.undos, history.redos)[:: 1 if is_undo else -1]
            if not source:
                raise InputError(f"There is nothing to {'undo' if is_undo else 'redo'}.")
            edit = source[-1]
            if edit.frame is not None and edit.frame in self.session.job.video.frames:
                frame = edit.frame
            target.append(self._make(edit, frame))
            source.pop()
        return frame

    def _find(self, key: str) -> tuple[Roster, Object]:
        if not (roster := self.session.masks.roster):
            raise InputError("The objects are not listed yet. Update the masks.")
        return roster, roster.find(key)

    def _add(
        self, text: str, step: Step, frame: int, rosters: tuple[Roster, Roster] | None = None
    ) -> None:
        """Save a step. `rosters` are the objects before and after it, if those are known."""
        before, after = rosters or (None, None)
        with self.session.lock:
            place, made_on = len(self.session.job.steps), frame if step.picks else None
            undo = self._make(Edit(text, step, place, made_on, roster=after), frame)
            self.session.history.note(replace(undo, roster=before))

    def _make(self, edit: Edit, frame: int) -> Edit:
        """Returns the edit that takes this one back."""
        session = self.session
        session.shown.row(frame)
        job, before = edit.save(session.job), session.masks.roster
        session.masks.roster = edit.roster or before
        session.edited(job, frame)
        return edit.opposite(before)
