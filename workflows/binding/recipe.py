"""What a stage's results depend on, apart from the clips that it reads and the corrections."""

from typing import Any, TypedDict

from c2f.pipeline.identity.code import own_code_digest
from c2f.pipeline.identity.digests import digest

CALLING_CODE = (
    "c2f.pipeline.clips",
    "c2f.pipeline.execution.tasks",
    "c2f.pipeline.graph",
    "c2f.stages.contract.clip",
    "c2f.workflows.binding.calls",
    "c2f.workflows.binding.footage",
    "c2f.workflows.binding.threads",
)
"""The modules that decide which values a stage is called with, and so shape every result.

What they import does not count: it stores, schedules or checks values, and never changes one.
"""


class Recipe(TypedDict):
    """It enters the stage's keys, and `run.json` records it."""

    code: str
    """A digest of the stage's code and of the code that calls it."""
    function: str
    product: str
    reach: tuple[int, int]
    """The margin, and the direction of a scan: 1 forward, -1 backward, 0 for no scan."""
    inputs: dict[str, str]
    """The "stage.array" that each argument reads."""
    params: dict[str, Any]
    """With each path replaced by a digest of what it holds."""
    forced: str | None
    """The random value that `--force` last gave the stage."""
    video: list[str | int | float]
    """The video's digest first, and its frames a second last."""


def with_calling_code(stage_code: str) -> str:
    """A recipe's `code`, given the digest of the stage's own code."""
    return digest([stage_code, own_code_digest(*CALLING_CODE)])
