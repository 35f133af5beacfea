"""One node of a workflow: its function, how it is wired, and its parameters."""

import inspect
import logging
import sys
from annotationlib import Format
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, field_validator
from pydantic_core import to_jsonable_python

from c2f.pipeline.identity.code import code_digest
from c2f.stages.contract.needs import needs_of
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.products import MAIN, Product
from c2f.workflows.errors import WorkflowError, unknown
from c2f.workflows.loading.modules import import_function
from c2f.workflows.products import PRODUCTS

log = logging.getLogger(__name__)

SUPPLIED = frozenset({"params", "clip", "video", "corrections", "picks", "choices", "carry"})
"""The arguments that c2f supplies itself. Every other one reads another stage."""
PARAMS = "params"
"""In place of an array's name, this stands for a stage's parameters."""


class Wiring(Parameters):
    """A `[graph.NAME]` table of a workflow file."""

    function: str
    """As `module:function`."""
    product: str | None = None
    """A key of PRODUCTS, for a function that declares none."""
    inputs: dict[str, str] = Field(default_factory=dict)
    """`argument = "stage.array"`, for arguments that are not named after a stage.

    With "stage.params", the argument gets that stage's parameters and waits for none of its clips.
    """
    margin: int | None = Field(default=None, ge=0, le=3000)
    """Frames of the inputs to read on either side of the clip, if more than it declares."""
    scan: Literal["forward", "backward"] | None = None
    """Run through the clips in turn, passing each one's product to the next as `carry`."""
    needs: tuple[Literal["picks", "choices"], ...] = ()
    """Skip the stage unless the user has made one of these. Its readers then get None."""
    finds: bool = False
    """Skip the stage, and those that only serve it, when only picked objects are wanted."""

    @field_validator("needs", mode="before")
    @classmethod
    def _as_list(cls, needs: object) -> object:
        return [needs] if isinstance(needs, str) else needs


@dataclass(frozen=True)
class Stage:
    name: str
    wiring: Wiring
    function: Callable[..., object]
    params: BaseModel

    @classmethod
    def create(
        cls,
        name: str,
        wiring: Mapping[str, Any],
        values: Mapping[str, Any],
        folder: Path,
        is_stored: bool = False,
    ) -> Self:
        """Paths among the parameters' `values` are relative to `folder`. See `Workflow.of`."""
        if not (name.isidentifier() and name.isascii() and name.islower() and name[0] != "_"):
            raise WorkflowError(f"Cannot name a stage {name!r}. Use small letters, digits and _.")
        wired = validated(Wiring, wiring, f"graph.{name}")
        if wired.product not in (None, *PRODUCTS):
            raise unknown("product", str(wired.product), PRODUCTS)
        function = import_function(wired.function)
        params = validated(_model(function), values, name)
        if anchored := _with_paths_replaced(params, lambda path: folder / path.expanduser()):
            params = validated(type(params), {**values, **anchored}, name)
        stage = cls(name, wired, function, params)._meeting_needs(is_stored)
        if not stage.is_built_in:
            _ = stage.code  # Now, while the module of that name is sure to be this function's.
        return stage

    @property
    def product(self) -> Product:
        """As declared or wired. Otherwise the kind that has the stage's name, or any array."""
        kind = needs_of(self.function).product or self.wiring.product
        if kind is None:
            return PRODUCTS.get(self.name, PRODUCTS["array"])
        if isinstance(kind, str) and kind not in PRODUCTS:
            raise unknown("product", kind, PRODUCTS)
        return PRODUCTS[kind] if isinstance(kind, str) else kind

    @property
    def margin(self) -> int:
        return max(self.wiring.margin or 0, needs_of(self.function).margin)

    @property
    def scan(self) -> str | None:
        declared = needs_of(self.function).scan
        return self.wiring.scan or ("forward" if declared == "either" else declared)

    @property
    def module(self) -> str:
        return self.wiring.function.partition(":")[0]

    @property
    def is_built_in(self) -> bool:
        return is_built_in(self.wiring.function)

    @property
    def modules(self) -> tuple[str, ...]:
        """The modules whose code, with what they import, decides what the stage computes."""
        reading = ["c2f.media.video"] if "video" in self.arguments else []
        return self.module, self.function.__module__, *reading

    @cached_property
    def code(self) -> str:
        return code_digest(*self.modules)

    @cached_property
    def arguments(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function, annotation_format=Format.STRING).parameters

    def sources(self, stages: Mapping[str, Stage]) -> dict[str, tuple[str, str]]:
        """The stage and array that each argument reads. An optional one may read none."""
        return {name: wired for name, wired in self._wired(stages).items() if wired[1] != PARAMS}

    def borrowed(self, stages: Mapping[str, Stage]) -> dict[str, Stage]:
        """For each argument that takes another stage's parameters, that stage."""
        wired = self._wired(stages).items()
        return {name: stages[source] for name, (source, array) in wired if array == PARAMS}

    def _wired(self, stages: Mapping[str, Stage]) -> dict[str, tuple[str, str]]:
        wanted = {
            name: spec
            for name, spec in self.arguments.items()
            if name not in SUPPLIED and spec.kind not in (spec.VAR_POSITIONAL, spec.VAR_KEYWORD)
        }
        _refuse_unknown(f"argument of {self.wiring.function}", self.wiring.inputs, wanted)
        sources = {}
        for argument, spec in wanted.items():
            source, _, array = self.wiring.inputs.get(argument, argument).partition(".")
            if source in stages:
                readable = [*stages[source].product.arrays, PARAMS]
                _refuse_unknown(f"array of {source}", [array or MAIN], readable)
                sources[argument] = source, array or MAIN
            elif source and (spec.default is spec.empty or argument in self.wiring.inputs):
                raise unknown(f"input of {self.name}", source, [*stages, *sorted(SUPPLIED)])
        return sources

    def fingerprint(self, content: Callable[[Path], str]) -> dict[str, Any]:
        """The parameters as JSON, with each path replaced by a digest of what it holds."""
        digests = _with_paths_replaced(self.params, content)
        return self.params.model_dump(mode="json") | dict(to_jsonable_python(digests))

    def values(self) -> dict[str, Any]:
        return self.params.model_dump(mode="json", exclude_none=True)

    def _meeting_needs(self, is_stored: bool) -> Self:
        """Refuse wiring that goes against what the function declares. Drop it if c2f stored it."""
        needs, wired = needs_of(self.function), self.wiring
        conflicts = {
            "margin": wired.margin is not None and wired.margin < needs.margin,
            "scan": needs.scan not in (None, "either", self.scan),
            "product": wired.product not in (None, self.product.name),
        }
        for key in filter(conflicts.get, conflicts):
            needed = self.product.name if key == "product" else getattr(needs, key)
            conflict = (
                f"graph.{self.name}.{key} must be {needed!r}{' or more' * (key == 'margin')} for "
                f"{wired.function}, not {getattr(wired, key)!r}."
            )
            if not is_stored:
                raise WorkflowError(f"{conflict} Leave it out.")
            log.warning("%s Using %r.", conflict, needed)
            wired = wired.model_copy(update={key: None})
        return replace(self, wiring=wired)


def is_built_in(function: str) -> bool:
    """Whether `module:function` is one of c2f's own stages."""
    return function.startswith("c2f.stages.")


def validated[M: BaseModel](model: type[M], values: Mapping[str, Any], section: str) -> M:
    """Build a model, or say in one line which of the section's keys is wrong."""
    known = (f"{section}.{key}" for key in model.model_fields)
    _refuse_unknown("parameter", [f"{section}.{key}" for key in values], list(known))
    for key, value in values.items():
        # pydantic would read it as 0 or 1.
        if isinstance(value, bool) and model.model_fields[key].annotation in (int, float):
            raise WorkflowError(f"{section}.{key} cannot be {value}. Give a number.")
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join([section, *map(str, first["loc"])])
        if first["type"] == "missing":
            raise WorkflowError(f"{key} has no value. Give it one.") from error
        reason = first["msg"].removeprefix("Value error, ").rstrip(".")
        if first["type"].endswith("_parsing") and "," in str(first["input"]):
            reason = "Give one number, or try several with `c2f graph sweep`"
        if not first["loc"]:
            raise WorkflowError(f"The parameters of {section} conflict. {reason}.") from error
        raise WorkflowError(f"{key} cannot be {first['input']!r}. {reason}.") from error


def _refuse_unknown(kind: str, names: Collection[str], valid: Collection[str]) -> None:
    for name in names:
        if name not in valid:
            raise unknown(kind, name, valid)


def _with_paths_replaced(params: BaseModel, change: Callable[[Path], object]) -> dict[str, Any]:
    """Those parameters whose values differ once each path in them is changed."""
    given = params.model_dump()
    return {key: new for key, new in _replace_paths(given, change).items() if new != given[key]}


def _replace_paths(value: Any, change: Callable[[Path], object]) -> Any:
    if isinstance(value, Path):
        return change(value)
    if isinstance(value, dict):
        return {key: _replace_paths(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return type(value)(_replace_paths(each, change) for each in value)
    return value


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
