"""Give the sound tracks of a QuickTime file the languages that FFmpeg leaves out.

In a .mov, FFmpeg writes only the languages of its table of Macintosh codes, which has `ger` but
neither `deu` nor `swe`. The same field may also hold any three letters, as it does in an MP4.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

_UNSPECIFIED = b"\x7f\xff"
_FROM_THE_END = 4  # In a track's media header, only two bytes follow the two of the language.


def restore_languages(path: Path, languages: Mapping[int, str | None]) -> None:
    """Fill in those that are missing in a finished file. Its tracks count from 0."""
    with path.open("r+b") as file:
        whole = range(file.seek(0, os.SEEK_END))
        headers = list(_boxes(file, whole, b"moov", b"trak", b"mdia", b"mdhd"))
        for track, language in languages.items():
            file.seek(field := headers[track].stop - _FROM_THE_END)
            if language and re.fullmatch("[a-z]{3}", language) and file.read(2) == _UNSPECIFIED:
                first, second, third = (letter & 31 for letter in language.encode())
                file.seek(field)
                file.write((first << 10 | second << 5 | third).to_bytes(2))


def _boxes(file: BinaryIO, within: range, kind: bytes, *inner: bytes) -> Iterator[range]:
    """The bytes of each box that is reached through boxes of these kinds, outermost first."""
    position = within.start
    while position < within.stop:
        file.seek(position)
        length, found = int.from_bytes(file.read(4)), file.read(4)
        position += int.from_bytes(file.read(8)) if length == 1 else length or len(within)
        if found == kind:
            content = range(file.tell(), position)
            yield from _boxes(file, content, *inner) if inner else [content]
