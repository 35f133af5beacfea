"""A workflow: stages, their wiring and their parameters, read from TOML or changed in Python."""

import logging
import sys
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from graphlib import CycleError, TopologicalSorter
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ConfigDict

from c2f.stages.contract.needs import needs_of
from c2f.stages.contract.parameters import Parameters
from c2f.workflows.errors import WorkflowError, unknown
from c2f.workflows.loading.modules import folder_of, import_function, lock, look_in
from c2f.workflows.products import PRODUCTS
from c2f.workflows.stage import Stage, validated

log = logging.getLogger(__name__)

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
ESSENTIAL = "frames", "shots", "masks"
"""Stages that the result folder and corrections read, whatever their functions."""

type Tables = Mapping[str, Mapping[str, Any]]


class Header(Parameters):
    """The keys of a workflow file that are not sections of parameters."""

    model_config = ConfigDict(strict=True)

    extends: str = "default"
    modules: list[str] = ["."]  # noqa: RUF012
    """Folders to import stages from, relative to the file."""
    without: list[str] = []  # noqa: RUF012
    """Inherited stages to leave out."""
    graph: dict[str, dict[str, Any]] = {}  # noqa: RUF012


@dataclass(frozen=True)
class Workflow:
    """Stages, listed inputs first. Every method returns a new workflow."""

    base: str
    """The built-in workflow that this is or extends."""
    stages: Mapping[str, Stage] = field(default_factory=dict)
    modules: tuple[str, ...] = ()
    """The folders that hold the user's stages."""

    @classmethod
    def load(
        cls, source: Workflow | str | PathLike[str] = "default", once_valid: Collection[str] = ()
    ) -> Workflow:
        """A built-in workflow by name, or a workflow file.

        Parameters named in `once_valid` are passed over if the built-in workflow has lost them.
        """
        if isinstance(source, Workflow):
            return source
        if isinstance(source, str) and source in BUILT_IN:
            return _built_in(source)
        path = Path(source)
        if not (path.suffix or path.exists()):
            raise unknown("workflow", str(source), BUILT_IN)
        try:
            header, sections = _read(path)
            folder = path.absolute().parent
            modules = tuple(str((folder / entry).resolve()) for entry in header.modules)
            base = replace(_built_in(header.extends), modules=modules if header.graph else ())
            sections = _without_retired(sections, once_valid, base, header.graph)
            return base._without(header.without)._changed(header.graph, sections, folder)
        except WorkflowError as error:
            raise WorkflowError(f"{path}: {error}") from error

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

    def values(self) -> dict[str, Any]:
        """Every parameter by its full name."""
        stages = self.stages.items()
        return {f"{name}.{key}": v for name, stage in stages for key, v in stage.values().items()}

    def to_toml(self) -> str:
        """A workflow file that gives this workflow, with every parameter spelt out."""
        built_in = _built_in(self.base).stages
        graph = {
            name: stage.wiring.model_dump(exclude_none=True)
            for name, stage in self.stages.items()
            if name not in built_in or stage.wiring != built_in[name].wiring
        }
        header = {"extends": self.base, "modules": list(self.modules)}
        header |= {"without": [name for name in built_in if name not in self.stages]}
        sections = {name: stage.values() for name, stage in self.stages.items()}
        document = {**header, "graph": graph, **sections}
        return tomli_w.dumps({key: value for key, value in document.items() if value})

    def _without(self, names: Collection[str]) -> Workflow:
        if essential := [name for name in names if self.stage(name).name in ESSENTIAL]:
            raise WorkflowError(f"Every workflow needs {essential[0]}. Take it out of `without`.")
        return replace(self, stages={n: s for n, s in self.stages.items() if n not in names})

    def _changed(self, graph: Tables, sections: Tables, folder: Path) -> Workflow:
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
                stages[name] = Stage.create(name, *changes, folder)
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
    header, sections = _read(BUILT_IN[name])
    base = Workflow(name) if name == "paper" else replace(_built_in(header.extends), base=name)
    return base._without(header.without)._changed(header.graph, sections, BUILT_IN[name].parent)


def _read(path: Path) -> tuple[Header, Tables]:
    """A workflow file's header and its sections of parameters."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise WorkflowError(f"{error.strerror}. Check the path.") from error
    except ValueError as error:
        raise WorkflowError(f"Not TOML in UTF-8: {error}. Correct it.") from error
    sections = {k: v for k, v in document.items() if isinstance(v, dict) and k != "graph"}
    for key in document.keys() - sections.keys() - Header.model_fields.keys():
        name, dot, parameter = key.partition(".")
        if not dot:
            raise unknown("key", key, [*Header.model_fields, *_built_in("default").values()])
        sections.setdefault(name, {})[parameter] = document[key]
    own = {key: value for key, value in document.items() if key in Header.model_fields}
    header = validated(Header, own, "workflow")
    if header.extends not in BUILT_IN:
        raise unknown("workflow to extend", header.extends, BUILT_IN)
    return header, sections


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
