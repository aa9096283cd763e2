"""Routes of Express, gin, net/http, Spring and axum, and the choice of framework by language."""

import re
from collections.abc import Callable

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.expressions import Expressions
from ctxdeck.engine.syntax.facts import Mount, Route
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.routes.python import read_python
from ctxdeck.engine.syntax.routes.reader import ANY, VERBS, Reader, Site, join_paths
from ctxdeck.engine.syntax.scan import Scan
from ctxdeck.engine.syntax.scopes import Definition

_EXPRESS = frozenset({*VERBS, "all", "use"})
_ROUTER_NAME = re.compile(r"(?:app|router|routes?|server)\d*$", re.IGNORECASE)
_GO_VERBS = frozenset({*(verb.upper() for verb in VERBS), *(verb.title() for verb in VERBS), "Any"})
_GO = _GO_VERBS | {"Handle", "HandleFunc", "Group"}
_MAPPING = re.compile(
    r"@(?:[\w.]+\.)?(Get|Post|Put|Patch|Delete|Request)Mapping\b(?:\s*\((.*)\))?", re.DOTALL
)
_MAPPED_PATHS = re.compile(r"""(?:^|\b(?:value|path)\s*=)\s*[{\[]?((?:\s*"[^"]*"\s*,?)+)""")


def find_routes(
    scan: Scan, expressions: Expressions, language: Language, positions: list[int]
) -> tuple[list[Route], list[Mount]]:
    reader = Reader(scan, expressions, positions, chains_routes=language.name == "rust")
    if read := _BY_FAMILY.get(language.family or language.name):
        read(reader)
    return reader.routes, reader.mounts


def _express(reader: Reader) -> None:
    for site in reader.sites(_EXPRESS):
        if site.receiver_end < 0 or not site.positional:
            continue
        path, last, scope = reader.first_string(site), site.positional[-1], site.call.scope
        method = ANY if site.name == "all" else site.name
        if site.name == "use":
            if len(site.positional) > (path is not None) and _is_express(reader, site):
                reader.mount(site, reader.router(*last.byte_range, scope), reader.receiver(site), path or "")
        elif path is not None:
            if len(site.positional) > 1 and path.startswith(("/", "*")) and _is_express(reader, site):
                reader.add(site, method, path, reader.receiver(site), reader.handler(last, scope))
        elif (route := _route_call(reader, site)) and (path := reader.first_string(route)):
            reader.add(site, method, path, reader.receiver(route), reader.handler(last, scope))


def _is_express(reader: Reader, site: Site) -> bool:
    """An HTTP client's `get("/path", options)` looks much the same."""
    start = site.call.node.start_byte
    if _ROUTER_NAME.search(
        reader.scan.source[max(start, site.receiver_end - 40) : site.receiver_end].decode("latin-1")
    ):
        return True
    origin = reader.expressions.callee(site.call)
    for definition in reader.scan.top_level:
        if definition.name == origin[0] and definition.kind == "variable":
            origin = reader.expressions.declared(definition.captures, reader.scan.file)
            break
    return any(name.lower().endswith(("express", "router")) for name in origin[:3])


def _route_call(reader: Reader, site: Site) -> Site | None:
    """The start of a chain such as `app.route("/books").get(list).post(add)`."""
    inner = reader.receiver_site(site)
    while inner and inner.name in _EXPRESS:
        inner = reader.receiver_site(inner)
    return inner if inner and inner.name == "route" else None


def _go(reader: Reader) -> None:
    groups = set()
    for site in reader.sites(_GO):
        path, arguments = reader.first_string(site), site.positional
        if path is None or site.receiver_end < 0:
            continue
        if site.name == "Group":
            groups.add(reader.made_by(site))
            reader.mount(site, reader.made_by(site), reader.receiver(site), path)
            continue
        method = site.name
        if site.name.startswith("Handle"):
            second = reader.string(arguments[1]) if len(arguments) > 2 else None
            method, _, path = (path, "", second) if second else path.rpartition(" ")
        # gin adds the leading slash itself; with chi's and a client's `Get`, only a slash marks a route.
        if len(arguments) > 1 and (path.startswith("/") or site.name.isupper()):
            handler = reader.handler(arguments[-1], site.call.scope)
            if isinstance(handler, int) or handler[0][0] != facts.LITERAL or handler == ("!function",):
                reader.add(site, method or ANY, path, reader.receiver(site), handler)
    if groups:
        for site in reader.sites():
            for argument in site.positional:
                if (group := reader.router(*argument.byte_range, site.call.scope)) in groups:
                    reader.mount(site, reader.expressions.callee(site.call), group, "")


def _spring(reader: Reader) -> None:
    if b"Mapping" not in reader.scan.source:
        return
    for method in reader.scan.definitions:
        if method.function is method and method.outer:
            prefixes = [path for _, path, _ in _mappings(reader.scan, method.outer)] or [""]
            position = reader.positions[method.index]
            for verb, path, line in _mappings(reader.scan, method):
                for prefix in dict.fromkeys(prefixes):
                    route = Route(
                        verb, join_paths(prefix, path), line, position, facts.NOTHING_KNOWN, position
                    )
                    reader.routes.append(route)


def _mappings(scan: Scan, definition: Definition) -> list[tuple[str, str, int]]:
    mappings = []
    for node in definition.decorators:
        if mapping := _MAPPING.match(scan.text(node)):
            arguments = mapping[2] or ""
            listed = _MAPPED_PATHS.search(arguments)
            paths = re.findall(r'"([^"]*)"', listed[1]) if listed else [""]
            verbs = [mapping[1].upper()]
            if verbs == ["REQUEST"]:
                verbs = re.findall(r"\b(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\b", arguments) or [ANY]
            mappings += [(verb, path, node.start_point[0] + 1) for verb in verbs for path in paths]
    return mappings


def _axum(reader: Reader) -> None:
    if b"Router" not in reader.scan.source:
        return
    builders = {}
    for site in reader.sites():
        if site.name not in ("route", "nest", "merge") or site.receiver_end < 0 or not site.positional:
            continue
        path, last, scope = reader.first_string(site), site.positional[-1], site.call.scope
        router = reader.receiver(site)
        if scope.function and router[0] == facts.UNKNOWN:
            builders[router] = site, (scope.function.name,)
        if site.name != "route":
            reader.mount(site, reader.router(*last.byte_range, scope), router, path or "")
            continue
        verb = reader.site_at(*last.byte_range)
        while verb and path is not None:
            if verb.name in (*VERBS, "any") and verb.positional:
                reader.add(site, verb.name, path, router, reader.handler(verb.positional[0], scope))
            verb = reader.receiver_site(verb)
    # A router that its function does not mount is the one that the function returns.
    mounted = {mount.router for mount in reader.mounts}
    for router, (site, function) in builders.items():
        if router not in mounted:
            reader.mount(site, router, function, "")


_BY_FAMILY: dict[str, Callable[[Reader], None]] = {
    "python": read_python,
    "js": _express,
    "go": _go,
    "jvm": _spring,
    "rust": _axum,
}
