"""Putting a JSON Schema into words."""

from typing import Any

from scripts.references.markdown import literal

Schema = dict[str, Any]

_BOUNDS = {
    "minimum": "at least {:,}",
    "exclusiveMinimum": "above {:,}",
    "maximum": "at most {:,}",
    "maxLength": "at most {:,} characters",
    "maxItems": "at most {:,} items",
}


def type_of(schema: Schema) -> str:
    """Of a value that the user gives: with its bounds, and without null, which is the same as none."""
    if options := schema.get("anyOf"):
        return " or ".join(type_of(option) for option in options if option.get("type") != "null")
    if "minimum" in schema and "maximum" in schema:
        return f"{bare_type(schema)}, {schema['minimum']:,} to {schema['maximum']:,}"
    bounds = [words.format(schema[key]) for key, words in _BOUNDS.items() if key in schema]
    return ", ".join([bare_type(schema), *bounds])


def description_of(schema: Schema) -> str:
    """An optional value carries its description on the alternative that is not null."""
    described = (option.get("description") for option in (schema, *schema.get("anyOf", ())))
    return next(filter(None, described), "")


def type_name(name: str) -> str:
    """Types that share a name keep their module's."""
    return name.removeprefix("ctxdeck.engine.api.")


def bare_type(schema: Schema) -> str:
    if "$ref" in schema:
        return type_name(schema["$ref"])
    if "anyOf" in schema:
        options = sorted(schema["anyOf"], key=lambda option: option.get("type") == "null")
        return " or ".join(map(bare_type, options))
    if "enum" in schema:
        return ", ".join(map(literal, schema["enum"]))
    if "prefixItems" in schema:
        return f"[{', '.join(map(bare_type, schema['prefixItems']))}]"
    if schema.get("type") == "array":
        return f"list of {bare_type(schema['items'])}" if schema.get("items") else "list"
    if values := schema.get("additionalProperties"):
        return f"map to {bare_type(values)}"
    return schema.get("type", "any")
