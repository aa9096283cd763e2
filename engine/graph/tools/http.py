"""HTTP requests in the project's code, matched by their URLs to its own routes."""

import re
from typing import NamedTuple

from ctxdeck.engine.graph.tools.view import EACH, View, listed

_VERBS = ("get", "post", "put", "patch", "delete", "head", "options")
_REQUESTS = (
    *(form for verb in _VERBS for form in (verb, verb.title(), f"{verb.title()}Async", f"{verb}ForObject")),
    *("fetch", "request", "axios", "urlopen", "open", "uri", "NewRequest", "NewRequestWithContext"),
)
_URL = re.compile(r"""["'`](?:https?://[^/"'`\s]+|\$?\{[\w.]+\})?(/[^"'`\s?#]*)""")
_STATED_METHOD = re.compile(
    rf"""["'`]({"|".join(_VERBS).upper()})["'`]|\bMethod(Get|Post|Put|Patch|Delete)\b"""
)
_PARAMETER = re.compile(r"^[:*]|[<{(]")
_TAKES_THE_REST = re.compile(r"^\*|^\{\*|\.\.\.\}$|^<path:")


class Request(NamedTuple):
    source: int
    line: int
    handler: int
    route: str


def route_matches(declared: str, url: str) -> bool:
    wanted, given = declared.strip("/").split("/"), url.strip("/").split("/")
    if _TAKES_THE_REST.search(wanted[-1]):
        given = given[: len(wanted)]
    return len(wanted) == len(given) and all(
        one == other or (other and _PARAMETER.search(one)) for one, other in zip(wanted, given, strict=True)
    )


def requests_in(view: View) -> list[Request]:
    """A URL is only ever a guess: it may be meant for another server."""
    return view.memo.get("requests", lambda: _match_requests(view))


def _match_requests(view: View) -> list[Request]:
    routes = view.rows(
        "SELECT r.method, r.path, r.name, e.source, r.file_path, r.line FROM nodes r"
        " JOIN edges e ON e.target = r.id AND e.type = 'HANDLES' WHERE r.label = 'Route' ORDER BY r.name"
    )
    declarations = {(path, line) for *_, path, line in routes}
    calls = (
        "SELECT n.file_path, c.line, c.name, c.source FROM"
        f" (SELECT line, name, source FROM unresolved WHERE name IN {EACH}"
        f" UNION SELECT e.line, t.name, e.source FROM nodes t JOIN edges e ON e.target = t.id AND e.type = 'CALLS'"
        f" WHERE t.name IN {EACH}) c JOIN nodes n ON n.id = c.source ORDER BY 1, 2"
    )
    requests = []
    fitting: dict[str, list[tuple[str, str, str, int, str, int]]] = {}
    for path, line, name, source in view.rows(calls, listed(_REQUESTS), listed(_REQUESTS)) if routes else ():
        text = " ".join(view.index.lines(path)[line - 1 : line + 1])
        rest = text.partition(f"{name}(")[2].partition(")")[0]
        if (path, line) in declarations or not (url := _URL.search(rest)):
            continue
        if url[1] not in fitting:
            fitting[url[1]] = [route for route in routes if route_matches(route[1], url[1])]
        method = _method(name, rest)
        fits = [route for route in fitting[url[1]] if not method or route[0] in (method, "ANY")]
        # The most literal route wins, and a file that sets up routes is asking its own.
        fits = [route for route in fits if route[4] == path] or fits
        fits = [route for route in fits if route[1].strip("/") == url[1].strip("/")] or fits
        requests += [Request(source, line, route[3], route[2]) for route in fits]
    return requests


def _method(name: str, arguments: str) -> str:
    for verb in _VERBS:
        if name.lower().startswith(verb):
            return verb.upper()
    stated = _STATED_METHOD.search(arguments)
    return (stated[1] or stated[2]).upper() if stated else ""
