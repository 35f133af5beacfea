"""Bring the result folder up to date in the background, the frame on screen first."""

from dataclasses import dataclass, field
from functools import partial
from threading import Event, Lock, Semaphore, Thread
from typing import Literal, Protocol

import numpy as np

from c2f.pipeline.execution.execute import Progress
from c2f.pipeline.plan import Plan
from c2f.results.result import Result
from c2f.runs.computing import compute, leased
from c2f.runs.job import Job
from c2f.runs.runner import Runner
from c2f.viewer.messages import message_for

QUIET_SECONDS = 1.5
"""Saving cannot be cancelled and would slow the next stroke, so it waits this long for one."""

type Status = Literal["computing", "saving", "saved", "failed"]


class Cancelled(Exception):
    """Raised from a progress callback, to stop work that nobody wants any more."""


def warm_up() -> None:
    """Load what any computing needs, while the user looks for the place to draw."""
    import dask.threaded  # noqa: F401

    from c2f.stages.cuts.graph_cut import boundary_costs, cut
    from c2f.stages.kernels.upsampling import upsample

    picture, mask = np.zeros((2, 2, 3), np.uint8), np.zeros((2, 2), np.uint8)
    cut(mask.astype(np.float32), boundary_costs(picture, 1))
    upsample(mask, picture, picture, 1.0, 1.0)


@dataclass(frozen=True)
class Resources:
    """What the updates of one session share."""

    workers: int
    saved_masks: Lock = field(default_factory=Lock)
    """Held while the result folder's masks are replaced or exported."""
    turns: Semaphore = field(default_factory=partial(Semaphore, 2))
    """At most two updates compute at once, since a cancelled one must finish its running tasks."""


class Listener(Protocol):
    """What an update reports to, from its own thread."""

    def on_change(self) -> None: ...
    def on_masks(self, update: Update) -> None: ...
    def on_objects(self, update: Update) -> None: ...
    def on_computed(self, update: Update) -> None: ...
    def on_saved(self, update: Update, result: Result) -> None: ...


@dataclass(eq=False)
class Update:
    job: Job
    frame: int
    resources: Resources
    listener: Listener
    status: Status = "computing"
    error: str | None = None
    left: dict[str, int] = field(default_factory=dict)
    """For each stage that has to run, the clips still to compute."""
    ended: Event = field(default_factory=Event)
    _cancelled: Event = field(default_factory=Event)

    def start(self) -> None:
        Thread(target=self._run, name="c2f-update", daemon=True).start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _run(self) -> None:
        try:
            with leased([self.job]):
                with self.resources.turns:
                    self._compute(self.job.plan("labels", self.frame))
                    self._compute(self.job.plan("frames"))  # These make scrubbing quick.
                    self._compute(self.job.plan())
                self.listener.on_computed(self)
                self._save()
        except Cancelled:
            return
        except Exception as error:
            self.status, self.error = "failed", message_for(error)
        finally:
            self.ended.set()
        self.listener.on_change()

    def _compute(self, plan: Plan) -> None:
        self.stop_if_cancelled()
        everything = self.job.plan().steps
        self.left = dict.fromkeys(self.left, 0) | {
            name: len(step.missing) for name, step in everything.items() if step.missing
        }

        def on_progress(progress: Progress) -> None:
            self.stop_if_cancelled()
            name = progress.stage
            if name in self.left:
                later = everything[name].missing - plan.steps[name].missing
                self.left[name] = len(later) + progress.total - progress.done
            if name == "masks":
                self.listener.on_masks(self)
            if name == "objects" and self.left.get(name) == 0:
                self.listener.on_objects(self)
            self.listener.on_change()

        [outcome] = compute([(self.job, plan)], self.resources.workers, on_progress=on_progress)
        if outcome.error:
            raise outcome.error
        self.listener.on_objects(self)

    def _save(self) -> None:
        self.status = "saving"
        self.listener.on_change()
        self._cancelled.wait(QUIET_SECONDS)
        with self.resources.saved_masks:
            self.stop_if_cancelled()
            leaving_one_free = max(self.resources.workers - 1, 1)
            runner = Runner(leaving_one_free, on_progress=lambda _: self.stop_if_cancelled())
            self.listener.on_saved(self, runner.run(self.job))
        self.status = "saved"

    def stop_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled
