"""The ways to look at a keyframe: at its cached features, or closely at a part of its picture."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property

from pydantic import Field

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bools, Box, Bytes, Size
from c2f.stages.models.segmenter import Features, Segmenter
from c2f.stages.tracking.crops import WHOLE, Crop
from c2f.stages.tracking.outlines import window_around
from c2f.stages.tracking.prompts import filled, on_grid

AROUND = 4
"""A close-up is about this many times as wide as its object is long."""
LEAST = 0.09
"""It covers at least this share of the frame."""
SHARED = 2.1
"""It makes do with another object's, if that has at most this many times the area."""


class CloseUpParams(Parameters):
    close_ups: int = Field(
        default=0,
        ge=0,
        le=16,
        description="The most close-ups of small objects on one keyframe; "
        "each takes the model as long as the keyframe did.",
    )
    largest: float = Field(
        default=0.3,
        ge=0.1,
        le=1,
        description="An object gets a close-up only if that would cover at most this share of the "
        "frame; higher also looks closer at larger objects.",
    )


@dataclass(frozen=True)
class View:
    """Features on a grid that spans `crop`, of which those within `window` are to be used."""

    crop: Crop
    features: Features
    window: Box


@dataclass(frozen=True)
class Sight:
    """One keyframe."""

    sam: Segmenter
    cached: Features
    """The frame's features, or zeros if it is no keyframe of `embed`'s."""
    size: Size
    picture: Callable[[], Bytes]
    """Decodes the frame at the displayed `size`."""
    params: CloseUpParams
    _close_ups: dict[Crop, Features] = field(default_factory=dict)

    @cached_property
    def features(self) -> Features:
        return self.cached if self.cached[0, 0].any() else self.sam.encode(self.picture())

    def near(self, extent: Crop = WHOLE, crop: Crop = WHOLE) -> View:
        """The features around a rectangle: the frame's, or those of one of its close-ups."""
        box = on_grid([*crop.place(*extent[:2]), *crop.place(*extent[2:])], self.sam.grid)
        features = self.features if crop == WHOLE else self._close_ups[crop]
        return View(crop, features, window_around(filled(box, self.sam.grid)))

    def close(self, extent: Crop) -> View | None:
        """A close-up of a rectangle, if that is small. A new one costs as much as a keyframe."""
        square = extent.square(self.size, AROUND, LEAST)
        if square.share > self.params.largest:
            return None
        near = square.widened(1 / 2)
        fitting = (c for c in self._close_ups if c.holds(near) and c.share < SHARED * square.share)
        if not (crop := next(fitting, None)):
            if len(self._close_ups) >= self.params.close_ups:
                return None
            crop = square.snapped(LEAST)
            self._close_ups[crop] = self.sam.encode(crop.cut(self.picture(), self.sam.side))
        return self.near(near, crop)


def sights(
    sam: Segmenter, video: Pictures, keyframes: Bools, clip: Clip, params: CloseUpParams
) -> Callable[[int, Features], Sight]:
    """Makes a keyframe's sight from its position in the inputs and its features.

    The clip is decoded only once a picture is needed.
    """

    @cache
    def decoded() -> dict[int, Bytes]:
        pictures = zip(clip.indices, video(clip.size), strict=True)
        return {t: picture for t, picture in pictures if keyframes[t]}

    return lambda t, features: Sight(sam, features, clip.size, lambda: decoded()[t], params)
