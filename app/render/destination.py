"""Where an output may go, and how it gets there whole or not at all."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from c2f.errors import is_disk_full
from c2f.media.errors import MediaError
from c2f.media.reading.images import IMAGE_SUFFIXES
from c2f.pipeline.storage.files import atomically
from c2f.render.masked import Masked
from c2f.results.folder import ResultFolder
from c2f.results.names import CACHE, CORRECTIONS, PARTIAL_RECORD, PUBLISHED, RECORD, WORK

_SEQUENCE_FILE = re.compile(r"(\._)?\d{5,}\.(png|exr)|\.DS_Store|Thumbs\.db|desktop\.ini")
_OF_A_RUN = *PUBLISHED, CACHE, WORK, CORRECTIONS, PARTIAL_RECORD


def check_not_an_input(to: Path, result: Masked, others: Iterable[Path] = ()) -> None:
    """Refuse a place that would change an input, a run's own files or the cache."""
    target = to.resolve()
    links = [file for file in result.video.files if file.is_symlink()]
    for source in result.video.path, *others, *links:
        real = source.resolve()
        replaces = target.exists() and any(map(target.samefile, (real, *real.parents)))
        is_frame = target.suffix.lower() in IMAGE_SUFFIXES and target.parent.exists()
        if replaces or (is_frame and target.parent.samefile(real)):
            raise MediaError(f"Writing {to} would change the input {source}. Choose another --to.")
    if ResultFolder(result.folder).would_replace(to):
        raise MediaError(f"{to} belongs to a run of c2f. Choose another --to.")
    for place in target, *target.parents:
        in_a_result = place.parent == result.folder.resolve() or (place.parent / RECORD).exists()
        is_cache = place.exists() and result.cache.exists() and place.samefile(result.cache)
        if is_cache or (in_a_result and place.name.lower() in _OF_A_RUN):
            raise MediaError(f"{place} belongs to a run of c2f. Choose another --to.")


def check_vacant(to: Path, *, folder: bool, overwrite: bool) -> None:
    """Refuse to replace anything unasked, and a folder that holds more than a sequence."""
    blocker = next(place for place in to.resolve().parents if place.exists())
    if not blocker.is_dir():
        raise MediaError(f"{blocker} is a file, not a folder. Choose another --to.")
    if not to.exists():
        return
    if not (to.is_dir() if folder else to.is_file()):
        raise MediaError(f"{to} is not a {'folder' if folder else 'file'}. Choose another --to.")
    contents = list(to.iterdir()) if folder else [to]
    if folder and to.samefile(Path.cwd()):
        raise MediaError("A sequence needs a folder of its own. Give --to a new one.")
    kind, other = ("an EXR", ".png") if to.suffix.lower() == ".exr" else ("a PNG", ".exr")
    is_ours = (_SEQUENCE_FILE.fullmatch(p.name) and p.suffix != other for p in contents)
    if folder and not (all(is_ours) and all(map(Path.is_file, contents))):
        raise MediaError(f"{to} holds other files than {kind} sequence. Give --to a new folder.")
    if contents and not overwrite:
        raise MediaError(f"{to} exists. Add --overwrite to replace it, or choose another --to.")


@contextmanager
def arriving(to: Path, *, folder: bool, overwrite: bool) -> Iterator[Path]:
    """Yield a file's or folder's path to write, which becomes `to` if the block succeeds."""
    try:
        with atomically(to.resolve(), is_large=True) as scratch:
            check_vacant(to, folder=folder, overwrite=overwrite)  # An earlier one may be back.
            yield scratch
            check_vacant(to, folder=folder, overwrite=overwrite)  # Rendering takes a while.
    except OSError as error:
        if is_disk_full(error):
            raise OSError(error.errno, error.strerror, str(to)) from error
        raise MediaError(f"Cannot write {to}: {error.strerror}. Choose another --to.") from error
