"""A finished run, read by the keys in its record."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from c2f.errors import InputError
from c2f.media.errors import MediaError
from c2f.media.reading.masks import read_mask
from c2f.media.video import Video
from c2f.objects.listing import Object, Selector, objects_of, select
from c2f.pipeline.clips import Clips
from c2f.pipeline.execution.execute import StageReport
from c2f.pipeline.storage.store import Entry
from c2f.results.changes import Change
from c2f.results.doubts import doubtful_stretches
from c2f.results.names import CONFIDENCE, LABELS, MASKS, RECORD, frame_file
from c2f.results.record import Record, StageRecord
from c2f.results.swap import newest
from c2f.results.table import read_table
from c2f.stages.contract.products import MAIN
from c2f.stages.contract.types import Bytes
from c2f.stages.imaging.arrays import size_of
from c2f.workflows.errors import unknown

if TYPE_CHECKING:
    import dask.array
    import zarr


@dataclass(frozen=True)
class Result:
    video: Video
    """Narrowed to the run's range. Row i of an array belongs to `video.frames[i]`."""
    folder: Path
    cache: Path
    record: Record
    report: Mapping[str, StageReport] = field(default_factory=dict)
    """What each stage computed, if this call ran them."""
    changes: Mapping[int, Change] = field(default_factory=dict)
    """By frame, what `correct` or `undo` changed, if one of them gave this result."""
    selection: tuple[Object, ...] | None = None
    """The objects that `only` has narrowed the masks to."""
    _chunks: dict[tuple[str, str], tuple[int, NDArray[Any]]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    """The clip last read of each array."""

    def mask(self, frame: int) -> Bytes:
        """255 on the subject and 0 elsewhere, at the displayed size, by source frame number."""
        if self.selection is None:
            return self._whole_mask(frame)
        ids = [each.id for each in self.selection if frame in each.shot]
        return self._whole_mask(frame) * np.isin(self.labels(frame), ids)

    def labels(self, frame: int) -> Bytes:
        """The id of the kept object at each pixel, or 0, at the displayed size."""
        self.row(frame)
        self.stage("labels")
        path = self.folder / frame_file(LABELS, frame)
        if (published := self._published(path, "labels")) is None:
            return self.at("labels", frame).copy()
        with suppress(OSError), Image.open(BytesIO(published)) as image:
            if image.mode == "P" and image.size == self.video.size:
                return np.array(image)
        raise InputError(f"{path} is missing or damaged. Restore it with `c2f graph run`.")

    @cached_property
    def objects(self) -> tuple[Object, ...]:
        """Every object, shot by shot, whether it is kept or not."""
        return objects_of(self)

    def only(self, *objects: Selector) -> Result:
        """The result whose masks show only these kept objects: ids, names or "FRAME:x:y"."""
        for selector in objects:
            if not any(each.kept for each in select(self, selector)):
                raise InputError(
                    f"The object {selector!r} is not kept. Keep it with `c2f objects --also`."
                )
        return replace(self, selection=tuple(select(self, objects)))

    def _whole_mask(self, frame: int) -> Bytes:
        self.row(frame)
        path = self.folder / frame_file(MASKS, frame)
        published = self._published(path)
        if published is None:
            return self.at("masks", frame).copy()
        content = np.frombuffer(published, np.uint8)
        mask = cv2.imdecode(content, cv2.IMREAD_UNCHANGED) if content.size else None
        if mask is not None and not _is_plain(mask):
            mask = _edited(path)
        if mask is None or size_of(mask) != self.video.size:
            raise InputError(f"{path} is missing or damaged. Restore it with `c2f graph run`.")
        return np.asarray(mask, np.uint8)

    def row(self, frame: int) -> int:
        """Where a frame of the source lies in the arrays."""
        frames = self.video.frames
        if frame not in frames:
            raise InputError(f"There is no frame {frame}. Choose from {frames[0]} to {frames[-1]}.")
        return self.record.frames.index(frame)

    @property
    def clips(self) -> Clips:
        """How the run divided its frames."""
        return self.record.clips

    def clip_of(self, frame: int) -> int:
        return self.clips.of(self.row(frame))

    def stage(self, name: str) -> StageRecord:
        """The stage's key, parameters and kind of product."""
        if name not in self.record.stages:
            raise unknown("stage of this run", name, self.record.stages)
        return self.record.stages[name]

    def entry(self, stage: str) -> Entry:
        """The stage's place in the cache."""
        self.stage(stage)
        return self.record.entry(self.cache, stage)

    def at(self, stage: str, frame: int, name: str = MAIN) -> NDArray[Any]:
        """A frame's part of an array, or its clip's table, read-only. Quickest in order."""
        recorded = self.stage(stage)
        clip = self.clip_of(frame)
        row = self.clips.rows(clip).index(self.row(frame))
        if recorded.only is not None and clip not in recorded.only:
            return np.zeros_like(
                self.at(stage, self.video.frames[self.clips.rows(recorded.only[0]).start], name)
            )
        held, chunk = self._chunks.get((stage, name), (None, None))
        if chunk is None or held != clip:
            chunk = self.entry(stage).read(name, clip)
            chunk.flags.writeable = False
            self._chunks[stage, name] = clip, chunk
        return chunk[row if recorded.arrays[name] == "frame" else 0, ...]

    def array(self, stage: str, name: str = MAIN) -> zarr.Array[Any]:
        """One of a stage's arrays, unread. Reading a lost chunk raises, and never gives zeros."""
        entry = self.entry(stage)
        if name not in entry.arrays:
            raise unknown(f"array of {stage}", name, entry.arrays)
        if not entry.has(name):
            raise InputError(f"{self.cache} has lost {stage}. Restore it with `c2f graph run`.")
        return entry.open(name)

    def dask_array(self, stage: str, name: str = MAIN) -> dask.array.Array:
        """The same array with a block for each clip."""
        import dask.array

        array = self.array(stage, name)
        lazy: dask.array.Array = dask.array.from_array(array, chunks=array.chunks, name=False)
        return lazy

    def shot(self, frame: int) -> range:
        """The frames between the cuts before and after this one."""
        self.row(frame)
        self.stage("shots")
        return self.record.shot(self.cache, frame)

    @property
    def area(self) -> NDArray[np.float64]:
        """The share of each frame that its mask covers."""
        return self._table["area"]

    @property
    def confidence(self) -> NDArray[np.float64]:
        """How far to trust each frame's mask, from 0 to 1."""
        return self._table["confidence"]

    def doubtful(self) -> list[range]:
        """The stretches of frames worth a look, least confident first."""
        return doubtful_stretches(self.confidence, self.record.frames)

    @cached_property
    def _table(self) -> dict[str, NDArray[np.float64]]:
        published = self._published(newest(self.folder, CONFIDENCE))
        if table := read_table(published or b"", self.record.frames):
            return table
        frames = self.video.frames
        return {
            "area": np.array([self.at("masks", frame).mean() / 255 for frame in frames]),
            "confidence": np.array([self.at("masks", f, "confidence") for f in frames], float),
        }

    def _published(self, path: Path, stage: str = "masks") -> bytes | None:
        """A file of the result folder, empty if lost. None if the folder holds another run."""
        if "masks" not in self.record.stages:
            raise InputError("This run stopped before the masks. Run it without --until.")
        content = b""
        with suppress(FileNotFoundError):
            content = path.read_bytes()
        present = Record.read(self.folder / RECORD)
        theirs = present.stages.get(stage) if present else None
        is_ours = theirs and theirs.key == self.record.stages[stage].key
        return content if is_ours else None


def _is_plain(mask: NDArray[Any]) -> bool:
    """Whether an image is as c2f writes masks: one 8-bit channel of 0 and 255."""
    is_grey = mask.ndim == 2 and mask.dtype == np.uint8
    return is_grey and not cv2.countNonZero(cv2.inRange(mask, np.array([1]), np.array([254])))


def _edited(path: Path) -> Bytes | None:
    """A mask that a paint program has saved, read as it will be when it becomes a correction."""
    with suppress(MediaError):
        return read_mask(path) * np.uint8(255)
    return None
