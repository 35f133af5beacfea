"""Move a finished run's files into the result folder, in steps that can be repeated after a crash.

The run waits whole in READY while the old files leave, and then moves in from ARRIVING. The record
leaves first and arrives last, so a folder that has a record holds that run's masks. Files move
one by one, which keeps a sequence's folder as the user made it: it may be a link to another disk.
"""

import logging
import shutil
from contextlib import nullcontext, suppress
from itertools import count
from pathlib import Path

from c2f.results import names
from c2f.results.checksums import Checksums, checksums_of

log = logging.getLogger(__name__)

READY, ARRIVING = f"{names.WORK}/ready", f"{names.WORK}/arriving"
OPENED_BY_OTHERS = names.PREVIEW, names.CONFIDENCE
"""Windows lets nobody replace these while a player or a spreadsheet shows them. They can wait."""


def is_unfinished(folder: Path) -> bool:
    return (folder / READY).exists() or (folder / ARRIVING).exists()


def swap(folder: Path) -> None:
    """Carry out the steps that remain. Hold the folder's locks."""
    ready, arriving = folder / READY, folder / ARRIVING
    if ready.exists():
        _clear_out(folder)
        if arriving.exists():
            shutil.rmtree(arriving)
        ready.rename(arriving)
    if arriving.exists():
        _move_in(folder)


def newest(folder: Path, name: str) -> Path:
    """Where the last run's file of this name is, even if it has not moved in yet."""
    places = [ARRIVING] if (folder / names.RECORD).exists() else [READY, ARRIVING]
    waiting = (folder / place / name for place in places)
    return next(filter(Path.exists, waiting), folder / name)


def _clear_out(folder: Path) -> None:
    """Delete the old record and frames, and keep all that is the user's."""
    settings = folder / names.SETTINGS
    if settings.exists() and settings.read_bytes() != (folder / READY / settings.name).read_bytes():
        shutil.copyfile(settings, folder / names.PREVIOUS_SETTINGS)
        log.info("Kept the last run's settings as %s.", names.PREVIOUS_SETTINGS)
    checksums, present = Checksums.read(folder), checksums_of(folder, names.frame_files(folder))
    (folder / names.RECORD).unlink(missing_ok=True)
    if foreign := [name for name in present if not checksums.knows(name, present[name])]:
        _set_aside(folder, foreign)
    for name in present:
        (folder / name).unlink(missing_ok=True)


def _set_aside(folder: Path, files: list[str]) -> None:
    places = (folder / names.SET_ASIDE / str(number) for number in count(1))
    place = next(each for each in places if not each.exists())
    for name in files:
        _move(folder / name, place / name)
    log.warning(
        "Moved %s to %s. Only a mask of the video's size, on a frame of the last run, "
        "counts as a correction.",
        files[0] + f" and {len(files) - 1} more" * (len(files) > 1),
        place,
    )


def _move_in(folder: Path) -> None:
    arriving = folder / ARRIVING
    frames = [
        f"{each}/{file.name}" for each in names.SEQUENCES for file in arriving.glob(f"{each}/*")
    ]
    for name in names.CHECKSUMS, *frames, *OPENED_BY_OTHERS, names.SETTINGS, names.RECORD:
        if (arriving / name).exists():
            with suppress(PermissionError) if name in OPENED_BY_OTHERS else nullcontext():
                _move(arriving / name, folder / name)
    if not any((arriving / name).exists() for name in OPENED_BY_OTHERS):
        shutil.rmtree(arriving)


def _move(file: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    file.move(to)
