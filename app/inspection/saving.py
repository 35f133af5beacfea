"""Write a picture or a video of a stage, whole or not at all."""

from collections.abc import Iterable
from pathlib import Path

import cv2

from c2f.errors import InputError
from c2f.media.arrays import Picture
from c2f.media.writing.preview import write_preview
from c2f.render.destination import arriving, check_not_an_input, check_vacant
from c2f.results.result import Result

PICTURE_SUFFIXES = ".png", ".jpg", ".jpeg"
VIDEO_SUFFIX = ".mp4"


def check_destination(
    to: Path,
    result: Result,
    suffixes: tuple[str, ...] = PICTURE_SUFFIXES,
    others: Iterable[Path] = (),
) -> None:
    """Refuse another kind of file, and a place that belongs to an input or a run."""
    if to.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {to}. End --to in {' or '.join(suffixes)}.")
    check_not_an_input(to, result, others)
    check_vacant(to, folder=False, overwrite=True)


def save_picture(to: Path, picture: Picture) -> None:
    _, encoded = cv2.imencode(to.suffix.lower(), cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
    with arriving(to, folder=False, overwrite=True) as scratch:
        scratch.write_bytes(encoded.data)


def save_video(to: Path, result: Result, pictures: Iterable[Picture]) -> None:
    """`pictures` holds one for each of the run's frames."""
    with arriving(to, folder=False, overwrite=True) as scratch:
        write_preview(scratch, pictures, result.video.times(result.video.frames).tolist())
