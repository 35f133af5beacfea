"""Write a run's masks, preview and settings from the cache into the result folder."""

import json
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path

import cv2
import tomli_w

from c2f.corrections.converting import converted
from c2f.corrections.file import editing_all
from c2f.inspection.drawing import overlay
from c2f.media.writing.labels import encode_labels
from c2f.pipeline.plan import Plan
from c2f.pipeline.storage.files import write_atomically
from c2f.results import names, table
from c2f.results.checksums import Checksums, checksums_of
from c2f.results.record import Record, differences
from c2f.results.swap import is_unfinished
from c2f.runs.job import Job, check_same_video
from c2f.stages.contract.products import MAIN
from c2f.stages.contract.types import Bytes

log = logging.getLogger(__name__)


class CorrectionsChanged(Exception):
    """The user's corrections are no longer those that the masks were computed with."""

    def __init__(self, job: Job) -> None:
        self.job = job
        """With the present corrections, picks and choices."""


def publish(job: Job, plan: Plan, workers: int) -> None:
    """Make the folder describe this run. One that stopped before the masks leaves them be.

    Raises CorrectionsChanged in place of publishing masks that ignore a correction.
    """
    folder, record = job.folder, job.record(plan.steps)
    text = f"{json.dumps(record.model_dump(), indent=2)}\n".encode()
    settings = job.workflow.to_toml().encode()
    folder.claim()
    with folder.lock():
        # Again, because a run on another video may have come first.
        check_same_video(folder, job.video.path, job.footage.digest)
        job.cache.add_user(folder.path)
        if "masks" not in plan.steps:
            write_atomically(folder.path / names.PARTIAL_SETTINGS, settings)
            write_atomically(folder.path / names.PARTIAL_RECORD, text)
            return
        _check_corrections(job)
        if "objects" in plan.steps and (newer := converted(job)) is not job:
            raise CorrectionsChanged(newer)
        last = folder.record()
        if last and not folder.file(names.SETTINGS).exists():
            # Put back, so that tuned values survive as the previous settings.
            restored = tomli_w.dumps(last.all_settings()).encode()
            write_atomically(folder.path / names.SETTINGS, restored)
        is_new = any(plan.steps[name].missing for name in _sequences(plan))
        if is_new or not (last and _holds_the_same(job, plan, last, settings)):
            with folder.replacing() as draft:
                _write_products(job, plan, workers, draft)
                written = checksums_of(draft, _products(job, plan))
                Checksums(key=job.graph.keys["masks"], written=written).write(draft)
                (draft / names.SETTINGS).write_bytes(settings)
                (draft / names.RECORD).write_bytes(text)
                _check_corrections(job)  # Again, because writing takes a while.
        elif last != record:
            write_atomically(folder.path / names.RECORD, text)
        for name in names.PARTIAL_RECORD, names.PARTIAL_SETTINGS:
            (folder.path / name).unlink(missing_ok=True)
    if last:
        _report_changes(last, record)


def _check_corrections(job: Job) -> None:
    """Save any edited masks as corrections, and make sure that the job has all of them."""
    with editing_all(job.folder, job.video, job.footage.digest) as (corrections, steps):
        pass
    if (tuple(corrections), tuple(steps)) != (job.corrections, job.steps):
        raise CorrectionsChanged(replace(job, corrections=tuple(corrections), steps=tuple(steps)))


def _sequences(plan: Plan) -> list[str]:
    """A run may stop after the masks, and have no labels."""
    return [name for name in names.SEQUENCES if name in plan.steps]


def _products(job: Job, plan: Plan) -> list[str]:
    """The files that `_write_products` writes."""
    frames = (names.frame_file(each, n) for each in _sequences(plan) for n in job.video.frames)
    return [*frames, names.PREVIEW, names.CONFIDENCE]


def _holds_the_same(job: Job, plan: Plan, last: Record, settings: bytes) -> bool:
    """Whether the folder's files are this job's, with none lost, added or changed since."""
    path, products = job.folder.path, _products(job, plan)
    keys = {name: stage.key for name, stage in last.stages.items()}
    written = Checksums.read(path, job.graph.keys["masks"]).written
    return (
        not is_unfinished(path)
        and all(keys.get(name) == job.graph.keys[name] for name in ("frames", *_sequences(plan)))
        and (path / names.SETTINGS).read_bytes() == settings
        and written.keys() == {*products}
        and written == checksums_of(path, {*products, *names.frame_files(path)})
    )


def _report_changes(old: Record, new: Record) -> None:
    changes = [
        f"{name}.{change}"
        for name, stage in new.stages.items()
        if name in old.stages
        for change in differences(old.stages[name].params, stage.params)
    ]
    changes += [f"{name} added" for name in new.stages if name not in old.stages]
    if old.workflow != new.workflow:
        changes.insert(0, f"workflow {old.workflow} → {new.workflow}")
    if changes:
        log.info("Settings changed: %s.", ", ".join(changes))


def _write_products(job: Job, plan: Plan, workers: int, draft: Path) -> None:
    clips = job.graph.clips
    with ThreadPoolExecutor(workers) as pool:
        preview = pool.submit(_write_preview, job, plan, draft / names.PREVIEW)
        tables = pool.map(lambda clip: _write_masks(job, plan, clip, draft), clips)
        rows = [table.HEADER, *chain.from_iterable(tables)]
        preview.result()
    (draft / names.CONFIDENCE).write_bytes("".join(rows).encode())


def _write_masks(job: Job, plan: Plan, clip: int, draft: Path) -> list[str]:
    """Write a clip's PNG files, and return its rows of the confidence table."""
    entry, own = plan.steps["masks"].entry, job.graph.clips.rows(clip)
    frames = job.video.frames[own.start : own.stop]
    masks, confidences = entry.read(MAIN, clip), entry.read("confidence", clip)
    rows = []
    for frame, time, mask, confidence in zip(
        frames, job.video.times(frames), masks, confidences, strict=True
    ):
        file = draft / names.frame_file(names.MASKS, frame)
        file.write_bytes(cv2.imencode(".png", mask)[1].data)
        rows.append(table.row_of(frame, time, mask, confidence))
    del masks  # So that only one clip of the displayed size is held at a time.
    if labels := plan.steps.get("labels"):
        for frame, ids in zip(frames, labels.entry.read(MAIN, clip), strict=True):
            (draft / names.frame_file(names.LABELS, frame)).write_bytes(encode_labels(ids))
    return rows


def _write_preview(job: Job, plan: Plan, path: Path) -> None:
    from c2f.media.writing.preview import write_preview

    def pictures() -> Iterator[Bytes]:
        frames, masks = plan.steps["frames"].entry, plan.steps["masks"].entry
        for clip in job.graph.clips:
            for picture, mask in zip(frames.read(MAIN, clip), masks.read(MAIN, clip), strict=True):
                yield overlay(picture, mask)

    write_preview(path, pictures(), job.video.times(job.video.frames).tolist())
