"""Carry plans out, on this machine's threads or on a cluster."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.execution.tasks import DaskGraph, TaskKey, Token, dask_graphs, task_names
from c2f.pipeline.plan import Plan, Step

log = logging.getLogger(__name__)

TASKS_AT_ONCE = 4096
"""Dask's ordering takes quadratic time, so it gets a long video some minutes at a time."""

type OnToken = Callable[[TaskKey, Token], None]
type Scheduler = Callable[[DaskGraph, list[TaskKey], OnToken], None]
"""Runs the named tasks of a Dask graph, listed most urgent first, and reports each as it ends."""


@dataclass(frozen=True)
class Progress:
    """`done` of a stage's `total` clips are there. A listener may raise to stop the run."""

    stage: str
    done: int
    total: int


@dataclass
class StageReport:
    computed: int = 0
    cached: int = 0
    seconds: float = 0.0
    """Summed over the tasks, which run side by side."""

    def include(self, other: StageReport) -> None:
        """Count what another pass computed of the clips that this one found cached."""
        self.computed += other.computed
        self.cached -= other.computed
        self.seconds += other.seconds


@dataclass
class Outcome:
    stages: dict[str, StageReport] = field(default_factory=dict)
    error: Exception | None = None


def forecast(plan: Plan) -> dict[str, StageReport]:
    """The counts that executing the plan will report."""
    return {name: StageReport(len(step.missing), step.cached) for name, step in plan.steps.items()}


def threads(workers: int) -> Scheduler:
    def schedule(tasks: DaskGraph, keys: list[TaskKey], on_token: OnToken) -> None:
        import dask.threaded

        rank = {key: -number for number, key in enumerate(keys)}

        def posttask(key: TaskKey, token: Token, _: object, state: Any, __: object) -> None:
            # Dask's own choice, the newest task first, leaves a core idle for longer at the end.
            state["ready"].sort(key=rank.__getitem__)
            on_token(key, token)

        pool = ThreadPoolExecutor(workers, thread_name_prefix="c2f")
        try:
            dask.threaded.get(
                tasks, keys, pool=pool, callbacks=[(None, None, None, posttask, None)]
            )
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    return schedule


def execute(
    plans: Sequence[Plan],
    scheduler: Scheduler,
    on_progress: Callable[[Progress], None] | None = None,
) -> list[Outcome]:
    """Run the plans as one graph. A plan that fails does not stop the others.

    A damaged chunk causes a new plan. The caller holds a lease on the plans' entries.
    """
    tokens: dict[TaskKey, Token] = {}
    repaired: list[DamagedClip] = []
    while True:
        plans = [_prepare(plan) for plan in plans]
        ended = _run(plans, scheduler, on_progress or (lambda _: None))
        tokens |= ended
        errors = (token.error for token in ended.values())
        damage = [e for e in errors if isinstance(e, DamagedClip) and e not in repaired]
        if not damage:
            return [_outcome(plan, tokens) for plan in plans]
        repaired += damage
        plans = [_replan(plan, damage, ended) for plan in plans]


def _run(
    plans: Sequence[Plan], scheduler: Scheduler, report: Callable[[Progress], None]
) -> dict[TaskKey, Token]:
    stage_of = {task: name for plan in plans for name, task in task_names(plan).items()}
    everything = {key for plan in plans for key in _keys(plan, lambda step: step.clips)}
    pending = {key for plan in plans for key in _keys(plan, lambda step: step.missing)}
    totals = Counter(stage_of[task] for task, _ in everything)
    done = Counter(stage_of[task] for task, _ in everything - pending)
    ended: dict[TaskKey, Token] = {}

    def on_token(key: TaskKey, token: Token) -> None:
        ended[key], stage = token, stage_of[key[0]]
        if token.seconds is not None:
            done[stage] += 1
            report(Progress(stage, done[stage], totals[stage]))

    for stage in dict.fromkeys(stage_of.values()):
        report(Progress(stage, done[stage], totals[stage]))
    if pending:
        for tasks in dask_graphs(plans, TASKS_AT_ONCE, ended):
            scheduler(tasks, [key for key in tasks if key in pending], on_token)
    return ended


def _keys(plan: Plan, clips: Callable[[Step], set[int]]) -> Iterator[TaskKey]:
    for name, task in task_names(plan).items():
        yield from ((task, clip) for clip in clips(plan.steps[name]))


def _prepare(plan: Plan) -> Plan:
    """Make the entries and the copies. What is left of the plan is for tasks to compute."""
    steps = {}
    for name, step in plan.steps.items():
        entry, missing = step.entry, set(step.missing)
        entry.create(plan.graph.digests[name])
        for clip in sorted(step.damaged):
            log.warning("%s; restoring it.", DamagedClip(name, entry.key, clip))
            entry.forget(clip)
        for clip, sibling in step.copies.items():
            try:
                entry.copy(clip, sibling)
            except DamagedClip:
                sibling.forget(clip)
                missing.add(clip)
        steps[name] = Step(entry, step.clips - missing, {}, missing, set())
    return Plan(plan.graph, steps)


def _replan(plan: Plan, damage: list[DamagedClip], ended: dict[TaskKey, Token]) -> Plan:
    """What is left of a plan, with the damaged clips to be computed afresh."""
    steps = {}
    for name, task in task_names(plan).items():
        step = plan.steps[name]
        damaged = {e.clip for e in damage if (e.stage, e.key) == (name, step.entry.key)}
        damaged &= step.clips
        missing = damaged | {clip for clip in step.missing if ended[task, clip].seconds is None}
        steps[name] = Step(step.entry, step.clips - missing, {}, missing, damaged)
    return Plan(plan.graph, steps)


def _outcome(plan: Plan, tokens: dict[TaskKey, Token]) -> Outcome:
    outcome, is_whole = Outcome(), True
    for name, task in task_names(plan).items():
        clips = plan.steps[name].clips
        own = [tokens[task, clip] for clip in sorted(clips) if (task, clip) in tokens]
        seconds = [token.seconds for token in own if token.seconds is not None]
        outcome.stages[name] = StageReport(len(seconds), len(clips) - len(own), sum(seconds, 0.0))
        outcome.error = outcome.error or _first_error(own)
        is_whole &= len(seconds) == len(own)
    if not (is_whole or outcome.error):
        # It waited in turn behind a clip that only another plan wants.
        outcome.error = _first_error(tokens.values())
    return outcome


def _first_error(tokens: Iterable[Token]) -> Exception | None:
    return next((token.error for token in tokens if token.error), None)
