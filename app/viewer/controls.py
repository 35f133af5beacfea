"""Describe pydantic models as the controls of a form."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, TypeAdapter

from c2f.errors import InputError
from c2f.workflows.schema import Schema, field_schemas
from c2f.workflows.workflow import Workflow


def controls(model: type[BaseModel]) -> dict[str, Schema]:
    """Each field's JSON schema. A field that can hold a path anywhere within it is read-only."""
    fields = field_schemas(model)
    for name, control in fields.items():
        whole = TypeAdapter[Any](model.model_fields[name].annotation or Any).json_schema()
        control["readOnly"] = _names_a_path(whole)
    return fields


def stage_controls(workflow: Workflow) -> list[dict[str, Any]]:
    """Each stage's parameters, and the stages that a change to them runs again."""
    built_in = Workflow.load(workflow.base).values()
    stages = []
    for name, stage in workflow.stages.items():
        fields = controls(type(stage.params))
        for key, control in fields.items():
            control["default"] = built_in.get(f"{name}.{key}", control.get("default"))
        stages.append({"name": name, "controls": fields, "reruns": _downstream(workflow, name)})
    return stages


def refuse_paths(workflow: Workflow, settings: Iterable[str]) -> None:
    """Refuse to set a path, as the page may reach no file but the video and the result folder."""
    for setting in settings:
        name, _, key = setting.partition(".")
        if controls(type(workflow.stage(name).params)).get(key, {}).get("readOnly"):
            raise InputError(f"{setting} names a file. Change it in settings.toml.")


def _names_a_path(spec: object) -> bool:
    if isinstance(spec, dict):
        return str(spec.get("format")).endswith("path") or _names_a_path([*spec.values()])
    return isinstance(spec, list) and any(map(_names_a_path, spec))


def _downstream(workflow: Workflow, source: str) -> list[str]:
    names = [source]
    for name in workflow.stages:
        if any(each in names for each in workflow.inputs(name)):
            names.append(name)
    return names
