"""Write a file or a folder whole or not at all."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

SCRATCH = ".*.partial"
_WORKSPACE = ".c2f-*.partial"


@contextmanager
def atomically(path: Path, *, is_large: bool = False) -> Iterator[Path]:
    """Yield a scratch path to write, which becomes `path` if the block succeeds.

    is_large: it is a folder, or a file too large to leave behind. If the process is killed, the
    next large write in the same place deletes the scratch, and puts back a displaced folder.
    """
    with _workspace(path.parent) if is_large else _scratch_file(path.parent) as scratch:
        yield scratch
        if is_large and path.is_dir():  # No rename replaces a folder, so the old one steps aside.
            path.rename(scratch.with_name("old") / path.name)
        scratch.replace(path)


def write_atomically(path: Path, content: bytes) -> None:
    try:
        with atomically(path) as scratch:
            scratch.write_bytes(content)
    except PermissionError:
        # Windows cannot replace a file that is being read, such as one that a twin task just wrote.
        if not (path.is_file() and path.read_bytes() == content):
            raise


@contextmanager
def _scratch_file(folder: Path) -> Iterator[Path]:
    scratch = _unused(folder, SCRATCH)
    try:
        yield scratch
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def _workspace(folder: Path) -> Iterator[Path]:
    """Yield a scratch path in a hidden folder, which is locked for as long as it is in use."""
    for lock in list(folder.glob(f"{_WORKSPACE}.lock")):
        # One that is still locked raises Timeout, which is an OSError too.
        with suppress(OSError), _holding(lock.with_suffix("")):
            pass
    with _holding(work := _unused(folder, _WORKSPACE)):
        (work / "old").mkdir(parents=True)
        yield work / "new"


@contextmanager
def _holding(work: Path) -> Iterator[None]:
    """Lock a workspace. Afterwards, put back what it displaced without replacing, and delete it."""
    lock = work.with_name(f"{work.name}.lock")
    alive = FileLock(lock, blocking=False)
    alive.acquire()
    try:
        yield
    finally:
        for old in list(work.glob("old/*")):
            if not (work.parent / old.name).exists():
                old.rename(work.parent / old.name)
        shutil.rmtree(work, ignore_errors=True)
        alive.release()
        lock.unlink(missing_ok=True)


def _unused(folder: Path, pattern: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder / pattern.replace("*", uuid.uuid4().hex)
