"""Refuse more picks in a shot than a workflow's tracker can follow."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from c2f.pipeline.clips import Clips
from c2f.pipeline.graph import Read
from c2f.stages.contract.objects import MOST_OBJECTS
from c2f.stages.contract.products import MAIN
from c2f.workflows.binding.calls import Call
from c2f.workflows.errors import WorkflowError


@dataclass(frozen=True)
class WithinLimit:
    """The call of a stage that counts picks. A clip that has too many fails, and is not stored."""

    call: Call

    def __call__(self, number: int, read: Read) -> dict[str, NDArray[Any]]:
        product, frames = self.call(number, read), self.call.footage.video.frames
        if (is_over := product[MAIN].sum(axis=1) > MOST_OBJECTS).any():
            frame = frames[Clips(len(frames)).rows(number)[is_over.argmax()]]
            raise WorkflowError(
                f"This workflow follows at most {MOST_OBJECTS} picked objects in a shot, and the "
                f"shot of frame {frame} would have more. Take a pick back with `c2f pick --undo`, "
                "or use --workflow default."
            )
        return product
