"""Sign the pictures and videos that c2f draws, so that it replaces only its own.

The signature is a comment near the end of the file. It holds a digest of the rest, so a picture
that the user has drawn on is no longer c2f's, even if their editor kept the comment.
"""

import os
import zlib
from collections.abc import Callable
from pathlib import Path

from c2f.results.checksums import checksum

NOTE = b"Drawn by c2f "


def _png_text(note: bytes) -> bytes:
    text = b"Comment\0" + note
    return len(text).to_bytes(4) + b"tEXt" + text + zlib.crc32(b"tEXt" + text).to_bytes(4)


def _jpeg_comment(note: bytes) -> bytes:
    return b"\xff\xfe" + (2 + len(note)).to_bytes(2) + note


def _mp4_free_box(note: bytes) -> bytes:
    return (8 + len(note)).to_bytes(4) + b"free" + note


_FORMATS: dict[str, tuple[Callable[[bytes], bytes], int]] = {
    ".png": (_png_text, 12),
    ".jpg": (_jpeg_comment, 2),
    ".jpeg": (_jpeg_comment, 2),
    ".mp4": (_mp4_free_box, 0),
}
"""How each format holds a comment, and the length of the end marker that must follow it."""


def signed(content: bytes, suffix: str) -> bytes:
    comment, marker = _FORMATS[suffix.lower()]
    end = len(content) - marker
    return content[:end] + comment(NOTE + checksum(content).encode()) + content[end:]


def is_signed(path: Path) -> bool:
    """Whether a file is exactly as c2f drew it."""
    length, marker = len(signed(b"", path.suffix)), _FORMATS[path.suffix.lower()][1]
    with path.open("rb") as file:  # Only the end at first: it may be a user's long video.
        start = file.seek(max(file.seek(0, os.SEEK_END) - length - marker, 0))
        if NOTE not in file.read():
            return False
    content = path.read_bytes()
    return signed(content[:start] + content[start + length :], path.suffix) == content
