"""What each array argument of a stage reads, and the check that it has the size needed there."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from c2f.stages.contract.products import Layout
from c2f.stages.imaging.warping import halved
from c2f.workflows.errors import WorkflowError
from c2f.workflows.loading.document import BUILT_IN
from c2f.workflows.stage import Stage
from c2f.workflows.workflow import Workflow

FULL_SIZE, HALF_SIZE = "h w", "half_h half_w"


@dataclass(frozen=True)
class Input:
    stage: str
    array: str
    layout: Layout
    needed: Layout | None
    """The layout that one of c2f's own functions needs here. Unknown for the user's functions."""

    def __str__(self) -> str:
        return f"{self.stage}.{self.array}"


def inputs_of(stage: Stage, workflow: Workflow) -> dict[str, Input]:
    """By argument. Refuses a half-size product where the full working size is needed."""
    inputs = {}
    for argument, (source, array) in stage.sources(workflow.stages).items():
        layout = workflow.stages[source].product.arrays[array]
        needed = next(_usual_layouts(stage, argument, workflow.base), None)
        inputs[argument] = Input(source, array, layout, needed)
        if needed and (layout.axes, needed.axes) == (HALF_SIZE, FULL_SIZE):
            raise _misfit(stage, argument, inputs[argument], "half the working size", "all of it")
    return inputs


def check_sizes(
    stage: Stage,
    inputs: Mapping[str, Input],
    values: Mapping[str, NDArray[Any] | None],
    lengths: dict[str, int],
) -> None:
    """Refuse an input of the wrong shape, and add the lengths of the named axes to `lengths`."""
    shapes = {name: array.shape[1:] for name, array in values.items() if array is not None}
    # The frames first, because they set the working size that the others must have.
    for argument in sorted(shapes, key=lambda argument: inputs[argument].stage != "frames"):
        given, shape = inputs[argument], shapes[argument]
        if given.needed and not given.needed.bind(shape, _with_half_size(lengths)):
            needed = given.needed.shape_text(_with_half_size(lengths))
            raise _misfit(stage, argument, given, f"the shape {shape}", needed)
        (given.needed or given.layout).bind(shape, lengths)


def _with_half_size(lengths: Mapping[str, int]) -> dict[str, int]:
    if not lengths.keys() >= {"w", "h"}:
        return dict(lengths)
    half_w, half_h = halved((lengths["w"], lengths["h"]))
    return {**lengths, "half_w": half_w, "half_h": half_h}


def _usual_layouts(stage: Stage, argument: str, base: str) -> Iterator[Layout]:
    """What the built-in workflows wire into this argument of the stage's function."""
    for workflow in map(Workflow.load, (base, *BUILT_IN) if stage.is_built_in else ()):
        for other in workflow.stages.values():
            if other.function is stage.function and (
                wired := other.sources(workflow.stages).get(argument)
            ):
                yield workflow.stages[wired[0]].product.arrays[wired[1]]


def _misfit(stage: Stage, argument: str, given: Input, has: str, needed: str) -> WorkflowError:
    return WorkflowError(
        f"{given} has {has}, but the input {argument} of {stage.name} needs {needed}. "
        f"Set graph.{stage.name}.inputs.{argument} to another stage, or resize it in one of yours."
    )
