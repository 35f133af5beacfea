"""One video in the viewer: what is shown, and the edits that change it."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import RLock

from c2f.corrections.adopting import within
from c2f.corrections.editing import added, removed, repeats_last_run
from c2f.corrections.file import are_applied
from c2f.errors import InputError
from c2f.pipeline.errors import DamagedClip
from c2f.results.names import CORRECTIONS, RECORD, SETTINGS
from c2f.results.result import Result
from c2f.runs.job import Job
from c2f.runs.last import last_job, last_result
from c2f.stages.contract.strokes import Correction
from c2f.viewer.changes import Changes, message_for
from c2f.viewer.controls import refuse_paths
from c2f.viewer.masks import Masks
from c2f.viewer.update import Resources, Update

log = logging.getLogger(__name__)


class Session:
    """Shows the last run as it is. Only an edit, or the lack of any run, starts computing."""

    job: Job
    shown: Result
    """The last run or, once an update has started, the result that it is computing."""
    masks: Masks
    update: Update | None
    undone: list[Correction]
    is_outdated: bool
    """Whether the job would give other masks than those shown."""
    error: str | None
    _stamps: dict[Path, int | None]
    """When each watched file last changed, to notice another program's changes."""

    def __init__(self, video: Path, out: Path | None, cache: Path | None, workers: int) -> None:
        self.changes, self.resources, self.lock = Changes(), Resources(workers), RLock()
        self.loads = 0
        """How often the video and the result folder have been read."""
        self._video, self._out, self._cache = video, out, cache
        self._load()

    def correct(self, correction: Correction) -> None:
        with self.lock:
            self.shown.row(correction.frame)
            # If the cuts are not computed yet, the correction may spread through the whole video.
            with suppress(DamagedClip):
                shot = self.shown.shot(correction.frame)
                correction = within(shot, self.job.video.frames, correction)
            job = added(self.job, correction)
            self.masks.paint(job, correction.frame)
            self._edit(job, correction.frame)
            self.undone.clear()

    def undo(self, frame: int, index: int) -> None:
        """Delete the correction at this place in the list."""
        with self.lock:
            if index >= len(self.job.corrections):
                raise InputError("That correction is already gone.")
            correction = self.job.corrections[index]
            self._edit(removed(self.job, correction), frame)
            self.undone.append(correction)

    def redo(self, frame: int) -> None:
        with self.lock:
            if not self.undone:
                raise InputError("There is nothing to redo.")
            self._edit(added(self.job, self.undone[-1]), frame)
            self.undone.pop()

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
                self.job, self.shown = job, job.result()
            if self.update:
                self.update.cancel()
            self.is_outdated, self.error = False, None
            self.update = Update(
                job, frame, self.resources, self._on_masks, self._on_saved, self.changes.announce
            )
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
            lost = f" Not saved: {', '.join(changes)}." if changes else ""
            log.warning("The masks are still those from before the last edit.%s", lost)

    @property
    def is_busy(self) -> bool:
        return bool(self.update and not self.update.ended.is_set())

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

    def _load(self) -> None:
        job = last_job(self._video, out=self._out, cache=self._cache)
        saved = last_result(self._video, out=self._out, cache=self._cache)
        self.job, self.shown = job, saved or job.result()
        self.masks = Masks(job, saved)
        self.update, self.error = None, None
        self.is_outdated = not repeats_last_run(job)
        self.undone = []
        self.loads += 1
        files = (job.folder.path / name for name in (RECORD, SETTINGS, CORRECTIONS))
        self._stamps = _stamps(self._video, *files)
        if not saved:
            self.start(job, job.video.frames[0])

    def _edit(self, job: Job, frame: int) -> None:
        self._stamps |= _stamps(job.folder.path / CORRECTIONS)
        self.start(job, frame)

    def _on_masks(self, update: Update) -> None:
        with self.lock:
            if update is self.update:
                self.masks.adopt(self.job, self.shown)

    def _on_saved(self, update: Update, result: Result) -> None:
        with self.lock:
            self._stamps |= _stamps(result.folder / RECORD, result.folder / SETTINGS)
            self.masks.saved = result
            if update is self.update:
                self.masks.settle()


def _stamps(*paths: Path) -> dict[Path, int | None]:
    stamps: dict[Path, int | None] = dict.fromkeys(paths)
    for path in paths:
        with suppress(OSError):
            stamps[path] = path.stat().st_mtime_ns
    return stamps
