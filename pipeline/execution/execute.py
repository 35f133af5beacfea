"""Carry plans out, on this machine's threads or on a cluster."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.execution.tasks import DaskGraph, TaskKey, Token, dask_graphs, task_names
from c2f.pipeline.plan import Plan, Step
from c2f.pipeline.repair import discard, with_repairs

TASKS_AT_ONCE = 4096
"""Dask gets a long video's tasks in parts, because the time to order them grows quadratically."""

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
    """How many of a stage's clips a run computed, and how many it found in the cache."""

    computed: int = 0
    cached: int = 0
    seconds: float = 0.0
    """The time spent computing, added up over tasks that may have run side by side."""

    def include(self, other: StageReport) -> None:
        """Add the work of another pass, whose computed clips this one counts as cached."""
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
    """A scheduler that runs tasks on this many threads of this process."""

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

    Damaged clips are computed again. The caller holds a lease on the plans' entries.
    """
    left, tokens = list(plans), dict[TaskKey, Token]()

    def attempt() -> None:
        left[:] = map(_prepare, left)
        ended = _run(left, scheduler, on_progress or (lambda _: None))
        tokens.update(ended)
        if damage := [t.error for t in ended.values() if isinstance(t.error, DamagedClip)]:
            raise ExceptionGroup("Tasks met damaged clips.", damage)

    def replan(damage: list[DamagedClip]) -> None:
        left[:] = (_replan(plan, damage, tokens) for plan in left)

    with suppress(DamagedClip):  # Damage that cannot be repaired is in the tokens.
        with_repairs(attempt, replan)
    return [_outcome(plan, tokens) for plan in left]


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
    """Create the entries, copy the clips that other keys hold, and return what is left to do."""
    steps = {}
    for name, step in plan.steps.items():
        entry, missing = step.entry, set(step.missing)
        entry.create(plan.graph.digests[name])
        for clip in sorted(step.damaged):
            discard(entry, clip)
        for clip, (sibling, its_clip) in step.copies.items():
            try:
                entry.copy(clip, sibling, its_clip)
            except DamagedClip:
                sibling.forget(its_clip)
                missing.add(clip)
        steps[name] = Step(entry, step.clips - missing, {}, missing, set())
    return Plan(plan.graph, steps)


def _replan(plan: Plan, damage: list[DamagedClip], tokens: dict[TaskKey, Token]) -> Plan:
    """What is left of a plan, with the damaged clips to be computed afresh."""
    steps = {}
    for name, task in task_names(plan).items():
        step = plan.steps[name]
        damaged = {e.clip for e in damage if (e.stage, e.key) == (name, step.entry.key)}
        damaged &= step.clips
        missing = damaged | {clip for clip in step.missing if tokens[task, clip].seconds is None}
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
        # One of its clips waited for a clip of another plan, which failed.
        outcome.error = _first_error(tokens.values())
    return outcome


def _first_error(tokens: Iterable[Token]) -> Exception | None:
    return next((token.error for token in tokens if token.error), None)
