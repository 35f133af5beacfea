"""Call a stage's function for one clip: gather its arguments and check what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from numpy.typing import NDArray

from c2f.pipeline.clips import Clips
from c2f.pipeline.errors import CacheError
from c2f.pipeline.graph import Read
from c2f.pipeline.identity.code import code_digest
from c2f.pipeline.identity.digests import ALL_FILES, Content, undisturbed
from c2f.stages.contract.clip import Clip
from c2f.stages.contract.products import MAIN, STATE
from c2f.stages.contract.strokes import Correction
from c2f.workflows.binding.footage import Footage
from c2f.workflows.binding.inputs import Input, check_sizes
from c2f.workflows.binding.recipe import with_calling_code
from c2f.workflows.binding.threads import single_threaded_libraries
from c2f.workflows.products import checked
from c2f.workflows.stage import Stage


@dataclass(frozen=True)
class Call:
    stage: Stage
    code: str
    """The digest of the code that the stage's keys were made with."""
    inputs: Mapping[str, Input]
    """By argument."""
    footage: Footage
    files: Sequence[Content]
    """The files that the stage's parameters name."""
    corrections: Mapping[int, Sequence[Correction]]
    """By clip."""
    constants: Mapping[str, object]
    """The arguments that are the same for every clip: picks, choices and borrowed parameters."""

    def __call__(self, number: int, read: Read) -> dict[str, NDArray[Any]]:
        """The product of one clip. Raises FileChanged if a file that it read has changed."""
        clip, watched = self._clip(number), dict.fromkeys(self.files, ALL_FILES)
        if "video" in self.stage.arguments:
            watched.setdefault(self.footage.content, self.footage.files_of(clip.frames[clip.own]))
        return undisturbed(partial(self._compute, number, clip, read), watched)

    def _compute(self, number: int, clip: Clip, read: Read) -> dict[str, NDArray[Any]]:
        stage, lengths = self.stage, {"W": clip.size[0], "H": clip.size[1]}
        carried = STATE if STATE in stage.product.arrays else MAIN
        arrays = {argument: read(each.stage, each.array) for argument, each in self.inputs.items()}
        check_sizes(stage, self.inputs, arrays, lengths)
        supplied = {
            "params": stage.params,
            "clip": clip,
            "video": partial(self.footage.read, clip.frames[clip.own]),
            "corrections": self.corrections.get(number, ()),
            "carry": read(stage.name, carried) if stage.scan else None,
        }
        asked_for = {name: value for name, value in supplied.items() if name in stage.arguments}
        self._check_code()
        with single_threaded_libraries():
            returned = stage.function(**arrays, **asked_for, **self.constants)
        self._check_code()  # The function may have imported a helper only now.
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

    def _check_code(self) -> None:
        """A worker may join a cluster during a run, and a user may edit their stage."""
        digest_of = _built_in_code_digest if self.stage.is_built_in else code_digest
        if with_calling_code(digest_of(*self.stage.modules)) != self.code:
            raise CacheError(
                f"The code of {self.stage.name} changed during the run, or a worker has other "
                "code. Run again, with the same c2f, libraries and stages on every machine."
            )


_built_in_code_digest = cache(code_digest)
"""c2f never reloads its own modules, so their digest holds for as long as the process does."""
