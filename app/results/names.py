"""The names of the files in a result folder."""

import re
from pathlib import Path

MASKS, LABELS = "masks", "labels"
PREVIEW, CONFIDENCE = "preview.mp4", "confidence.csv"
SETTINGS, PREVIOUS_SETTINGS = "settings.toml", "settings.previous.toml"
RECORD = "run.json"
PARTIAL_RECORD, PARTIAL_SETTINGS = "partial.json", "partial.toml"
CORRECTIONS = "corrections.json"
SET_ASIDE = "set-aside"
CACHE = "cache.zarr"
WORK = ".c2f"
CHECKSUMS = f"{WORK}/checksums.json"

SEQUENCES = (MASKS, LABELS)
"""The folders that hold a PNG for each frame."""
PUBLISHED = (*SEQUENCES, PREVIEW, CONFIDENCE, SETTINGS, RECORD)
"""What each run replaces."""


def frame_file(sequence: str, frame: int) -> str:
    """The path of a frame's PNG, from the result folder."""
    return f"{sequence}/{frame:05}.png"


def frame_files(folder: Path) -> list[str]:
    """The paths of the numbered PNGs that are in a result folder's sequences."""
    return [
        f"{sequence}/{file.name}"
        for sequence in SEQUENCES
        for file in sorted((folder / sequence).glob("*.png"))
        if re.fullmatch(r"[0-9]{5,}", file.stem)
    ]
