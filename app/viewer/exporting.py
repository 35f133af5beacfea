"""Write an export into the result folder in the background, for the page to download."""

import shutil
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from threading import Event, Thread
from typing import Any, Literal

from c2f.errors import InputError
from c2f.pipeline.storage.files import atomically
from c2f.render.backgrounds import Background
from c2f.results.folder import default_name
from c2f.results.result import Result
from c2f.stages.contract.parameters import Parameters
from c2f.viewer.export_choices import Backgrounds, ExportChoices
from c2f.viewer.messages import message_for
from c2f.viewer.session import Session
from c2f.viewer.update import Cancelled

EXPORTS = "exports"


class Order(Parameters):
    """What the page asks to have exported."""

    kind: Literal["cutout", "composite"]
    format: Literal["mov", "mp4", "webm", "gif", "zip"]
    """A zip holds a sequence of PNGs."""
    choices: ExportChoices = ExportChoices()


@dataclass
class Export:
    session: Session
    order: Order
    background: Background
    status: Literal["waiting", "writing", "done", "failed", "cancelled"] = "waiting"
    progress: float = 0
    path: Path | None = None
    error: str | None = None
    _cancelled: Event = field(default_factory=Event)

    @property
    def is_running(self) -> bool:
        return self.status in ("waiting", "writing")

    def cancel(self) -> None:
        self._cancelled.set()

    def describe(self) -> dict[str, Any]:
        name = self.path.name if self.path else None
        return {"status": self.status, "progress": self.progress, "name": name, "error": self.error}

    def run(self) -> None:
        try:
            while self.session.is_busy:
                if self._cancelled.wait(0.05):
                    raise Cancelled
            with self.session.saved_result() as result:
                self.path = self._write(result)
            self.status = "done"
        except Cancelled:
            self.status = "cancelled"
        except Exception as error:
            self.status, self.error = "failed", message_for(error)
        self.session.changes.announce()

    def _write(self, result: Result) -> Path:
        path = _vacant_path(result, self.order)
        if self.order.format != "zip":
            self._render(result, path)
            return path
        with atomically(path, is_large=True) as scratch:
            self._render(result, images := scratch.with_name("images"))
            Path(shutil.make_archive(str(images), "zip", images)).replace(scratch)
        return path

    def _render(self, result: Result, to: Path) -> None:
        from c2f.render.compose import compose
        from c2f.render.export import export

        choices = self.order.choices
        if self.order.kind == "composite":
            compose(result, to, self.background, choices.composite(), on_progress=self._on_progress)
        elif self.order.format == "mp4" and not choices.matte:
            raise InputError("MP4 holds no alpha. Choose another format, or a composite.")
        else:
            export(result, to, choices.cutout(), on_progress=self._on_progress)

    def _on_progress(self, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        self.status = "writing"
        if (progress := round(done / total, 2)) != self.progress:
            self.progress = progress
            self.session.changes.announce()


class Exports:
    """Runs a session's exports, one at a time."""

    def __init__(self, session: Session, backgrounds: Backgrounds) -> None:
        self.latest: Export | None = None
        self._session, self._backgrounds = session, backgrounds
        self._thread: Thread | None = None

    def start(self, order: Order) -> None:
        with self._session.lock:
            if self.latest and self.latest.is_running:
                raise InputError("An export is under way. Wait for it, or cancel it.")
            behind = self._backgrounds.chosen(order.choices) if order.kind == "composite" else ""
            self.latest = Export(self._session, order, behind)
            self._thread = Thread(target=self.latest.run, name="c2f-export", daemon=True)
            self._thread.start()
        self._session.changes.announce()

    def cancel(self) -> None:
        if self.latest:
            self.latest.cancel()

    def close(self) -> None:
        """Let an unfinished export remove its files."""
        self.cancel()
        if self._thread:
            self._thread.join()


def _vacant_path(result: Result, order: Order) -> Path:
    kind = "matte" if order.kind == "cutout" and order.choices.matte else order.kind
    stem = f"{Path(default_name(result.video.path)).stem}-{kind}"
    names = (f"{stem}{f'-{number}' * (number > 1)}.{order.format}" for number in count(1))
    return next(path for name in names if not (path := result.folder / EXPORTS / name).exists())
