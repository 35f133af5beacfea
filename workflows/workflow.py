"""A workflow: stages, their wiring and their parameters, read from TOML or changed in Python."""

import logging
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from graphlib import CycleError, TopologicalSorter
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w

from c2f.stages.contract.needs import needs_of
from c2f.workflows.errors import WorkflowError, unknown
from c2f.workflows.loading.document import BUILT_IN, Document, Header, Tables, blaming
from c2f.workflows.loading.modules import folder_of, import_function, lock, look_in
from c2f.workflows.products import PRODUCTS
from c2f.workflows.stage import Stage

log = logging.getLogger(__name__)

ESSENTIAL = "frames", "shots", "objects", "masks", "labels"
"""Stages that the result folder and corrections read, whatever their functions."""


@dataclass(frozen=True)
class Workflow:
    """Stages, listed inputs first. Every method returns a new workflow."""

    base: str
    """The built-in workflow that this is or extends."""
    stages: Mapping[str, Stage] = field(default_factory=dict)
    modules: tuple[str, ...] = ()
    """The folders that hold the user's stages."""

    @classmethod
    def load(cls, source: Workflow | str | PathLike[str] = "default") -> Workflow:
        """A built-in workflow by name, or a workflow file."""
        if isinstance(source, Workflow):
            return source
        if isinstance(source, str) and source in BUILT_IN:
            return _built_in(source)
        path = Path(source)
        if not (path.suffix or path.exists()):
            raise unknown("workflow", str(source), BUILT_IN)
        return cls.of(Document.read(path))

    @classmethod
    def of(
        cls, document: Document, *, once_valid: Collection[str] = (), is_stored: bool = False
    ) -> Workflow:
        """Import a document's stages and check its parameters.

        once_valid: parameters that are passed over if the built-in workflow has lost them.
        is_stored: c2f wrote the document, so its wiring gives way to what functions now declare.
        """
        header = document.header
        with blaming(document.path):
            for key in document.strays:
                raise unknown("key", key, [*Header.model_fields, *_built_in("default").values()])
            base = replace(_built_in(header.extends), modules=document.modules)
            sections = _without_retired(document.sections, once_valid, base, header.graph)
            base = base._without(header.without)
            return base._changed(header.graph, sections, document.folder, is_stored)

    def set(self, settings: Mapping[str, object]) -> Workflow:
        """Change parameters, as in `{"grabcut.smoothness": 80}`."""
        sections: dict[str, dict[str, object]] = {}
        for setting, value in settings.items():
            name, _, key = setting.partition(".")
            if name not in self.stages or not key:
                raise unknown("parameter", setting, self.values())
            sections.setdefault(name, {})[key] = value
        return self._changed({}, sections, Path.cwd())

    def with_stage(
        self,
        name: str,
        function: Callable[..., object] | None = None,
        params: Mapping[str, object] | None = None,
        **wiring: object,
    ) -> Workflow:
        """Add a stage, replace one, or rewire it. `wiring` is that of a `[graph.NAME]` table."""
        modules = self.modules
        if function:
            module = sys.modules[function.__module__]
            if not hasattr(module, function.__qualname__):
                raise WorkflowError(
                    f"{function.__qualname__} cannot be found by name. "
                    "Define it at the top level of a module."
                )
            wiring["function"] = f"{module.__name__}:{function.__name__}"
            if folder := folder_of(module):
                modules = tuple(dict.fromkeys([folder, *modules]))
        workflow = replace(self, modules=modules)
        return workflow._changed({name: wiring}, {name: params or {}}, Path.cwd())

    def stage(self, name: str) -> Stage:
        if name not in self.stages:
            raise unknown("stage", name, self.stages)
        return self.stages[name]

    def inputs(self, name: str) -> tuple[str, ...]:
        """The stages that a stage reads."""
        sources = self.stage(name).sources(self.stages).values()
        return tuple(dict.fromkeys(source for source, _ in sources))

    def reads(self, name: str, source: str) -> bool:
        """Whether a stage is `source`, or is computed from it in any number of steps."""
        upstream = {name}
        for other in reversed(list(self.stages)):
            upstream.update(self.inputs(other) if other in upstream else ())
        return source in upstream

    def values(self) -> dict[str, Any]:
        """Every parameter by its full name."""
        stages = self.stages.items()
        return {f"{name}.{key}": v for name, stage in stages for key, v in stage.values().items()}

    def to_toml(self) -> str:
        """A workflow file that gives this workflow, with every parameter spelt out."""
        return tomli_w.dumps(self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """The content of that file."""
        built_in = _built_in(self.base).stages
        graph = {
            name: stage.wiring.model_dump(mode="json", exclude_none=True)
            for name, stage in self.stages.items()
            if name not in built_in or stage.wiring != built_in[name].wiring
        }
        header = {"extends": self.base, "modules": list(self.modules)}
        header |= {"without": [name for name in built_in if name not in self.stages]}
        sections = {name: stage.values() for name, stage in self.stages.items()}
        document = {**header, "graph": graph, **sections}
        return {key: value for key, value in document.items() if value}

    def _without(self, names: Collection[str]) -> Workflow:
        if essential := [name for name in names if self.stage(name).name in ESSENTIAL]:
            raise WorkflowError(f"Every workflow needs {essential[0]}. Take it out of `without`.")
        return replace(self, stages={n: s for n, s in self.stages.items() if n not in names})

    def _changed(
        self, graph: Tables, sections: Tables, folder: Path, is_stored: bool = False
    ) -> Workflow:
        """Apply wiring and parameters, and pick up edits to the user's stages.

        Paths among the parameters are relative to `folder`.
        """
        stages = dict(self.stages)
        users = [name for name, stage in stages.items() if not stage.is_built_in]
        with lock:
            if self.modules:
                look_in(self.modules)
            for name in dict.fromkeys([*graph, *sections, *users]):
                if name in Header.model_fields:
                    raise WorkflowError(f"Cannot name a stage {name!r}. Choose another name.")
                if name not in graph and name not in stages:
                    raise unknown("stage", name, [*stages, *Header.model_fields])
                changes = _merged(stages.get(name), graph.get(name, {}), sections.get(name, {}))
                stages[name] = Stage.create(name, *changes, folder, is_stored)
                if name in ESSENTIAL and stages[name].product.name != name:
                    raise WorkflowError(f"The product of {name} must be {name!r}. Leave it out.")
        needs_modules = not all(stage.is_built_in for stage in stages.values())
        return Workflow(self.base, stages, self.modules if needs_modules else ())._sorted()

    def _sorted(self) -> Workflow:
        inputs = {name: self.inputs(name) for name in self.stages}
        try:
            TopologicalSorter(inputs).prepare()
        except CycleError as error:
            circle = " → ".join(error.args[1])
            raise WorkflowError(f"Stages read each other: {circle}. Break the circle.") from error
        stages: dict[str, Stage] = {}
        while len(stages) < len(inputs):
            name = next(n for n in inputs if n not in stages and stages.keys() >= {*inputs[n]})
            stages[name] = self.stages[name]
        return replace(self, stages=stages)


@cache
def _built_in(name: str) -> Workflow:
    document = Document.read(BUILT_IN[name])
    header = document.header
    base = Workflow(name) if name == "paper" else replace(_built_in(header.extends), base=name)
    return base._without(header.without)._changed(header.graph, document.sections, document.folder)


def _without_retired(
    sections: Tables, once_valid: Collection[str], base: Workflow, graph: Tables
) -> Tables:
    def is_retired(name: str, key: str) -> bool:
        stage, function = base.stages.get(name), graph.get(name, {}).get("function")
        if stage is None or function not in (None, stage.wiring.function):
            return function is None
        return key not in type(stage.params).model_fields

    kept = {name: dict(values) for name, values in sections.items()}
    for name, _, key in (setting.partition(".") for setting in once_valid):
        if key in kept.get(name, ()) and is_retired(name, key):
            log.warning("This version of c2f has no %s.%s, and leaves it out.", name, key)
            del kept[name][key]
            if not kept[name]:
                del kept[name]
    return kept


def _inherited(old: Stage, wiring: Mapping[str, Any]) -> str | None:
    """A function that declares no product makes the same kind as the one that it replaces."""
    function = wiring["function"]
    declares = isinstance(function, str) and needs_of(import_function(function)).product
    return None if declares or old.product.name not in PRODUCTS else old.product.name


def _merged(
    old: Stage | None, wiring: Mapping[str, Any], values: Mapping[str, Any]
) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
    """Changes on top of a stage's wiring and parameters.

    A new function keeps only the product, and when the stage is skipped.
    """
    if old is None:
        return wiring, values
    if wiring.get("function", old.wiring.function) != old.wiring.function:
        skipping = old.wiring.model_dump(include={"needs", "finds"})
        return {"product": _inherited(old, wiring), **skipping, **wiring}, values
    inputs = wiring.get("inputs", {})
    joined = old.wiring.inputs | inputs if isinstance(inputs, dict) else inputs
    chosen = old.params.model_dump(exclude_unset=True)
    return {**old.wiring.model_dump(), **wiring, "inputs": joined}, {**chosen, **values}
