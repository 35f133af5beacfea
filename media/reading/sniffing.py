"""Tell images from other files by their first bytes, without loading an image library."""

import re
from itertools import takewhile
from pathlib import Path

from c2f.media.reading.structure import png_chunks

_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "BMP": rb"BM.{4}\0{4}",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF.{4}WEBP",
    "AVIF": rb".{4}ftyp(avif|mif1.{4}(.{4}){0,4}avif)",
    "HEIF": rb".{4}ftyp(hei[cxms]|mif1)",
}
# These begin like an image, but its decoder would give only a thumbnail or the first frame.
_LOOKALIKES = re.compile(r"\.(dng|cr2|nef|nrw|arw|sr2|srw|pef|3fr|erf|iiq|mjpe?g)", re.IGNORECASE)
_ANIMATED_WEBP = 2  # A bit of the flags in its header.


def image_format(path: Path) -> str | None:
    """Pillow's name for the format, or None if the file is no image that c2f reads."""
    if _LOOKALIKES.fullmatch(path.suffix):
        return None
    with path.open("rb") as file:
        head = file.read(40)
    return next((name for name, start in _SIGNATURES.items() if re.match(start, head, re.S)), None)


def is_still(path: Path) -> bool:
    """Whether the file is an image, and not an animated one."""
    kind = image_format(path)
    with path.open("rb") as file:
        if kind == "PNG":
            return b"acTL" not in takewhile(lambda name: name != b"IDAT", png_chunks(file))
        if kind == "WEBP":
            head = file.read(21)
            return not (head[12:16] == b"VP8X" and head[-1] & _ANIMATED_WEBP)
    return kind is not None
