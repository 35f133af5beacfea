"""The corrections file of a result folder."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ConfigDict

from c2f.corrections.adopting import Edits, find_edits
from c2f.errors import InputError
from c2f.media.video import Video
from c2f.pipeline.storage.files import write_atomically
from c2f.results.folder import ResultFolder
from c2f.results.names import CORRECTIONS
from c2f.results.record import Record
from c2f.results.versioned import Versioned
from c2f.stages.contract.strokes import Correction

log = logging.getLogger(__name__)


class Corrections(Versioned):
    model_config = ConfigDict(extra="forbid")  # Saving would lose what a misspelt key holds.

    videos: dict[str, list[Correction]]
    """By the digest of the video's content: those made for other content stay, unused."""

    def adopt(self, edits: Edits) -> list[Correction]:
        """Add the corrections of edited masks, and return those that were not here already."""
        known = self.videos.get(edits.video, [])
        newest = {each.frame: (each.mask, each.strokes) for each in known}
        if new := [each for each in edits.corrections if newest.get(each.frame) != (each.mask, ())]:
            self.videos.setdefault(edits.video, []).extend(new)
        return new


def saved(folder: ResultFolder, video: Video, digest: str) -> tuple[Correction, ...]:
    """The corrections that were made for this content, oldest first.

    Masks that the user has edited come last. They enter the file at the next `editing`.
    """
    edits, document = find_edits(folder), _read(folder)
    document.adopt(edits)
    corrections = document.videos.pop(digest, [])
    if aside := sum(map(len, document.videos.values())):
        log.warning("%s: set aside %d made when the video had other content.", CORRECTIONS, aside)
    _check_all(folder, corrections, video)
    return tuple(corrections)


def are_applied(folder: ResultFolder, record: Record) -> bool:
    """Whether a run's masks reflect the corrections file as it is now."""
    return record.reflects(_read(folder).videos.get(record.video.digest, ()))


@contextmanager
def editing(folder: ResultFolder, video: Video, digest: str) -> Iterator[list[Correction]]:
    """Yield a video's corrections, oldest first, and save the list as the block leaves it."""
    folder.claim()
    with folder.corrections_lock():
        edits, document = find_edits(folder), _read(folder)
        corrections = document.videos.setdefault(digest, [])
        _check_all(folder, corrections, video)
        before = document.model_dump()
        adopted = document.adopt(edits)
        yield corrections
        if document.model_dump() != before:
            _write(folder, document)
        if edits.checksums:
            edits.checksums.write(folder.path)
    if adopted:
        more = f" and {len(adopted) - 1} more" * (len(adopted) > 1)
        log.info("Saved the edited mask of frame %d%s in %s.", adopted[0].frame, more, CORRECTIONS)


def check(correction: Correction, video: Video) -> None:
    """Refuse a correction that does not fit the source. It may lie outside the video's range."""
    (width, height), frame, count = video.size, correction.frame, len(video.source.timeline)
    if frame >= count and not video.source.truncated:
        raise InputError(f"There is no frame {frame}. Choose from 0 to {count - 1}.")
    if correction.first > frame or (correction.last is not None and correction.last < frame):
        raise InputError(f"Frame {frame} is not between first and last. Widen them.")
    if not (correction.strokes or correction.mask):
        raise InputError("There is nothing to keep or drop. Give a point, a stroke or a mask.")
    for x, y in (point for stroke in correction.strokes for point in stroke.points):
        if not (0 <= x < width and 0 <= y < height):
            raise InputError(
                f"The point {x},{y} is outside the {width}x{height} frame. "
                f"Give x from 0 to {width - 1} and y from 0 to {height - 1}."
            )
    if correction.mask and sum(map(float, correction.mask.split())) != width * height:
        raise InputError(f"The mask's runs do not add up to {width}x{height} pixels. Remove it.")


def _read(folder: ResultFolder) -> Corrections:
    return Corrections.read(folder.path / CORRECTIONS) or Corrections(videos={})


def _write(folder: ResultFolder, document: Corrections) -> None:
    text = document.model_dump_json(indent=2)
    one_point_a_line = re.sub(r"\[\s+(\d+),\s+(\d+)\s+\]", r"[\1, \2]", text)
    # The file may be a link, and stays one.
    write_atomically((folder.path / CORRECTIONS).resolve(), f"{one_point_a_line}\n".encode())


def _check_all(folder: ResultFolder, corrections: list[Correction], video: Video) -> None:
    for number, correction in enumerate(corrections, 1):
        try:
            check(correction, video)
        except InputError as error:
            raise InputError(
                f"{folder.path / CORRECTIONS}, correction {number}: {error}"
            ) from error
