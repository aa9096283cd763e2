"""Routes of Express."""

import re

from ctxdeck.engine.syntax.routes.reader import ANY, VERBS, Reader, Site

_EXPRESS = frozenset({*VERBS, "all", "use"})
_ROUTER_NAME = re.compile(r"(?:app|router|routes?|server)\d*$", re.IGNORECASE)


def read(reader: Reader) -> None:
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
