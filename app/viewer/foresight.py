"""What a new correction makes of its own frame, long before it has spread through the clip."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.pipeline.identity.digests import digest
from c2f.results.result import Result
from c2f.runs.job import Job
from c2f.stages.contract.clip import Clip
from c2f.stages.contract.products import MAIN
from c2f.stages.contract.types import Bytes, Size
from c2f.viewer.decoding import decoded
from c2f.workflows.binding.calls import Call


def foresee(job: Job, earlier: Result, frame: int) -> Bytes | None:
    """The job's mask, from the stages that read corrections, run on this frame alone.

    The rest comes from an `earlier` result. None if corrections reach further into the graph.
    """
    stages = [stage for stage in job.workflow.stages.values() if "corrections" in stage.arguments]
    if not all(stage.is_built_in and stage.product.name in ("edits", "masks") for stage in stages):
        return None
    video, frames = job.video, range(frame, frame + 1)
    clip = Clip(frames, slice(0, 1), 0, video.times(frames), video.rate, video.size)
    drawn = [each for each in job.corrections if each.frame == frame]
    made: dict[str, NDArray[Any]] = {}

    def stored(source: str, array: str) -> NDArray[Any] | None:
        only = earlier.stage(source).only
        is_there = only is None or earlier.clip_of(frame) in only
        return earlier.at(source, frame, array)[None].copy() if is_there else None

    def read(source: str, array: str) -> NDArray[Any] | None:
        return made[source] if source in made else stored(source, array)

    def pictures(size: Size) -> Iterator[Bytes]:
        yield decoded(video, frame, size)

    # On one frame, a forward and a backward scan are the same computation.
    products: dict[str, NDArray[Any]] = {}
    for stage in stages:
        node = job.graph.nodes[stage.name]
        assert isinstance(node.compute, Call)
        if (recipe := digest({**node.recipe, "reach": None})) not in products:
            products[recipe] = node.compute.on(clip, read, pictures, drawn, carry=None)[MAIN]
        new = products[recipe]
        spread_here = stored(stage.name, MAIN) if stage.product.name == "edits" else None
        made[stage.name] = new if spread_here is None else np.where(new, new, spread_here)
    return made["masks"][0] if "masks" in made else None
