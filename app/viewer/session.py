"""One video in the viewer: what is shown, and the edits that change it."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event, RLock

from c2f.corrections.editing import repeats_last_run
from c2f.corrections.file import are_applied
from c2f.errors import InputError
from c2f.pipeline.errors import DamagedClip
from c2f.results.names import CORRECTIONS, RECORD, SETTINGS
from c2f.results.result import Result
from c2f.runs.job import Job
from c2f.runs.last import last_job, last_result
from c2f.viewer.changes import Changes
from c2f.viewer.controls import refuse_paths
from c2f.viewer.differences import changed_shares
from c2f.viewer.history import History
from c2f.viewer.masks import Masks
from c2f.viewer.messages import message_for
from c2f.viewer.roster import Roster
from c2f.viewer.update import Cancelled, Resources, Update
from c2f.workflows.workflow import Workflow

log = logging.getLogger(__name__)


class Session:
    """Shows the last run as it is. Only an edit, or the lack of any run, starts computing."""

    job: Job
    shown: Result
    """The last run or, once an update has started, the result that it is computing."""
    masks: Masks
    update: Update | None
    history: History
    changed: list[float] | None
    """For each frame, the share of its subject that the last edit changed, once that is known."""
    is_outdated: bool
    """Whether the job would give other masks than those shown."""
    error: str | None
    _complete: tuple[Result | None, list[str | None]]
    """The last result that had all of its masks, and their versions."""
    _stamps: dict[Path, int | None]
    """When each watched file last changed, to notice another program's changes."""

    def __init__(
        self,
        video: Path,
        out: Path | None,
        cache: Path | None,
        workers: int,
        workflow: str | None = None,
    ) -> None:
        self.changes, self.resources, self.lock = Changes(), Resources(workers), RLock()
        self.loads = 0
        """How often the video and the result folder have been read, or the workflow switched."""
        self.closing = Event()
        self._video, self._out, self._cache = video, out, cache
        self._left: dict[str, Workflow] = {}
        """Each workflow as it was tuned when the user switched to another."""
        self._load(workflow)

    def edited(self, job: Job, frame: int) -> None:
        """Compute a job whose corrections, picks or choices were just saved."""
        self._stamps |= _stamps(job.folder.path / CORRECTIONS)
        self.start(job, frame)

    def switch(self, frame: int, name: str) -> None:
        """Go on with a built-in workflow."""
        workflow = self._left.get(name) or Workflow.load(name)
        _ = replace(self.job, workflow=workflow).graph  # It may download a model, or be refused.
        with self.lock:
            self._left[self.job.workflow.base] = self.job.workflow
            self.loads += 1
            self.start(replace(self.job, workflow=workflow), frame)

    def set(self, frame: int, settings: Mapping[str, object]) -> None:
        with self.lock:
            refuse_paths(self.job.workflow, settings)
            self.start(replace(self.job, workflow=self.job.workflow.set(settings)), frame)

    def focus(self, frame: int) -> None:
        """Compute this frame next, if it is still waiting."""
        with self.lock:
            update, clip = self.update, self.shown.clip_of(frame)
            is_elsewhere = update and self.shown.clip_of(update.frame) != clip
            if self.is_busy and is_elsewhere and not self.fresh()[clip]:
                self.start(self.job, frame)

    def start(self, job: Job, frame: int) -> None:
        """Cancel any update, and begin one for this job."""
        with self.lock:
            self.shown.row(frame)
            if job is not self.job or not self.update:
                self.job, self.shown, self.changed = job, job.result(), None
            if self.update:
                self.update.cancel()
            self.is_outdated, self.error = False, None
            self.update = Update(job, frame, self.resources, self)
            self.update.start()
        self.changes.announce()

    def close(self) -> None:
        """Stop computing, and say what that leaves undone."""
        if self.update:
            self.update.cancel()
        if self.is_busy and self.masks.saved:
            stages = self.masks.saved.record.stages
            changes = [
                f"{name}.{key}={value}"
                for name, stage in self.job.workflow.stages.items()
                for key, value in stage.values().items()
                if name in stages and stages[name].params.get(key) != value
            ]
            if self.job.workflow.base != self.masks.saved.record.workflow:
                changes = [f"the workflow {self.job.workflow.base}"]
            lost = f" Not saved: {', '.join(changes)}." if changes else ""
            log.warning("The masks are still those from before the last edit.%s", lost)

    @property
    def is_busy(self) -> bool:
        return bool(self.update and not self.update.ended.is_set())

    @property
    def is_listed(self) -> bool:
        """Whether the listed objects are those of the run that is shown."""
        return bool((roster := self.masks.roster) and roster.lists(self.shown))

    def stop_if_closing(self) -> None:
        if self.closing.is_set():
            raise Cancelled

    def fresh(self) -> list[bool]:
        """For each clip, whether its masks reflect the latest corrections and parameters."""
        digests = self.job.graph.digests["masks"].values()
        pairs = zip(self.masks.versions, digests, strict=True)
        return [version == digest or not self.update for version, digest in pairs]

    @contextmanager
    def saved_result(self) -> Iterator[Result]:
        """The run in the result folder. No update replaces it until the block ends."""
        with self.resources.saved_masks:
            if not self.masks.saved or (self.update and self.update.error):
                raise InputError("The masks could not be computed. Fix that error first.")
            if not are_applied(self.job.folder, self.masks.saved.record):
                raise InputError("The corrections have changed. Update the masks first.")
            yield self.masks.saved

    def follow_files(self) -> None:
        """Load again if another program has changed the video or the result folder."""
        with self.lock:
            if self.is_busy or self._stamps == (stamps := _stamps(*self._stamps)):
                return
            self._stamps = stamps
            try:
                self._load()
            except Exception as error:
                self.error = message_for(error)
        self.changes.announce()

    def on_change(self) -> None:
        self.changes.announce()

    def on_masks(self, update: Update) -> None:
        with self.lock:
            if update is self.update:
                self.masks.adopt(self.job, self.shown)

    def on_objects(self, update: Update) -> None:
        if update is self.update and not self.is_listed and (roster := Roster.of(self.shown)):
            with self.lock:
                if update is self.update:
                    self.masks.roster = roster
            self.changes.announce()

    def on_computed(self, update: Update) -> None:
        with self.lock:
            update.stop_if_cancelled()
            (old, versions), new, changed = self._complete, self.shown, None
            now = list(self.masks.versions)
        with suppress(DamagedClip):  # The cache may have lost the earlier masks.
            clips = [clip for clip, version in enumerate(now) if version != versions[clip]]
            changed = changed_shares(old, new, clips, update.stop_if_cancelled) if old else None
        with self.lock:
            update.stop_if_cancelled()
            self._complete, self.changed = (new, now), changed

    def on_saved(self, update: Update, result: Result) -> None:
        with self.lock:
            self._stamps |= _stamps(result.folder / RECORD, result.folder / SETTINGS)
            self.masks.saved = result
            if update is self.update:
                self.masks.settle()

    def _load(self, workflow: str | None = None) -> None:
        job = last_job(self._video, out=self._out, cache=self._cache, workflow=workflow)
        saved = last_result(self._video, out=self._out, cache=self._cache)
        masks = Masks(job, saved)
        if not self.loads or job.footage.digest != self.job.footage.digest:
            self.history = History()
        self.job, self.shown, self.masks = job, saved or job.result(), masks
        self.update, self.error, self.changed = None, None, None
        self._complete = saved, list(masks.versions)
        self.is_outdated = not repeats_last_run(job)
        self.loads += 1
        files = (job.folder.path / name for name in (RECORD, SETTINGS, CORRECTIONS))
        self._stamps = _stamps(self._video, *files)
        if not saved or (workflow and saved.record.all_settings() != job.workflow.to_dict()):
            self.start(job, job.video.frames[0])


def _stamps(*paths: Path) -> dict[Path, int | None]:
    stamps: dict[Path, int | None] = dict.fromkeys(paths)
    for path in paths:
        with suppress(OSError):
            stamps[path] = path.stat().st_mtime_ns
    return stamps
