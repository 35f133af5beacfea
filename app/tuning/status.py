"""What a job's stages have in the cache, and why the rest would run."""

from dataclasses import dataclass

from c2f.pipeline.plan import Step
from c2f.pipeline.storage.store import folder_size
from c2f.results.record import Record, StageRecord, differences
from c2f.runs.job import Job


@dataclass(frozen=True)
class StageStatus:
    clips: int
    cached: int
    bytes: int
    """The size stored under the job's key, without clips that will be copied from other keys."""
    why: str
    """Why the clips that are not cached would run. Empty if there are none."""


def stage_status(job: Job) -> dict[str, StageStatus]:
    """Compare the job's plan with the last run in its folder. This changes nothing on disk."""
    plan, records = job.plan(), job.folder.records()
    now = job.record(plan.steps)
    return {
        name: StageStatus(
            clips=step.cached + len(step.missing),
            cached=step.cached,
            bytes=folder_size(step.entry.path),
            why=_why(name, step, now, records) if step.missing else "",
        )
        for name, step in plan.steps.items()
    }


def _why(name: str, step: Step, now: Record, records: list[Record]) -> str:
    if step.missing <= step.damaged:
        return "damaged in the cache"
    last = next((record for record in records if name in record.stages), None)
    if last is None:
        return "not run yet"
    old, new = last.stages[name], now.stages[name]
    if old.key == new.key:
        return "no longer in the cache"
    if last.video.digest != now.video.digest:
        return "video changed"
    if any(
        getattr(last.video, part) != getattr(now.video, part) for part in ("start", "end", "fps")
    ):
        return "range or rate changed"
    keys = {source: stage.key for source, stage in last.stages.items()}
    upstream = [f"{s} changed" for s in new.inputs if keys.get(s) != now.stages[s].key]
    made = "corrections" if last.steps_digest == now.steps_digest else "picks or choices"
    return ", ".join([*_own_changes(old, new), *upstream]) or f"{made} changed"


def _own_changes(old: StageRecord, new: StageRecord) -> list[str]:
    changed = {part for part in new.recipe if old.recipe.get(part) != new.recipe.get(part)}
    if "function" in changed:
        return [f"function {old.recipe['function']} → {new.recipe['function']}"]
    was, now = old.recipe["params"], new.recipe["params"]
    # The recipe holds a digest in place of each path, so it alone shows an edit to the file.
    files = [k for k in now if was.get(k) != now[k] and old.params.get(k) == new.params.get(k)]
    reasons = {
        "code": "code changed",
        **dict.fromkeys(("inputs", "product", "reach"), "wiring changed"),
        "forced": "forced",
    }
    return [
        *differences(old.params, new.params),
        *(f"content of {key} changed" for key in files),
        *dict.fromkeys(reason for part, reason in reasons.items() if part in changed),
    ]
