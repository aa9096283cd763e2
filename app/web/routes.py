"""All that the dashboard can fetch: its own files, some read operations, and two downloads."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import PurePath
from urllib.parse import parse_qsl

from ctxdeck.engine.api.settings import without_login
from ctxdeck.engine.client import Client
from ctxdeck.engine.errors import bad_argument, not_found

_PAGE = ("limit", "offset")
# No other argument passes. With a `session`, for one, a read would write to the timeline and the ledger.
READS: dict[str, tuple[str, ...]] = {
    "index_status": (),
    "memory_status": (),
    "review_attention": (),
    "settings": (),
    "list_files": (*_PAGE, "filter", "order", "skipped"),
    "why": ("path",),
    "list_sessions": (*_PAGE, "filter"),
    "session_timeline": (*_PAGE, "session_id"),
    "list_events": ("session_id", "turn", "limit"),
    "session_event": ("id",),
    "list_memories": (*_PAGE, "view", "filter"),
    "session_recall": ("topic", "limit"),
    "savings": ("days",),
    "savings_entries": (*_PAGE, "days", "day", "part", "bucket", "tool", "session_id"),
    "token_use": ("session_id", "group", "limit"),
    "export_decisions": (),
}
TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".md": "text/markdown; charset=utf-8",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}


@dataclass(frozen=True)
class Response:
    body: bytes
    suffix: str
    download: bool = False


def respond(client: Client, route: str, query: str) -> Response:
    """`route` is what follows the token in the path."""
    if (name := route or "index.html") in _static():
        return Response(_static()[name], PurePath(name).suffix)
    if route == "ctxdeck-export.json":
        return Response(json.dumps(client.call("export_all").data, indent=2).encode(), ".json", download=True)
    if route == "DECISIONS.md":
        return Response(client.call("export_decisions").text.encode(), ".md", download=True)
    folder, _, operation = route.partition("/")
    if folder != "api" or operation not in READS:
        raise not_found("The dashboard has no such page.")
    data = client.call(operation, _arguments(operation, query)).data
    if operation == "settings":
        data = [{**entry, "value": without_login(entry["value"])} for entry in data["entries"]]
    return Response(json.dumps(data).encode(), ".json")


@cache
def _static() -> dict[str, bytes]:
    """By name, so that no path in a request ever reaches the file system."""
    found = (files("ctxdeck.app.web") / "static").iterdir()
    return {file.name: file.read_bytes() for file in found if PurePath(file.name).suffix in TYPES}


def _arguments(operation: str, query: str) -> dict[str, str]:
    """As text: the engine converts each to the type that the operation declares."""
    arguments = dict(parse_qsl(query))
    if refused := sorted(arguments.keys() - READS[operation]):
        raise bad_argument(f"{operation}: the dashboard does not pass `{refused[0]}`.")
    return arguments
