"""Write a run's masks, preview and settings from the cache into the result folder."""

import logging
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2

from c2f import folder as names
from c2f.inspection.drawing import overlay
from c2f.job import Job
from c2f.pipeline.files import write_atomically
from c2f.pipeline.graph import clip_count, frames_of
from c2f.pipeline.plan import Plan
from c2f.record import Record
from c2f.stages.arrays import Bytes
from c2f.workflows.products import MAIN

log = logging.getLogger(__name__)


def publish(job: Job, plan: Plan, workers: int) -> Record:
    """Make the folder describe this run. One that stopped before the masks leaves them be."""
    folder, record = job.folder, job.record(plan.steps)
    folder.claim()
    job.cache.add_user(folder.path)
    text = f"{record.model_dump_json(indent=2)}\n".encode()
    if "masks" not in plan.steps:
        write_atomically(folder.path / names.PARTIAL_RECORD, text)
        return record
    settings = job.workflow.to_toml()
    if plan.steps["masks"].missing or not _is_published(job, record, settings):
        _report_changes(folder.path / names.SETTINGS, job.workflow.values())
        with folder.replacing() as draft, ThreadPoolExecutor(workers) as pool:
            (draft / names.MASKS).mkdir()
            clips = range(clip_count(len(job.video.frames)))
            preview = pool.submit(_write_preview, job, plan, draft / names.PREVIEW)
            tasks = [pool.submit(_write_masks, job, plan, clip, draft) for clip in clips]
            rows = [row for task in tasks for row in task.result()]
            preview.result()
            table = "".join(["frame,seconds,area,confidence\n", *rows])
            (draft / names.CONFIDENCE).write_bytes(table.encode())
            (draft / names.SETTINGS).write_bytes(settings.encode())
            (draft / names.RECORD).write_bytes(text)
    (folder.path / names.PARTIAL_RECORD).unlink(missing_ok=True)
    return record


def _is_published(job: Job, record: Record, settings: str) -> bool:
    """Whether the folder holds this very run, with no file lost or touched since."""
    path = job.folder.path
    masks = (path / names.MASKS / names.mask_name(frame) for frame in job.video.frames)
    try:
        written = (path / names.RECORD).stat().st_mtime_ns
        return (
            job.folder.record() == record
            and (path / names.SETTINGS).read_bytes() == settings.encode()
            and all(
                file.stat().st_mtime_ns <= written
                for file in (*masks, path / names.PREVIEW, path / names.CONFIDENCE)
            )
        )
    except FileNotFoundError:
        return False


def _report_changes(settings: Path, new: dict[str, Any]) -> None:
    with suppress(FileNotFoundError, ValueError):
        document = tomllib.loads(settings.read_text(encoding="utf-8-sig"))
        sections = {k: v for k, v in document.items() if isinstance(v, dict) and k != "graph"}
        old = {f"{name}.{key}": v for name in sections for key, v in sections[name].items()}
        changes = [
            f"{key} {old[key]} → {new[key]}" for key in new if old.get(key, new[key]) != new[key]
        ]
        if others := len(old.keys() ^ new.keys()):
            changes.append(f"{others} parameters of other stages")
        if changes:
            log.info("Settings changed: %s. Kept %s.", ", ".join(changes), names.PREVIOUS_SETTINGS)


def _write_masks(job: Job, plan: Plan, clip: int, draft: Path) -> list[str]:
    """Write a clip's PNG files, and return its rows of the confidence table."""
    entry, own = plan.steps["masks"].entry, frames_of(clip, len(job.video.frames))
    frames = job.video.frames[own.start : own.stop]
    masks, confidences = entry.read(MAIN, clip), entry.read("confidence", clip)
    rows = []
    for frame, time, mask, confidence in zip(
        frames, job.video.times(frames), masks, confidences, strict=True
    ):
        (draft / names.MASKS / names.mask_name(frame)).write_bytes(
            cv2.imencode(".png", mask)[1].data
        )
        rows.append(
            f"{frame},{time:.3f},{cv2.countNonZero(mask) / mask.size:.6f},{confidence:.3f}\n"
        )
    return rows


def _write_preview(job: Job, plan: Plan, path: Path) -> None:
    from c2f.media.preview import write_preview

    def pictures() -> Iterator[Bytes]:
        frames, masks = plan.steps["frames"].entry, plan.steps["masks"].entry
        for clip in range(clip_count(len(job.video.frames))):
            for picture, mask in zip(frames.read(MAIN, clip), masks.read(MAIN, clip), strict=True):
                yield overlay(picture, mask)

    write_preview(path, pictures(), job.video.times(job.video.frames).tolist())
