"""A video, a workflow and the places for their results, checked and ready to plan."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self, cast

from c2f.corrections.file import saved
from c2f.errors import BAD_INPUT, InputError
from c2f.media.video import Video, open_video
from c2f.objects.history import Decisions, Step, reference_to
from c2f.pipeline.errors import FileChanged
from c2f.pipeline.execution.tasks import dask_graph
from c2f.pipeline.graph import Graph
from c2f.pipeline.identity.digests import Content, stamps_of
from c2f.pipeline.plan import Plan, make_plan
from c2f.pipeline.storage.cache import Cache
from c2f.results.folder import ResultFolder, default_name, refuse_media_name
from c2f.results.names import CACHE
from c2f.results.record import Record, StageRecord, VideoRecord, digest_of, summarise
from c2f.results.result import Result
from c2f.runs.settings import named_workflow
from c2f.stages.contract.strokes import Correction
from c2f.workflows.binding.build import build_graph
from c2f.workflows.binding.footage import Footage
from c2f.workflows.binding.recipe import Recipe
from c2f.workflows.workflow import Workflow

type AnyPath = str | PathLike[str]


@dataclass(frozen=True)
class Job:
    """Making a job and planning it change nothing on disk."""

    footage: Footage
    workflow: Workflow
    folder: ResultFolder
    cache: Cache
    corrections: tuple[Correction, ...]
    contents: dict[tuple[Path, ...], Content] = field(repr=False)
    """Every set of files that has been hashed for this job."""
    salts: Mapping[str, str] = field(default_factory=dict, repr=False)
    """For each stage that was ever forced, the random value that gave it new keys."""
    steps: tuple[Step, ...] = ()
    """The user's picks, choices and names, oldest first."""
    errors: list[Exception] = field(default_factory=list, init=False, repr=False, compare=False)
    """What has gone wrong under the present lease. A job with any counts as unfinished."""

    @classmethod
    def open(
        cls,
        video: AnyPath,
        workflow: Workflow | AnyPath = "default",
        settings: Mapping[str, object] | None = None,
        *,
        out: AnyPath | None = None,
        cache: AnyPath | None = None,
        start: str | int | None = None,
        end: str | int | None = None,
        fps: float | None = None,
    ) -> Self:
        """Check the arguments, which are those of `c2f graph run`, and index the video."""
        chosen = named_workflow(workflow).set(settings or {})
        [before] = stamps_of([Path(video)])
        opened = open_video(Path(video), start=start, end=end, fps=fps)
        folder = ResultFolder.of(opened.path, Path(out) if out else None)
        store = Cache(Path(cache).absolute() if cache else folder.path / CACHE)
        store.check()
        if folder.path.is_relative_to(store.root) or folder.would_replace(store.root):
            raise InputError(f"The results would overlap {store.root}. Choose another --cache.")
        content = Content(opened.files, store.remembered_digests)
        [after] = stamps_of([Path(video)])
        if (before.inode, before.modified) != (after.inode, after.modified):
            # The index and the digest may be of different files.
            raise FileChanged.of([opened.path])
        check_same_video(folder, opened.path, content.digest)
        corrections, steps = saved(folder, opened, content.digest)
        footage, salts = Footage(opened, content), store.salts(content.digest).as_dict()
        return cls(
            footage, chosen, folder, store, corrections, {opened.files: content}, salts, steps
        )

    @property
    def video(self) -> Video:
        return self.footage.video

    @cached_property
    def graph(self) -> Graph:
        made = self.decisions.picks, self.decisions.choices
        return build_graph(
            self.workflow, self.footage, self.corrections, self._hash, self.salts, *made
        )

    @cached_property
    def decisions(self) -> Decisions:
        return Decisions.after(self.steps)

    def forcing(self, stages: Collection[str]) -> Job:
        """The job with new keys for these stages, and so for all that depends on them.

        A forced stage may give other values, so nothing made from its old ones may be reused.
        """
        fresh = {self.workflow.stage(name).name: secrets.token_hex(16) for name in stages}
        return replace(self, salts={**self.salts, **fresh}) if fresh else self

    def keep_salts(self, stages: Collection[str]) -> None:
        """Make later jobs on this video and cache use these stages' present keys."""
        for name in stages:
            self.cache.salts(self.footage.digest).put(name, self.salts[name])

    def plan(self, until: str | None = None, frame: int | None = None) -> Plan:
        """What it takes to compute every stage or the stage `until`, for all frames or one."""
        if until is None and frame is None:
            return make_plan(self.graph, self.cache.root)
        # The frames are always wanted, because `inspect` draws every stage over them.
        names = ["frames", self.workflow.stage(until or "masks").name]
        # Masks come with labels, unless they are a user's own, which may not even need the cut.
        is_usual = self.workflow.stages["masks"].is_built_in
        if frame is None and is_usual and self.workflow.reads(names[1], "masks"):
            names.append("labels")
        wanted = [(name, clip) for name in names for clip in self.graph.digests[name]]
        if frame is not None:
            clip = self.graph.clips.of(self.video.frames.index(frame))
            wanted = [each for each in wanted if each[1] == clip]
        return make_plan(self.graph, self.cache.root, wanted)

    def result(self, stages: Collection[str] | None = None) -> Result:
        """What these stages, or all, will give. A clip can be read once it is in the cache."""
        record = self.record(stages or self.workflow.stages)
        return Result(self.video, self.folder.path, self.cache.root, record)

    def dask_graph(self) -> dict[Any, Any]:
        """A task, keyed ("stage-key", clip), for each clip that is not in the cache."""
        return dask_graph([self.plan()])

    def record(self, stages: Collection[str]) -> Record:
        """What `run.json` says once these stages are computed."""
        video, root, folder = self.video, self.cache.root, self.folder.path
        count, digest = summarise(self.corrections, video.frames)
        return Record(
            video=VideoRecord(
                path=str(video.path.resolve()),
                digest=self.footage.digest,
                start=video.frames[0],
                end=video.frames[-1],
                is_whole=len(video.frames) == len(video.source.timeline),
                fps=video.rate,
                size=video.size,
            ),
            cache=(root.relative_to(folder) if root.is_relative_to(folder) else root).as_posix(),
            workflow=self.workflow.base,
            clip=self.graph.clips.length,
            corrections=count,
            corrections_digest=digest,
            picks=tuple(map(reference_to, self.decisions.picks)),
            names=self.decisions.names,
            steps_digest=digest_of(self.steps),
            settings=self.workflow.to_dict(),
            stages={
                name: self._stage_record(name)
                for name in self.graph.nodes
                if name in stages or not self.graph.digests[name]
            },
        )

    def _stage_record(self, name: str) -> StageRecord:
        stage, node = self.workflow.stages[name], self.graph.nodes[name]
        return StageRecord(
            key=self.graph.keys[name],
            product=stage.product.name,
            arrays=dict(node.arrays),
            meanings={array: layout.meaning for array, layout in stage.product.arrays.items()},
            inputs=node.inputs,
            only=None if node.only is None else sorted(node.only),
            params=stage.values(),
            recipe=cast(Recipe, node.recipe),
        )

    def _hash(self, files: tuple[Path, ...]) -> Content:
        if files not in self.contents or self.contents[files].has_changed():
            self.contents[files] = Content(files, self.cache.remembered_digests)
        return self.contents[files]


def open_jobs(
    videos: Sequence[Path],
    workflow: Workflow | AnyPath = "default",
    settings: Mapping[str, object] | None = None,
    *,
    out: Path | None = None,
    **options: Any,
) -> dict[Path, Job | Exception]:
    """Each video's job, or what is wrong with it. With several, `out` holds their folders."""
    chosen = named_workflow(workflow).set(settings or {})
    if out:
        refuse_media_name(out)
    jobs: dict[Path, Job | Exception] = {}
    owners: dict[str, Path] = {}
    for video in dict.fromkeys(videos):
        name = default_name(video)
        folder = (out or Path()) / name if len(videos) > 1 else out
        try:
            if owner := owners.get(name.casefold()):
                raise InputError(f"{owner} takes the folder {name}. Run this with its own --out.")
            jobs[video] = Job.open(video, chosen, out=folder, **options)
            owners[name.casefold()] = video
        except (*BAD_INPUT, OSError) as error:
            jobs[video] = error
    return jobs


def check_same_video(folder: ResultFolder, video: Path, content: str) -> None:
    """Refuse a folder that holds another video's results. A moved or edited video is the same."""
    known = [record.video for record in folder.records()]
    if known and not any(v.digest == content or v.path == str(video.resolve()) for v in known):
        raise InputError(
            f"{folder.path} holds the results of another video, {known[0].path}. "
            "Give this one its own folder with --out."
        )
