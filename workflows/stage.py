"""One node of a workflow: its function, how it is wired, and its parameters."""

import inspect
import sys
from annotationlib import Format
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from c2f.stages.parameters import Parameters
from c2f.workflows.errors import WorkflowError, unknown
from c2f.workflows.products import MAIN, PRODUCTS

SUPPLIED = frozenset({"params", "clip", "video", "corrections", "carry"})
"""The arguments that c2f supplies itself. Every other one is an array of another stage."""


class Wiring(Parameters):
    """A `[graph.NAME]` table of a workflow file."""

    function: str = Field(pattern=r"^\w+(\.\w+)*:\w+$")
    product: str | None = None
    """A key of PRODUCTS. By default the stage's name if that is one, else "array"."""
    inputs: dict[str, str] = Field(default_factory=dict)
    """`argument = "stage.array"`, for arguments that are not named after a stage."""
    margin: int = Field(default=0, ge=0, le=3000)
    """Frames of the inputs to read on either side of the clip."""
    scan: Literal["forward", "backward"] | None = None
    """Run through the clips in turn, passing each one's product to the next as `carry`."""


@dataclass(frozen=True)
class Stage:
    name: str
    wiring: Wiring
    function: Callable[..., object]
    params: BaseModel

    @classmethod
    def create(cls, name: str, wiring: Mapping[str, Any], values: Mapping[str, Any]) -> Self:
        if not (name.isidentifier() and name.isascii() and name.islower() and name[0] != "_"):
            raise WorkflowError(f"Cannot name a stage {name!r}. Use small letters, digits and _.")
        wired = validated(Wiring, wiring, f"graph.{name}")
        if wired.product not in (None, *PRODUCTS):
            raise unknown("product", str(wired.product), PRODUCTS)
        function = _import(wired.function)
        return cls(name, wired, function, validated(_model(function), values, name))

    @property
    def product(self) -> str:
        return self.wiring.product or (self.name if self.name in PRODUCTS else "array")

    @property
    def module(self) -> str:
        return self.wiring.function.partition(":")[0]

    @cached_property
    def arguments(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function, annotation_format=Format.STRING).parameters

    def sources(self, stages: Mapping[str, Stage]) -> dict[str, tuple[str, str]]:
        """The stage and array that each argument reads. An optional one may read none."""
        wanted = {name: spec for name, spec in self.arguments.items() if name not in SUPPLIED}
        _refuse_unknown(f"argument of {self.wiring.function}", self.wiring.inputs, wanted)
        sources = {}
        for argument, spec in wanted.items():
            source, _, array = self.wiring.inputs.get(argument, argument).partition(".")
            if source in stages:
                _refuse_unknown(
                    f"array of {source}", [array or MAIN], PRODUCTS[stages[source].product]
                )
                sources[argument] = source, array or MAIN
            elif source and (spec.default is spec.empty or argument in self.wiring.inputs):
                raise unknown(f"input of {self.name}", source, [*stages, *sorted(SUPPLIED)])
        return sources

    def paths(self) -> dict[str, Path]:
        """The parameters that name a file or folder, whose content is part of the digest."""
        return {key: value for key, value in self.params if isinstance(value, Path)}

    def values(self) -> dict[str, Any]:
        return self.params.model_dump(mode="json", exclude_none=True)


def validated[M: BaseModel](model: type[M], values: Mapping[str, Any], section: str) -> M:
    """Build a model, or say in one line which of the section's keys is wrong."""
    known = (f"{section}.{key}" for key in model.model_fields)
    _refuse_unknown("parameter", [f"{section}.{key}" for key in values], list(known))
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join([section, *map(str, first["loc"])])
        if first["type"] == "missing":
            raise WorkflowError(f"{key} has no value. Give it one.") from error
        raise WorkflowError(f"{key} cannot be {first['input']!r}. {first['msg']}.") from error


def _refuse_unknown(kind: str, names: Collection[str], valid: Collection[str]) -> None:
    for name in names:
        if name not in valid:
            raise unknown(kind, name, valid)


def _import(reference: str) -> Callable[..., object]:
    module_name, _, name = reference.partition(":")
    try:
        module = import_module(module_name)
    except (ImportError, SyntaxError) as error:
        raise WorkflowError(
            f"Cannot import {reference}: {error}. Its module belongs beside the workflow file."
        ) from error
    function: Callable[..., object] | None = getattr(module, name, None)
    if function is None or not callable(function):
        functions = inspect.getmembers(module, inspect.isfunction)
        raise unknown(f"function of {module_name}", name, dict(functions))
    if not Path(getattr(module, "__file__", None) or "").is_file():
        raise WorkflowError(
            f"{reference} has no source file, so c2f could not tell when it changes. "
            "Define it in a .py file."
        )
    return function


def _model(function: Callable[..., object]) -> type[BaseModel]:
    """The model that the function's `params` is annotated with."""
    spec = inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.get("params")
    model = spec.annotation if spec else Parameters
    if isinstance(model, str):
        model = getattr(sys.modules[function.__module__], model, None)
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        raise WorkflowError(
            f"The params of {function.__name__} have no type. Annotate them with a pydantic model."
        )
    return model
