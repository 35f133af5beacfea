"""Pick up a video's last run: its result, or the job that repeats it."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from c2f.corrections.file import are_applied
from c2f.media.errors import MediaError
from c2f.media.video import open_video
from c2f.pipeline.identity.digests import Content
from c2f.pipeline.storage.cache import Cache
from c2f.results.folder import ResultFolder
from c2f.results.record import Record
from c2f.results.result import Result
from c2f.runs.computing import OnProgress
from c2f.runs.job import AnyPath, Job, check_same_video
from c2f.runs.runner import Runner
from c2f.runs.settings import stored_workflow

log = logging.getLogger(__name__)


def load(
    video: AnyPath,
    *,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    stage: str = "masks",
    on_progress: OnProgress | None = None,
) -> Result:
    """The last run that reached `stage`, as it was. If there is none, compute one.

    If the corrections have changed since, the run is first repeated with them.
    """
    result = last_result(video, out=out, cache=cache, stage=stage)
    if result and (stage != "masks" or are_applied(ResultFolder(result.folder), result.record)):
        log.info("Using %s.", result.folder)
        return result
    job = last_job(video, out=out, cache=cache)
    job.workflow.stage(stage)
    if result:
        result.video.close()
        log.info("The corrections in %s have changed; updating the masks.", job.folder.path)
    else:
        log.info("%s holds no such run of this video yet; computing one.", job.folder.path)
    return Runner(on_progress=on_progress).run(job, None if stage == "masks" else stage)


def last_result(
    video: AnyPath,
    *,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    stage: str = "masks",
) -> Result | None:
    """The last run that reached `stage`, whatever has changed since, or None if there is none."""
    folder = ResultFolder.of(Path(video), Path(out) if out else None)
    for record in folder.records():
        if stage not in record.stages:
            continue
        root = Path(cache).absolute() if cache else folder.cache_of(record)
        try:
            opened = open_video(Path(video), **_range_of(record))
        except MediaError:
            # The range may be wrong only because the file is now another.
            opened = open_video(Path(video))
        digest = Content(opened.files, Cache(root).remembered_digests).digest
        check_same_video(folder, opened.path, digest)
        if digest == record.video.digest:
            if root.parent != folder.path and Cache(root).exists():
                with suppress(OSError):  # A cache that cannot be written cannot be pruned.
                    Cache(root).add_user(folder.path)  # The folder may have been moved.
            return Result(opened, folder.path, root, record)
    return None


def last_job(
    video: AnyPath,
    *,
    out: AnyPath | None = None,
    cache: AnyPath | None = None,
    record: Record | None = None,
    **changes: Any,
) -> Job:
    """The job that repeats a run with its settings, range and cache, or else a default one.

    The run is the folder's `record`, by default its last complete one. `changes` that are not
    None replace arguments of `Job.open`.
    """
    folder = ResultFolder.of(Path(video), Path(out) if out else None)
    arguments: dict[str, Any] = {}
    if record := record or folder.record() or folder.partial_record():
        arguments = _range_of(record)
        if changes.get("workflow") is None:
            arguments["workflow"] = stored_workflow(folder, record)
        cache = cache or folder.cache_of(record)
    arguments |= {name: value for name, value in changes.items() if value is not None}
    return Job.open(video, out=out, cache=cache, **arguments)


def _range_of(record: Record) -> dict[str, Any]:
    video = record.video
    return {"start": video.start, "end": None if video.is_whole else video.end, "fps": video.fps}
