"""Describe a model's parameters, for a table or a form to show."""

from typing import Any

from pydantic import BaseModel

type Schema = dict[str, Any]


def field_schemas(model: type[BaseModel]) -> dict[str, Schema]:
    """Each field's JSON schema, complete in itself.

    A reference is replaced by what it names, and an optional value by the value that it holds.
    "anyOf" is left only where a field takes several kinds of value.
    """
    whole = model.model_json_schema(by_alias=False)

    def flat(schema: Schema) -> Schema:
        rest = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf")}
        if "$ref" in schema:
            return flat(whole["$defs"][schema["$ref"].rpartition("/")[2]]) | rest
        kinds = [flat(each) for each in schema.get("anyOf", []) if each.get("type") != "null"]
        if len(kinds) > 1:
            return {"anyOf": kinds} | rest
        return kinds[0] | rest if kinds else rest

    return {name: flat(schema) for name, schema in whole["properties"].items()}
