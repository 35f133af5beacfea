"""Write a file whole or not at all."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SCRATCH = ".*.partial"


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(SCRATCH.replace("*", uuid.uuid4().hex))
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    try:
        with atomically(path) as scratch:
            scratch.write_bytes(content)
    except PermissionError:
        # Windows cannot replace a file that is being read, such as one that a twin task just wrote.
        if not (path.is_file() and path.read_bytes() == content):
            raise
