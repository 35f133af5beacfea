"""The corrections file of a result folder."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from c2f.folder import ResultFolder
from c2f.pipeline.files import write_atomically
from c2f.record import Versioned
from c2f.stages.strokes import Correction

FILE = "corrections.json"


class Corrections(Versioned):
    videos: dict[str, list[Correction]] = {}  # noqa: RUF012
    """By the digest of the video's content: those made for other content stay, unused."""


def saved(folder: ResultFolder) -> Corrections:
    return Corrections.read(folder.path / FILE) or Corrections()


@contextmanager
def editing(folder: ResultFolder, digest: str) -> Iterator[list[Correction]]:
    """Yield a video's corrections, oldest first, and save the list as the block leaves it."""
    with folder.lock():
        corrections = saved(folder)
        yield corrections.videos.setdefault(digest, [])
        text = corrections.model_dump_json(indent=2)
        one_point_a_line = re.sub(r"\[\s+(-?\d+),\s+(-?\d+)\s+\]", r"[\1, \2]", text)
        write_atomically(folder.path / FILE, f"{one_point_a_line}\n".encode())
