"""Find where a file's structure breaks. Demuxers stop early or skip ahead without a word."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

_SEGMENT, _CLUSTER = 0x18538067, 0x1F43B675
_TRANSPORT_SYNC = 0x47


def first_break(path: Path, demuxer: str) -> int | None:
    """The byte at which the file is cut off or stops making sense, or None if it is whole."""
    if demuxer not in _WALKS:
        return None
    with path.open("rb") as file:
        return _WALKS[demuxer](file, path.stat().st_size)


def _quicktime(file: BinaryIO, size: int) -> int | None:
    """Walk the outer boxes. Phones append trailers that are not boxes, but not to fragments."""
    position, fragmented = 0, False
    while position + 8 <= size:
        file.seek(position)
        length, kind = int.from_bytes(file.read(4)), file.read(4)
        fragmented |= kind == b"moof"
        if length == 1:
            length = int.from_bytes(file.read(8))
        if fragmented and not kind.isalnum():
            return position
        if length < 8:
            return None
        position += length
        if position > size and kind in (b"mdat", b"moof"):
            return size
    return None


def _matroska(file: BinaryIO, size: int) -> int | None:
    """Walk the segment and its clusters. Live recordings state no length: all its bits are ones."""
    end = size
    while (position := file.tell()) < end:
        name, length = _ebml_number(file), _ebml_number(file)
        if not 0 < name < 2**32 or not length:
            return position
        marker = 1 << length.bit_length() - 1
        if name == _SEGMENT and length != 2 * marker - 1:
            end = file.tell() + length - marker
        if name not in (_SEGMENT, _CLUSTER):
            if file.tell() + length - marker > size:
                return size
            file.seek(length - marker, os.SEEK_CUR)
    return None


def _ebml_number(file: BinaryIO) -> int:
    """A number with the leading bit that gives its width, or 0 where there is none."""
    first = int.from_bytes(head := file.read(1))
    return first and int.from_bytes(head + file.read(8 - first.bit_length()))


def _avi(file: BinaryIO, size: int) -> int | None:
    """Walk the chunks that hold frames and sound."""
    end = 0
    while True:
        position = file.tell()
        name, length = file.read(4), int.from_bytes(file.read(4), "little")
        if name == b"RIFF":
            end = size if length == 2**32 - 1 else position + 8 + length
            file.read(4)
        elif position + 8 > end:
            return size if end > size else None
        elif len(name) < 4 or not all(32 <= letter < 127 for letter in name):
            return min(position, size)
        elif name == b"idx1":  # Cameras pad freely after the index.
            file.seek(end)
        elif name != b"LIST" or file.read(4) not in (b"movi", b"rec "):
            file.seek(position + 8 + length + length % 2)


def _transport_stream(file: BinaryIO, size: int) -> int | None:
    """Every packet starts with one byte. It has 188, or more with a clock or a checksum."""
    head = file.read(2048)
    for stride in 188, 192, 204:
        for start in range(stride):
            if set(head[start::stride]) == {_TRANSPORT_SYNC}:
                file.seek(start)
                while block := file.read(stride * 4096):
                    marks = np.frombuffer(block, np.uint8)[::stride]
                    for lost in np.flatnonzero(marks != _TRANSPORT_SYNC):
                        return file.tell() - len(block) + int(lost) * stride
                return None if (size - start) % stride in (0, 188) else size
    return None


def _gif(file: BinaryIO, size: int) -> int | None:
    """Walk the blocks up to the trailer."""

    def skip_palette(flags: int) -> None:
        file.seek(6 << (flags & 7) if flags & 128 else 0, os.SEEK_CUR)

    skip_palette(int.from_bytes(file.read(13)[10:11]))
    while (kind := file.read(1)) in (b"!", b","):
        if kind == b",":
            skip_palette(int.from_bytes(file.read(9)[8:]))
        file.read(1)
        while length := int.from_bytes(file.read(1)):
            file.read(length)
    return None if kind == b";" else min(file.tell(), size)


def _png(file: BinaryIO, size: int) -> int | None:
    """Walk the chunks up to the last."""
    return None if b"IEND" in png_chunks(file) else size


def png_chunks(file: BinaryIO) -> Iterator[bytes]:
    """The name of each chunk."""
    file.seek(8)
    while len(head := file.read(8)) == 8:
        yield head[4:]
        file.seek(int.from_bytes(head[:4]) + 4, os.SEEK_CUR)


def _webp(file: BinaryIO, size: int) -> int | None:
    """The header states the length."""
    return size if int.from_bytes(file.read(8)[4:], "little") + 8 > size else None


_WALKS: dict[str, Callable[[BinaryIO, int], int | None]] = {
    "mov": _quicktime,
    "matroska": _matroska,
    "avi": _avi,
    "mpegts": _transport_stream,
    "gif": _gif,
    "apng": _png,
    "webp_anim": _webp,
}
