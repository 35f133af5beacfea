"""Tell whether a file is shorter than its own structure says. Demuxers just stop early."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
_TRANSPORT_SYNC = 0x47


def is_truncated(path: Path, demuxer: str) -> bool:
    if demuxer not in _CHECKS:
        return False
    with path.open("rb") as file:
        return _CHECKS[demuxer](file, path.stat().st_size)


def _quicktime(file: BinaryIO, size: int) -> bool:
    """A box of media runs past the end. Phones append trailers that are not boxes."""
    position = 0
    while position + 8 <= size:
        file.seek(position)
        length, kind = int.from_bytes(file.read(4)), file.read(4)
        if length == 1:
            length = int.from_bytes(file.read(8))
        if length < 8:
            return False
        position += length
        if position > size:
            return kind in (b"mdat", b"moof")
    return False


def _matroska(file: BinaryIO, size: int) -> bool:
    """The segment runs past the end. Live recordings state no length: all its bits are ones."""
    head = file.read(256)
    at = head.find(_MATROSKA_SEGMENT) + len(_MATROSKA_SEGMENT)
    width = 9 - head[at].bit_length()
    unknown = 2 ** (7 * width) - 1
    length = int.from_bytes(head[at : at + width]) & unknown
    return length != unknown and at + width + length > size


def _avi(file: BinaryIO, size: int) -> bool:
    """One of the RIFF chunks runs past the end."""
    while file.read(4) == b"RIFF":
        length = int.from_bytes(file.read(4), "little")
        if length != 2**32 - 1 and file.seek(length, os.SEEK_CUR) > size:
            return True
    return False


def _transport_stream(file: BinaryIO, size: int) -> bool:
    """The file ends inside a packet. Packets have 188 bytes, or more with a clock or checksum."""
    file.seek(max(0, size - 3 * 204))
    tail = file.read()
    return not any(
        set(tail[-last::-stride]) == {_TRANSPORT_SYNC}
        for last, stride in ((188, 188), (188, 192), (204, 204))
    )


def _gif(file: BinaryIO, size: int) -> bool:
    """The trailer is missing."""
    file.seek(max(0, size - 256))
    return not file.read().rstrip(b"\0\r\n").endswith(b"\0;")


_CHECKS: dict[str, Callable[[BinaryIO, int], bool]] = {
    "mov": _quicktime,
    "matroska": _matroska,
    "avi": _avi,
    "mpegts": _transport_stream,
    "gif": _gif,
}
