"""Draw what the page shows of a frame, with the code that `inspect` and the exports use."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import cv2
import numpy as np
from pydantic import Field

from c2f.inspection.drawing import tinted
from c2f.inspection.pictures import picture
from c2f.pipeline.errors import DamagedClip
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bytes, Size
from c2f.stages.imaging.arrays import size_of
from c2f.stages.imaging.warping import resized
from c2f.viewer.decoding import as_exported, decoded, starts_clear
from c2f.viewer.export_choices import Backgrounds, ExportChoices
from c2f.viewer.session import Session

type Quality = Literal["thumbnail", "draft", "playing", "full"]

LONGEST_SIDE = {"thumbnail": 160, "draft": 960, "playing": 1920}
FROM_THE_CACHE = "thumbnail", "draft"
"""These qualities use the cached frames, so going backwards is as quick as going forwards."""
LONGEST_ON_SCREEN = 3840
PNG_PIXELS = 300_000
"""Colour pictures with more pixels than this are sent as JPEG, which is quicker to encode."""
JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 92),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)


class Wanted(Parameters):
    """The picture that the page asks for."""

    frame: int
    view: Literal["overlay", "source", "mask", "cutout", "composite", "stage"]
    stage: str = ""
    quality: Quality = "full"
    zoom: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Screen pixels for each pixel of the frame, for a stage that draws fine lines."""
    choices: ExportChoices = ExportChoices()


@dataclass(frozen=True)
class Screen:
    session: Session
    backgrounds: Backgrounds

    def draw(self, wanted: Wanted) -> Bytes | None:
        """The picture in grey or RGB, or None if what it shows is still to be computed."""
        self.session.shown.row(wanted.frame)
        if wanted.view == "source":
            return self.source(wanted)
        if wanted.view == "stage":
            return self._stage(wanted)
        if (mask := self.session.masks.at(wanted.frame)) is None:
            return None
        if (size := self.size(wanted.quality)) != size_of(mask):
            mask = (resized(mask, size) > 127) * np.uint8(255)
        if wanted.view == "mask":
            return mask
        if wanted.view == "overlay":
            return tinted(self.source(wanted), self.session.masks.labels(wanted.frame, mask))
        return self._rendered(wanted, mask)

    def source(self, wanted: Wanted) -> Bytes:
        session, size = self.session, self.size(wanted.quality)
        if wanted.quality in FROM_THE_CACHE:
            for result in filter(None, (session.shown, session.masks.saved)):
                with suppress(DamagedClip):
                    return resized(result.at("frames", wanted.frame), size)
        return decoded(session.job.video, wanted.frame, size)

    def size(self, quality: Quality) -> Size:
        size = self.session.job.video.size
        return _scaled(size, min(LONGEST_SIDE.get(quality, max(size)) / max(size), 1))

    def _stage(self, wanted: Wanted) -> Bytes | None:
        is_coming, size = self.session.is_busy, self.session.job.video.size
        screen = (
            _scaled(size, min(wanted.zoom, LONGEST_ON_SCREEN / max(size))) if wanted.zoom else None
        )
        try:
            return picture(self.session.shown, wanted.stage, wanted.frame, screen)
        except DamagedClip:
            if is_coming:
                return None
            raise

    def _rendered(self, wanted: Wanted, mask: Bytes) -> Bytes:
        from c2f.render.compose import draw_composite, elapsed
        from c2f.render.export import draw_cutout

        video, size, choices = self.session.job.video, size_of(mask), wanted.choices
        if wanted.quality == "full" or starts_clear(video):  # The quicker sources have no alpha.
            source = resized(as_exported(video, wanted.frame), size)
        else:
            source = self.source(wanted)
        scale = size[0] / video.size[0]
        if wanted.view == "composite":
            backdrop = self.backgrounds.backdrop(choices, size, elapsed(video, wanted.frame))
            return draw_composite(source, mask, backdrop, choices.composite(scale))
        cutout = np.asarray(draw_cutout(source, mask, choices.cutout(scale)), np.uint8)
        return cutout if choices.matte else _on_checks(cutout)


def encode(drawn: Bytes) -> tuple[bytes, str]:
    """The file and its media type: lossless where that is quick."""
    if drawn.ndim == 2:
        return cv2.imencode(".png", drawn)[1].tobytes(), "image/png"
    pixels = cv2.cvtColor(drawn, cv2.COLOR_RGB2BGR)
    if drawn[..., 0].size < PNG_PIXELS:
        return cv2.imencode(".png", pixels)[1].tobytes(), "image/png"
    return cv2.imencode(".jpg", pixels, JPEG)[1].tobytes(), "image/jpeg"


def _scaled(size: Size, scale: float) -> Size:
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def _on_checks(cutout: Bytes) -> Bytes:
    """Lay RGBA on a chequerboard. Sending the alpha to the page would need a slow, large PNG."""
    alpha = cv2.extractChannel(cutout, 3) / np.float32(255)
    colour = cv2.cvtColor(cutout, cv2.COLOR_RGBA2RGB)
    return np.asarray(cv2.blendLinear(colour, _checks(size_of(cutout)), alpha, 1 - alpha), np.uint8)


@lru_cache(maxsize=3)
def _checks(size: Size) -> Bytes:
    columns, rows = (np.arange(side) * 64 // max(size) for side in size)
    grey = np.where((columns + rows[:, None]) % 2, 62, 48).astype(np.uint8)
    return np.dstack([grey] * 3)
