"""Write a picture or a video of a stage, whole or not at all."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2

from c2f.errors import InputError
from c2f.inspection.signature import is_signed, signed
from c2f.media.arrays import Picture
from c2f.media.writing.preview import write_preview
from c2f.render.destination import arriving, check_not_an_input, check_vacant
from c2f.results.result import Result

PICTURE_SUFFIXES = ".png", ".jpg", ".jpeg"
VIDEO_SUFFIX = ".mp4"


@dataclass(frozen=True)
class Target:
    """Where a drawing goes."""

    path: Path
    overwrite: bool
    """Whether it may replace a file that c2f did not draw."""

    def check(
        self,
        result: Result,
        suffixes: tuple[str, ...] = PICTURE_SUFFIXES,
        others: Iterable[Path] = (),
    ) -> None:
        """Refuse another kind of file, and a place that belongs to an input, a run or the user."""
        if self.path.suffix.lower() not in suffixes:
            raise InputError(f"Cannot write {self.path}. End --to in {' or '.join(suffixes)}.")
        check_not_an_input(self.path, result, others)
        self._check_replaceable()

    def save_picture(self, picture: Picture) -> None:
        bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
        with self._arriving() as scratch:
            scratch.write_bytes(cv2.imencode(self.path.suffix.lower(), bgr)[1].data)

    def save_video(self, result: Result, pictures: Iterable[Picture]) -> None:
        """`pictures` holds one for each of the run's frames."""
        with self._arriving() as scratch:
            write_preview(scratch, pictures, result.video.times(result.video.frames).tolist())

    @contextmanager
    def _arriving(self) -> Iterator[Path]:
        with arriving(self.path, folder=False, overwrite=True) as scratch:
            yield scratch
            scratch.write_bytes(signed(scratch.read_bytes(), self.path.suffix))
            self._check_replaceable()  # Drawing takes a while.

    def _check_replaceable(self) -> None:
        is_ours = self.path.is_file() and is_signed(self.path)
        check_vacant(self.path, folder=False, overwrite=self.overwrite or is_ours)
