"""Every operation in the registry, and the types that they take and give."""

import json
import re

import msgspec

from ctxdeck.engine.service.dispatch import OPERATIONS
from ctxdeck.engine.service.registry import Operation
from scripts.references.markdown import blocks, link, literal, table
from scripts.references.schemas import Schema, bare_type, description_of, type_name, type_of

GROUPS = {
    "core": "Tools that an agent sees by default",
    "extra": "Further tools",
    None: "Operations for adapters and interfaces",
}


def reference() -> str:
    operations = [OPERATIONS[name] for name in sorted(OPERATIONS)]
    kinds = [kind for one in operations for kind in (one.params, one.result)]
    references, named = msgspec.json.schema_components(kinds, ref_template="{name}")
    schemas = {kind: named[one["$ref"]] for kind, one in zip(kinds, references, strict=True)}

    groups = {title: [one for one in operations if one.tool == tool] for tool, title in GROUPS.items()}
    contents = [(title, ", ".join(link(one.name) for one in group)) for title, group in groups.items()]
    parts = [table(("Group", "Operations"), contents)]
    for title, group in groups.items():
        parts += [
            f"## {title}",
            *(_operation(one, schemas[one.params], schemas[one.result]) for one in group),
        ]
    nested = sorted(set(re.findall(r'"\$ref": "([^"]+)"', json.dumps(named))), key=type_name)
    types = table(("Type", "Fields"), [(type_name(name), _fields(named[name])) for name in nested])
    return blocks(*parts, "## Types", types)


def _operation(operation: Operation, parameters: Schema, result: Schema) -> str:
    rows = [
        (f"`{name}`", type_of(field), _default(field, name in parameters["required"]), description_of(field))
        for name, field in parameters["properties"].items()
    ]
    return blocks(
        f"### {operation.name}",
        operation.description + (" *Writes.*" if operation.writes else ""),
        table(("Parameter", "Type", "Default", "Meaning"), rows),
        f"`data`: {_fields(result)}.",
    )


def _fields(schema: Schema) -> str:
    return "; ".join(f"`{name}` {bare_type(field)}" for name, field in schema["properties"].items())


def _default(field: Schema, required: bool) -> str:
    if required:
        return "required"
    return "" if field.get("default") in (None, "", [], (), {}) else literal(field["default"])
