"""`c2f graph show`."""

import json
from typing import TYPE_CHECKING, Any

from c2f.cli import options
from c2f.cli.display import output, print_table

if TYPE_CHECKING:
    from c2f.workflows.stage import Stage

BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}


def show(
    workflow: options.WorkflowOption = "default",
    settings: options.SetOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Show the graph, and each parameter's value, range and meaning."""
    from c2f.results.record import value_text
    from c2f.runs.settings import named_workflow

    chosen = named_workflow(workflow).set(options.parse_settings(settings))
    stages: dict[str, dict[str, Any]] = {
        name: {
            "inputs": [*chosen.inputs(name), *(["the video"] * ("video" in stage.arguments))],
            "product": stage.product.name,
            "function": stage.wiring.function,
            "params": _parameters(stage),
        }
        for name, stage in chosen.stages.items()
    }
    if as_json:
        print(json.dumps({"stages": stages}))
        return
    print_table(
        ["stage", "product", "function", "reads"],
        [(name, s["product"], s["function"], ", ".join(s["inputs"])) for name, s in stages.items()],
    )
    output.print()
    print_table(
        ["parameter", "value", "range", "meaning"],
        [
            (f"{name}.{key}", value_text(each["value"]), each["range"], each["meaning"])
            for name, stage in stages.items()
            for key, each in stage["params"].items()
        ],
    )


def _parameters(stage: Stage) -> dict[str, dict[str, object]]:
    from c2f.workflows.schema import field_schemas

    values = stage.values()
    return {
        key: {
            "value": values.get(key),
            "range": _range(field),
            "meaning": field.get("description", ""),
        }
        for key, field in field_schemas(type(stage.params)).items()
    }


def _range(field: dict[str, Any]) -> str:
    """The values that a field of a JSON schema allows."""
    from c2f.results.record import value_text

    if "anyOf" in field:
        return " or ".join(map(_range, field["anyOf"]))
    if "enum" in field or field.get("type") == "boolean":
        return ", ".join(map(value_text, field.get("enum", [True, False])))
    if {"minimum", "maximum"} <= field.keys():
        return f"{value_text(field['minimum'])} to {value_text(field['maximum'])}"
    bounds = [f"{sign} {value_text(field[key])}" for key, sign in BOUNDS.items() if key in field]
    return ", ".join(bounds) or f"any {field.get('format') or field.get('type', 'value')}"
