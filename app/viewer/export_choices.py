"""The choices of the export panel, and the backgrounds that the user uploads."""

import shutil
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from threading import Lock
from typing import Literal

from pydantic import Field

from c2f.errors import InputError
from c2f.media.errors import MediaError
from c2f.render.backgrounds import Backdrop, Background, open_background
from c2f.render.settings import Composite, Cutout, Edge, Layer
from c2f.results.folder import ResultFolder
from c2f.results.names import WORK
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Size


class ExportChoices(Parameters):
    """What the export panel sets. The preview and the export are both drawn from it."""

    edge: Edge = Edge()
    invert: bool = False
    matte: bool = False
    subject: Layer = Layer()
    background: Layer = Layer()
    behind: Literal["blur", "original", "colour", "upload"] = "blur"
    colour: str = Field(default="#00b140", pattern="^#[0-9a-f]{6}$")

    def cutout(self, scale: float = 1) -> Cutout:
        """`scale` is the picture's width as a share of the video's."""
        edge = Edge(grow=round(self.edge.grow * scale), feather=self.edge.feather * scale)
        return Cutout(edge=edge, invert=self.invert, matte=self.matte)

    def composite(self, scale: float = 1) -> Composite:
        subject, background = (
            layer.model_copy(update={"position": tuple(at * scale for at in layer.position)})
            for layer in (self.subject, self.background)
        )
        return Composite(edge=self.cutout(scale).edge, subject=subject, background=background)


class Backgrounds:
    """Uploads lie in the result folder until the viewer closes."""

    def __init__(self, folder: ResultFolder) -> None:
        self.name: str | None = None
        """What the user calls the current upload."""
        self.count = 0
        """How many uploads there have been. Two may have the same name."""
        self._folder = folder.path / WORK / "uploads"
        self._upload: Path | None = None
        self._opened: dict[tuple[Path, Size], Callable[[float], Backdrop]] = {}
        self._stack, self._lock = ExitStack(), Lock()

    def new_file(self) -> Path:
        """A path to receive an upload."""
        self._folder.mkdir(parents=True, exist_ok=True)
        return self._folder / uuid.uuid4().hex

    def accept(self, path: Path, name: str, size: Size) -> None:
        try:
            with open_background(path, size) as backdrop_at:
                backdrop_at(0)
        except MediaError as error:
            path.unlink()
            raise InputError(str(error).replace(str(path), name)) from error
        with self._lock:
            self._upload, self.name, self._opened = path, name, {}
            self.count += 1
            self._stack.close()

    def chosen(self, choices: ExportChoices) -> Background:
        if choices.behind != "upload":
            return choices.colour if choices.behind == "colour" else choices.behind
        if not self._upload:
            raise InputError("There is no background yet. Upload an image or a video.")
        return self._upload

    def backdrop(self, choices: ExportChoices, size: Size, seconds: float) -> Backdrop:
        background = self.chosen(choices)
        if not isinstance(background, Path):
            with open_background(background, size) as backdrop_at:
                return backdrop_at(seconds)
        with self._lock:
            if (background, size) not in self._opened:
                opened = self._stack.enter_context(open_background(background, size))
                self._opened[background, size] = opened
            return self._opened[background, size](seconds)

    def close(self) -> None:
        self._stack.close()
        shutil.rmtree(self._folder, ignore_errors=True)
