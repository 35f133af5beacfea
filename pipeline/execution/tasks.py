"""A plan as Dask tasks. Tasks pass small tokens and read their arrays from the store."""

import time
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.identity.digests import digest
from c2f.pipeline.plan import Plan
from c2f.pipeline.storage.recent import RecentChunks

type TaskKey = tuple[str, int]
type DaskGraph = dict[Any, Any]


@dataclass(frozen=True)
class Token:
    """How a task ended. `seconds` is None if it failed, or was skipped because another had."""

    seconds: float | None = None
    error: Exception | None = None


class ClipWorker:
    """Computes a plan's clips in one process."""

    def __init__(self, plan: Plan, recent: RecentChunks) -> None:
        self.plan, self.recent, self.has_failed = plan, recent, False

    def run(self, name: str, clip: int, is_shared: bool, *inputs: Token) -> Token:
        """Compute a clip, unless this plan has failed and no other plan needs the clip."""
        if (self.has_failed and not is_shared) or any(token.seconds is None for token in inputs):
            return Token()
        started = time.perf_counter()
        try:
            # Another run may have stored the clip, or a worker that died before it could report.
            if not self.plan.steps[name].entry.is_marked(clip):
                self._compute(name, clip)
        except Exception as error:
            # A damaged input is restored after this round. Clips that do not need it go on.
            self.has_failed |= not isinstance(error, DamagedClip)
            return Token(error=error)
        return Token(time.perf_counter() - started)

    def _compute(self, name: str, clip: int) -> None:
        nodes, entry = self.plan.graph.nodes, self.plan.steps[name].entry
        product = nodes[name].compute(clip, partial(self._read, name, clip))
        entry.write(clip, product)
        if nodes[name].scan or any(name in other.inputs for other in nodes.values()):
            for array, per in entry.arrays.items():
                chunk = product[array] if per == "frame" else product[array][None]
                # A copy, because a stage may reuse its buffer or return a view of a larger one.
                self.recent.keep(entry, array, clip, chunk.copy())

    def _read(self, name: str, clip: int, source: str, array: str) -> NDArray[Any] | None:
        """Join the chunks of an input that a clip reads, as `graph.Read` describes."""
        graph = self.plan.graph
        frames = graph.reach(name, source, clip)
        covering = graph.clips.covering(frames)
        clips = [at for at in covering if at in graph.digests[source]]
        if not clips:
            return None
        entry = self.plan.steps[source].entry
        chunks = {at: self.recent.read(entry, array, at) for at in clips}
        wanted, step = (
            (frames, graph.clips.length) if entry.arrays[array] == "frame" else (covering, 1)
        )
        # Always a copy: a stage may write to its inputs.
        joined = np.zeros((len(wanted), *chunks[clips[0]].shape[1:]), chunks[clips[0]].dtype)
        for at, chunk in chunks.items():
            offset = at * step - wanted.start
            part = chunk[max(-offset, 0) : len(wanted) - offset]
            joined[max(offset, 0) :][: len(part)] = part
        return joined


def task_names(plan: Plan) -> dict[str, str]:
    """For each stage, the name in its tasks' keys. Plans that fill the same entry get the same."""
    return {name: f"{name}-{digest(str(step.entry.path))}" for name, step in plan.steps.items()}


def dask_graph(plans: Sequence[Plan]) -> DaskGraph:
    """A task for each missing clip. Plans share the tasks that they have in common."""
    everything = sum(len(step.missing) for plan in plans for step in plan.steps.values())
    return next(dask_graphs(plans, everything or 1, {}), {})


def dask_graphs(
    plans: Sequence[Plan], size: int, ended: Mapping[TaskKey, Token]
) -> Iterator[DaskGraph]:
    """The graph of `dask_graph` in consecutive parts of `size` tasks, in `Graph.walk`'s order.

    Before asking for the next part, put the tokens of this one in `ended`.
    """
    from dask.task_spec import DataNode, Task, TaskRef

    recent, names = RecentChunks(), [task_names(plan) for plan in plans]
    workers = [ClipWorker(plan, recent) for plan in plans]
    users = Counter(task for own in names for task in own.values())
    todo: dict[TaskKey, tuple[int, str]] = {}
    for number, plan in enumerate(plans):
        for name, clip in plan.graph.walk({n: step.missing for n, step in plan.steps.items()}):
            todo.setdefault((names[number][name], clip), (number, name))
    for part in batched(todo, size, strict=False):
        tasks: DaskGraph = {}
        # Each plan is a node of the graph, so that a cluster sends it to a worker only once.
        places = {number: f"plan-{uuid.uuid4().hex}" for number in {todo[key][0] for key in part}}
        tasks |= {place: DataNode(place, workers[number]) for number, place in places.items()}
        for key in part:
            (number, name), (task, clip) = todo[key], key
            graph, own = plans[number].graph, names[number]
            before = [(own[source], at) for source, at in graph.needs(name, clip)]
            if clip in graph.nodes[name].in_turn:
                before.append((task, clip - 1))
            inputs = [TaskRef(each) for each in before if each in tasks]
            earlier = [ended[each] for each in before if each in ended]
            arguments = TaskRef(places[number]), name, clip, users[task] > 1, *inputs, *earlier
            tasks[key] = Task(key, ClipWorker.run, *arguments)
        yield tasks
