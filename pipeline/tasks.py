"""A plan as Dask tasks. Tasks pass small tokens and read their arrays from the store."""

import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.pipeline.graph import CLIP, clips_of
from c2f.pipeline.plan import Plan
from c2f.pipeline.store import Entry

RECENT_BYTES = 96 * 2**20

type TaskKey = tuple[str, int]


@dataclass(frozen=True)
class Token:
    """How a task ended. `seconds` is None if it failed, or gave up after another had."""

    seconds: float | None = None
    error: Exception | None = None


class RecentChunks:
    """The chunks last read or written, which neighbouring tasks are about to need."""

    def __init__(self) -> None:
        self._chunks: OrderedDict[tuple[str, str, int], NDArray[Any]] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return RecentChunks, ()

    def read(self, entry: Entry, array: str, clip: int) -> NDArray[Any]:
        with self._lock:
            chunk = self._chunks.get((entry.key, array, clip))
        return self.keep(entry, array, clip, entry.read(array, clip) if chunk is None else chunk)

    def keep(self, entry: Entry, array: str, clip: int, chunk: NDArray[Any]) -> NDArray[Any]:
        chunk.flags.writeable = False
        with self._lock:
            self._chunks[entry.key, array, clip] = chunk
            self._chunks.move_to_end((entry.key, array, clip))
            while sum(kept.nbytes for kept in self._chunks.values()) > RECENT_BYTES:
                self._chunks.popitem(last=False)
        return chunk


class Runner:
    """Computes a plan's clips in one process."""

    def __init__(self, plan: Plan, recent: RecentChunks) -> None:
        self.plan, self.recent, self.has_failed = plan, recent, False

    def run(self, name: str, clip: int, inputs: list[Token]) -> Token:
        if self.has_failed or any(token.seconds is None for token in inputs):
            return Token()
        started = time.perf_counter()
        node, entry = self.plan.graph.nodes[name], self.plan.steps[name].entry
        try:
            keep_to_one_thread()
            product = node.compute(clip, partial(self._read, name, clip))
            entry.write(clip, product)
        except Exception as error:
            self.has_failed = True
            return Token(error=error)
        if any(name in other.inputs for other in self.plan.graph.nodes.values()):
            for array, per in node.arrays.items():
                chunk = product[array][... if per == "frame" else None]
                self.recent.keep(entry, array, clip, chunk)
        return Token(time.perf_counter() - started)

    def _read(self, name: str, clip: int, source: str, array: str) -> NDArray[Any] | None:
        graph = self.plan.graph
        frames = graph.reach(name, source, clip)
        clips = [at for at in clips_of(frames) if at in graph.digests[source]]
        if not clips:
            return None
        entry = self.plan.steps[source].entry
        chunks = {at: self.recent.read(entry, array, at) for at in clips}
        wanted, step = (frames, CLIP) if entry.arrays[array] == "frame" else (clips_of(frames), 1)
        # Always a copy: a stage may write to its inputs, and numba compiles for writable arrays.
        joined = np.zeros((len(wanted), *chunks[clips[0]].shape[1:]), chunks[clips[0]].dtype)
        for at, chunk in chunks.items():
            offset = at * step - wanted.start
            part = chunk[max(-offset, 0) : len(wanted) - offset]
            joined[max(offset, 0) :][: len(part)] = part
        return joined


_limited_at_modules = 0


def keep_to_one_thread() -> None:
    """Dask supplies the threads, so BLAS and OpenMP must not, also once imported late."""
    global _limited_at_modules
    if _limited_at_modules != len(sys.modules):
        from threadpoolctl import threadpool_limits

        _limited_at_modules = len(sys.modules)
        threadpool_limits(1)


def task_key(plan: Plan, name: str, clip: int) -> TaskKey:
    return f"{name}-{plan.graph.keys[name]}", clip


def dask_graph(plans: Iterable[Plan]) -> dict[Any, Any]:
    """A task for each missing clip. Plans share the tasks that they have in common."""
    from dask.task_spec import DataNode, List, Task, TaskRef

    tasks: dict[Any, Any] = {}
    recent = RecentChunks()
    for plan in plans:
        runner = f"plan-{id(plan):x}-{time.monotonic_ns():x}"
        tasks[runner] = DataNode(runner, Runner(plan, recent))
        for name, step in plan.steps.items():
            for clip in sorted(step.missing):
                before = list(plan.graph.needs(name, clip))
                if clip in plan.graph.nodes[name].in_turn:
                    before.append((name, clip - 1))
                waits = [
                    TaskRef(task_key(plan, source, at))
                    for source, at in before
                    if at in plan.steps[source].missing
                ]
                key = task_key(plan, name, clip)
                tasks[key] = Task(key, Runner.run, TaskRef(runner), name, clip, List(*waits))
    return tasks
