"""The operations that an agent sees, in MCP's shape. Standard library only, since the bridge may need it."""

from typing import Any


def list_tools(operations: list[dict[str, Any]], tool_set: str) -> list[dict[str, Any]]:
    """`operations` is what `GET /v1/operations` lists."""
    kinds = ("core", "extra") if tool_set == "all" else ("core",)
    return [
        _tool(operation, hidden=() if tool_set == "all" else operation["advanced"])
        for kind in kinds
        for operation in operations
        if operation["tool"] == kind
    ]


def _tool(operation: dict[str, Any], hidden: tuple[str, ...]) -> dict[str, Any]:
    schema = operation["parameters"]
    properties = {name: value for name, value in schema.get("properties", {}).items() if name not in hidden}
    tool = {
        "name": operation["name"],
        "description": operation["description"],
        "inputSchema": {**schema, "properties": properties},
    }
    # Unless told, clients take a tool that writes to be destructive. Ours only add to ctxdeck's own state.
    hints = (
        {"destructiveHint": False, "openWorldHint": False} if operation["writes"] else {"readOnlyHint": True}
    )
    return {**tool, "annotations": hints}
