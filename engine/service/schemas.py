"""JSON Schemas of the operations, as `GET /v1/operations` lists them."""

from functools import cache
from typing import Any

import msgspec

from ctxdeck.engine.api.tool_list import list_tools
from ctxdeck.engine.service.registry import OPERATIONS, Operation

Schema = dict[str, Any]


def describe_operations() -> list[dict[str, Any]]:
    return [
        {
            "name": operation.name,
            "description": operation.description,
            "tool": operation.tool,
            "writes": operation.writes,
            "advanced": list(operation.advanced),
            "parameters": parameter_schema(operation),
            "result": msgspec.json.schema(operation.result),
        }
        for operation in sorted(OPERATIONS.values(), key=lambda operation: operation.name)
    ]


def parameter_schema(operation: Operation) -> Schema:
    """Flat and short, since some clients reject `$ref` and a model pays for every character."""
    schema = msgspec.json.schema(operation.params)
    flat = _flatten(schema, schema.get("$defs", {}))
    flat.pop("description", None)
    return flat


def _flatten(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    schema = dict(schema)
    if reference := schema.pop("$ref", None):
        return _flatten({**definitions[reference.rpartition("/")[2]], **schema}, definitions)
    if alternatives := schema.pop("anyOf", None):
        kept = [_flatten(option, definitions) for option in alternatives if option.get("type") != "null"]
        schema = {**kept[0], **schema} if len(kept) == 1 else {"anyOf": kept, **schema}
    else:
        if "properties" in schema:
            schema["properties"] = {
                name: _flatten(value, definitions) for name, value in schema["properties"].items()
            }
        if isinstance(schema.get("items"), dict):
            schema["items"] = _flatten(schema["items"], definitions)
    if "enum" in schema and all(isinstance(choice, str) for choice in schema["enum"]):
        schema["type"] = "string"
    for noise in ("$defs", "title", "minLength", "maxLength", "additionalProperties"):
        schema.pop(noise, None)
    for optional in ("default", "required"):
        if not schema.get(optional):
            schema.pop(optional, None)
    return schema


@cache
def tools_of(tool_set: str) -> list[Schema]:
    """As MCP's `tools/list` gives them."""
    return list_tools(describe_operations(), tool_set)
