"""Call a stage's function for one clip: gather its arguments and check what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import cv2
from numpy.typing import NDArray

from c2f.pipeline.clips import Clips
from c2f.pipeline.errors import CacheError
from c2f.pipeline.graph import Read
from c2f.pipeline.identity.code import code_digest
from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.products import MAIN, STATE, Layout
from c2f.stages.contract.strokes import Correction
from c2f.workflows.binding.footage import Footage
from c2f.workflows.products import checked
from c2f.workflows.stage import Stage


@dataclass(frozen=True)
class Call:
    stage: Stage
    sources: Mapping[str, tuple[str, str, Layout]]
    footage: Footage
    corrections: Mapping[int, Sequence[Correction]]
    """By clip."""

    def __call__(self, number: int, read: Read) -> dict[str, NDArray[Any]]:
        stage, clip = self.stage, self._clip(number)
        carried = STATE if STATE in stage.product.arrays else MAIN
        carry = read(stage.name, carried) if stage.scan else None
        pictures = partial(self.footage.video.read, clip.frames[clip.own])
        return self.on(clip, read, pictures, self.corrections.get(number, ()), carry)

    def on(
        self,
        clip: Clip,
        read: Read,
        pictures: Pictures,
        corrections: Sequence[Correction],
        carry: NDArray[Any] | None,
    ) -> dict[str, NDArray[Any]]:
        """The stage's product for any stretch of frames."""
        stage = self.stage
        cv2.setNumThreads(1)
        lengths = {"W": clip.size[0], "H": clip.size[1]}
        arguments: dict[str, object] = {}
        for argument, (source, array, layout) in self.sources.items():
            arguments[argument] = values = read(source, array)
            if values is not None:
                layout.bind(values.shape[1:], lengths)
        supplied = {
            "params": stage.params,
            "clip": clip,
            "video": pictures,
            "corrections": corrections,
            "carry": carry,
        }
        arguments |= {name: value for name, value in supplied.items() if name in stage.arguments}
        _check_code(stage)
        returned = stage.function(**arguments)
        _check_code(stage)  # It may have imported a helper only now.
        return checked(stage.name, stage.product, returned, len(clip.indices), lengths)

    def _clip(self, number: int) -> Clip:
        video = self.footage.video
        clips = Clips(len(video.frames))
        own, reach = clips.rows(number), clips.rows(number, self.stage.margin)
        frames = video.frames[reach.start : reach.stop]
        return Clip(
            frames=frames,
            own=slice(own.start - reach.start, own.stop - reach.start),
            table=number - clips.covering(reach).start,
            times=video.times(frames),
            rate=video.rate,
            size=video.size,
            step=-1 if self.stage.scan == "backward" else 1,
        )


def _check_code(stage: Stage) -> None:
    """A worker may join a cluster during a run, and a user may edit their stage."""
    if (_lasting_digest if stage.is_built_in else code_digest)(*stage.modules) != stage.code:
        raise CacheError(
            f"The code of {stage.name} changed during the run, or a worker has other code. "
            "Run again, with the same c2f, libraries and stages on every machine."
        )


_lasting_digest = cache(code_digest)
