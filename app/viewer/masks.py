"""The newest mask of each frame, while a run replaces them clip by clip."""

from contextlib import suppress

import numpy as np

from c2f.job import Job
from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.graph import CLIP
from c2f.result import Result
from c2f.stages.arrays import Bytes


class Masks:
    def __init__(self, job: Job, saved: Result | None) -> None:
        self.saved = saved
        """The run that is in the result folder."""
        self.versions: list[str | None] = [None] * len(job.graph.digests["masks"])
        """For each clip, the digest of its masks, or None if it has none yet."""
        self.confidence = np.full(len(job.video.frames), np.nan)
        self._first = job.video.frames.start
        self._unsaved: dict[int, Result] = {}
        if saved:
            key = saved.stage("masks").key
            digests = job.graph.digests["masks"].values()
            self.versions = [each if key == job.graph.keys["masks"] else key for each in digests]
            with suppress(DamagedClip):
                self.confidence[:] = saved.confidence

    def at(self, frame: int) -> Bytes | None:
        if result := self._unsaved.get((frame - self._first) // CLIP):
            return result.at("masks", frame)
        return self.saved.mask(frame) if self.saved else None

    def adopt(self, job: Job, expected: Result) -> None:
        """Show the clips of the job that have reached the cache."""
        entry = expected.entry("masks")
        for clip in entry.survey()[0]:
            digest = job.graph.digests["masks"][clip]
            if digest != self.versions[clip]:
                self.confidence[clip * CLIP :][:CLIP] = entry.read("confidence", clip)
            self._unsaved[clip], self.versions[clip] = expected, digest

    def settle(self) -> None:
        """Go back to the saved files, now that they are the newest. One is quicker than a clip."""
        self._unsaved = {}
