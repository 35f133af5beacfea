"""Find the masks that the user has edited in the result folder, and make corrections of them."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.media.errors import MediaError
from c2f.media.reading.masks import read_mask
from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.identity.digests import stamps_of
from c2f.results import names
from c2f.results.checksums import Checksums, checksum, checksums_of
from c2f.results.folder import ResultFolder
from c2f.results.record import Record
from c2f.results.table import area_of, read_table
from c2f.stages.contract.products import MAIN
from c2f.stages.contract.strokes import Correction, run_lengths
from c2f.stages.contract.types import Bools, Bytes


@dataclass(frozen=True)
class Edits:
    video: str = ""
    """The digest of the video that the masks were made for."""
    corrections: list[Correction] = field(default_factory=list)
    checksums: Checksums | None = None
    """To write once the corrections are saved, so that no file is adopted twice."""


def find_edits(folder: ResultFolder) -> Edits:
    """A whole-frame correction for each mask whose pixels are no longer those that c2f wrote."""
    file = folder.path / names.RECORD
    stamp = stamps_of([file])
    if not (record := Record.read(file)):
        return Edits()
    checksums = Checksums.read(folder.path, record.stages["masks"].key)
    frames = {names.frame_file(names.MASKS, frame): frame for frame in record.frames}
    published, corrections, absorbed = _Published(folder, record, checksums), [], {}
    for name, found in checksums_of(folder.path, frames).items():
        if checksums.knows(name, found):
            continue
        if (subject := _subject(folder.path / name, record)) is not None:
            absorbed[name] = found
            if not published.equals(frames[name], subject):
                corrections.append(_correction(folder, record, frames[name], subject))
    if not absorbed or stamps_of([file]) != stamp:  # Another run may be replacing the masks.
        return Edits()
    checksums.absorbed |= absorbed
    return Edits(record.video.digest, corrections, checksums)


def within(shot: range, frames: range, correction: Correction) -> Correction:
    """Limit a correction to its shot, which may go on beyond the ends of a run's frames."""
    first = 0 if shot[0] == frames[0] else shot[0]
    last = None if shot[-1] == frames[-1] else shot[-1]
    return correction.model_copy(update={"first": first, "last": last})


def _subject(file: Path, record: Record) -> Bools | None:
    """None for a file that is no mask of this video. Publishing sets such a file aside."""
    with suppress(MediaError):
        if (subject := read_mask(file)).shape == record.video.size[::-1]:
            return subject
    return None


def _correction(folder: ResultFolder, record: Record, frame: int, subject: Bools) -> Correction:
    correction = Correction(frame=frame, mask=run_lengths(subject))
    # If the cache has lost the cuts, the correction may spread through the whole video.
    with suppress(DamagedClip):
        return within(record.shot(folder.cache_of(record), frame), record.frames, correction)
    return correction


class _Published:
    """The masks as a run wrote them, known by the best evidence that is left."""

    def __init__(self, folder: ResultFolder, record: Record, checksums: Checksums) -> None:
        self._folder, self._record, self._checksums = folder, record, checksums
        entry = record.entry(folder.cache_of(record), "masks")
        self._clip = lru_cache(1)(partial(entry.read, MAIN))

    def equals(self, frame: int, subject: Bools) -> bool:
        """Whether a file that was saved again, or has no checksum, still shows the run's mask."""
        mask: Bytes = subject * np.uint8(255)
        row, clips = self._record.frames.index(frame), self._record.clips
        with suppress(DamagedClip):
            clip = clips.of(row)
            return np.array_equal(self._clip(clip)[clips.rows(clip).index(row)] > 0, subject)
        if written := self._checksums.written.get(names.frame_file(names.MASKS, frame)):
            return written == checksum(cv2.imencode(".png", mask)[1].data)
        # With no evidence at all it counts as edited, so that nothing is lost.
        return self._areas is not None and self._areas[row] == area_of(mask)

    @cached_property
    def _areas(self) -> NDArray[np.float64] | None:
        with suppress(FileNotFoundError):
            content = self._folder.file(names.CONFIDENCE).read_bytes()
            return read_table(content, self._record.frames).get("area")
        return None
