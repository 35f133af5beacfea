"""Carry plans out, on this machine's threads or on a cluster."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.plan import Plan
from c2f.pipeline.tasks import TaskKey, Token, dask_graph, task_key

log = logging.getLogger(__name__)

type OnToken = Callable[[TaskKey, Token], None]
type Scheduler = Callable[[dict[Any, Any], list[TaskKey], OnToken], None]
"""Runs the named tasks of a Dask graph, and reports each as it ends."""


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


@dataclass
class Outcome:
    stages: dict[str, StageReport] = field(default_factory=dict)
    error: Exception | None = None


def forecast(plan: Plan) -> dict[str, StageReport]:
    """The counts that executing the plan will report."""
    return {name: StageReport(len(step.missing), step.cached) for name, step in plan.steps.items()}


def threads(workers: int) -> Scheduler:
    def schedule(tasks: dict[Any, Any], keys: list[TaskKey], on_token: OnToken) -> None:
        import dask.threaded

        def posttask(key: TaskKey, token: Token, *_: object) -> None:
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
    stage_of = {key: name for plan in plans for key, name in _tasks(plan, all_clips=True).items()}
    totals = Counter(stage_of.values())
    repaired: list[DamagedClip] = []
    while True:
        for plan in plans:
            _prepare(plan)
        pending = {key: name for plan in plans for key, name in _tasks(plan).items()}
        done = totals - Counter(pending.values())

        def report(stage: str, done: Counter[str] = done) -> None:
            if on_progress:
                on_progress(Progress(stage, done[stage], totals[stage]))

        def on_token(key: TaskKey, token: Token, done: Counter[str] = done) -> None:
            tokens[key] = token
            if token.seconds is not None:
                done[stage_of[key]] += 1
                report(stage_of[key])

        for stage in totals:
            report(stage)
        if pending:
            scheduler(dask_graph(plans), list(pending), on_token)
        errors = (tokens[key].error for key in pending)
        damage = [e for e in errors if isinstance(e, DamagedClip) and e not in repaired]
        if not damage:
            return [_outcome(plan, tokens) for plan in plans]
        repaired += damage
        plans = [_replan(plan, damage, tokens) for plan in plans]


def _tasks(plan: Plan, all_clips: bool = False) -> dict[TaskKey, str]:
    return {
        task_key(plan, name, clip): name
        for name, step in plan.steps.items()
        for clip in ((*step.present, *step.copies, *step.missing) if all_clips else step.missing)
    }


def _prepare(plan: Plan) -> None:
    for name, step in plan.steps.items():
        for clip in sorted(step.damaged):
            log.warning("%s; restoring it.", DamagedClip(name, step.entry.key, clip))
            step.entry.forget(clip)
        step.entry.create(plan.graph.digests[name])
        for clip, sibling in step.copies.items():
            # If the sibling was pruned just now, reading the clip will bring a new plan.
            with suppress(FileNotFoundError):
                step.entry.copy(clip, sibling)


def _replan(plan: Plan, damage: list[DamagedClip], tokens: dict[TaskKey, Token]) -> Plan:
    """What is left of a plan, with the damaged clips to be computed afresh."""
    steps = {}
    for name, step in plan.steps.items():
        damaged = {e.clip for e in damage if (e.stage, e.key) == (name, step.entry.key)}
        left = {c for c in step.missing if tokens[task_key(plan, name, c)].seconds is None}
        missing = left | damaged
        present = {*step.present, *step.copies, *step.missing} - missing
        steps[name] = replace(step, present=present, copies={}, missing=missing, damaged=damaged)
    return Plan(plan.graph, steps)


def _outcome(plan: Plan, tokens: dict[TaskKey, Token]) -> Outcome:
    outcome = Outcome({name: StageReport() for name in plan.steps})
    for key, name in _tasks(plan, all_clips=True).items():
        stage, token = outcome.stages[name], tokens.get(key)
        if token is None:
            stage.cached += 1
        elif token.seconds is not None:
            stage.computed += 1
            stage.seconds += token.seconds
        outcome.error = outcome.error or (token.error if token else None)
    if not outcome.error and any(tokens[key].seconds is None for key in _tasks(plan)):
        outcome.error = next(token.error for token in tokens.values() if token.error)
    return outcome
