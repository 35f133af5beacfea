"""The corrections file of a result folder, which also holds the picks, choices and names."""

import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from pydantic import ConfigDict, Field

from c2f.corrections.adopting import Edits, find_edits
from c2f.corrections.checks import check, check_step
from c2f.errors import InputError
from c2f.media.video import Video
from c2f.objects.history import Step
from c2f.pipeline.storage.files import write_atomically
from c2f.results.folder import ResultFolder
from c2f.results.names import CORRECTIONS
from c2f.results.record import Record
from c2f.results.versioned import Versioned
from c2f.stages.contract.strokes import Correction

log = logging.getLogger(__name__)


class Corrections(Versioned):
    model_config = ConfigDict(extra="forbid")  # Saving would lose what a misspelt key holds.

    NEWEST: ClassVar[int] = 2
    """Format 2 adds `objects`, and in it no correction stands for a whole subject."""

    videos: dict[str, list[Correction]]
    """By the digest of the video's content: those made for other content stay, unused."""
    objects: dict[str, list[Step]] = Field(default_factory=dict)
    """Likewise."""

    def adopt(self, edits: Edits) -> list[Correction]:
        """Add the corrections of edited masks, and return those that were not here already."""
        known = self.videos.get(edits.video, [])
        newest = {each.frame: (each.mask, each.strokes) for each in known}
        if new := [each for each in edits.corrections if newest.get(each.frame) != (each.mask, ())]:
            self.videos.setdefault(edits.video, []).extend(new)
        return new


def saved(
    folder: ResultFolder, video: Video, digest: str
) -> tuple[tuple[Correction, ...], tuple[Step, ...]]:
    """The corrections and the steps that were made for this content, oldest first.

    Masks that the user has edited come last. They enter the file at the next `editing`.
    """
    edits, document = find_edits(folder), _read(folder)
    document.adopt(edits)
    _check_all(folder, document, video, digest)
    corrections, steps = document.videos.pop(digest, []), document.objects.pop(digest, [])
    if aside := sum(map(len, document.videos.values())) + sum(map(len, document.objects.values())):
        log.warning("%s: set aside %d made when the video had other content.", CORRECTIONS, aside)
    return tuple(corrections), tuple(steps)


def are_applied(folder: ResultFolder, record: Record) -> bool:
    """Whether a run's masks reflect the corrections file as it is now."""
    document, digest = _read(folder), record.video.digest
    return record.reflects(document.videos.get(digest, ()), document.objects.get(digest, ()))


@contextmanager
def editing(folder: ResultFolder, video: Video, digest: str) -> Iterator[list[Correction]]:
    """Yield a video's corrections, oldest first, and save the list as the block leaves it."""
    with editing_all(folder, video, digest) as (corrections, _):
        yield corrections


@contextmanager
def editing_steps(folder: ResultFolder, video: Video, digest: str) -> Iterator[list[Step]]:
    """The same for its picks, choices and names."""
    with editing_all(folder, video, digest) as (_, steps):
        yield steps


@contextmanager
def editing_all(
    folder: ResultFolder, video: Video, digest: str
) -> Iterator[tuple[list[Correction], list[Step]]]:
    folder.claim()
    with folder.corrections_lock():
        edits, document = find_edits(folder), _read(folder)
        corrections = document.videos.setdefault(digest, [])
        steps = document.objects.setdefault(digest, [])
        _check_all(folder, document, video, digest)
        before = document.model_copy(deep=True)
        adopted = document.adopt(edits)
        yield corrections, steps
        if document != before:
            _write(folder, document)
        if edits.checksums:
            edits.checksums.write(folder.path)
    if adopted:
        more = f" and {len(adopted) - 1} more" * (len(adopted) > 1)
        log.info("Saved the edited mask of frame %d%s in %s.", adopted[0].frame, more, CORRECTIONS)


def _read(folder: ResultFolder) -> Corrections:
    document = Corrections.read(folder.path / CORRECTIONS) or Corrections(videos={})
    for old in document.videos.values() if document.format == 1 else ():
        old[:] = [each.model_copy(update={"may_mean_whole": True}) for each in old]
    return document


def _write(folder: ResultFolder, document: Corrections) -> None:
    def sparse(entry: Correction | Step) -> dict[str, object]:
        is_old = isinstance(entry, Correction) and entry.may_mean_whole
        return entry.model_dump(exclude_defaults=True) | (
            {"may_mean_whole": True} if is_old else {}
        )

    content = {
        "format": document.NEWEST,
        "videos": {digest: [*map(sparse, own)] for digest, own in document.videos.items()},
        "objects": {digest: [*map(sparse, own)] for digest, own in document.objects.items() if own},
    }
    text = json.dumps(content, indent=2, ensure_ascii=False)
    one_point_a_line = re.sub(r"\[\n[\d,\s]+\]", lambda found: str(json.loads(found[0])), text)
    # The file may be a link, and stays one.
    write_atomically((folder.path / CORRECTIONS).resolve(), f"{one_point_a_line}\n".encode())


def _check_all(folder: ResultFolder, document: Corrections, video: Video, digest: str) -> None:
    def each[T](noun: str, entries: Iterable[T], check_one: Callable[[T, Video], None]) -> None:
        for number, entry in enumerate(entries, 1):
            try:
                check_one(entry, video)
            except InputError as error:
                raise InputError(
                    f"{folder.path / CORRECTIONS}, {noun} {number}: {error}"
                ) from error

    each("correction", document.videos.get(digest, ()), check)
    each("step", document.objects.get(digest, ()), check_step)
