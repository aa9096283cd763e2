"""Routes of Flask, FastAPI and Django."""

import re

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Expr
from ctxdeck.engine.syntax.routes.reader import ANY, VERBS, Reader, Site

_DECORATORS = frozenset({*VERBS, "route", "api_route", "websocket"})
_WIRING = frozenset(
    {"add_url_rule", "add_api_route", "register_blueprint", "include_router", "Blueprint", "APIRouter"}
)
_DJANGO = frozenset({"path", "re_path", "url"})


def read(reader: Reader) -> None:
    source = reader.scan.source
    _decorated(reader)
    if any(name.encode() in source for name in _WIRING):
        for site in reader.sites(_WIRING):
            _wiring(reader, site)
    if b"django.urls" in source or b"django.conf.urls" in source:
        _django(reader)


def _decorated(reader: Reader) -> None:
    for definition in reader.scan.definitions:
        for node in definition.decorators:
            site = reader.site(reader.expressions.whole(node.start_byte + 1, node.end_byte))
            if site and site.name in _DECORATORS and site.receiver_end >= 0:
                path = reader.first_string(site, "rule" if "rule" in site.keywords else "path")
                if path is not None and path[:1] in "/":
                    _add(reader, site, path, definition.symbol)


def _add(reader: Reader, site: Site, path: str, handler: Expr | int) -> None:
    methods = [site.name] if site.name in (*VERBS, "websocket") else ["GET"]
    if "methods" in site.keywords:
        methods = re.findall(r"""["'](\w+)["']""", reader.scan.text(site.keywords["methods"])) or [ANY]
    for method in methods:
        reader.add(site, method, path, reader.receiver(site), handler)


def _wiring(reader: Reader, site: Site) -> None:
    scope = site.call.scope
    prefix = reader.string(site.keywords.get("url_prefix") or site.keywords.get("prefix"))
    if site.name in ("Blueprint", "APIRouter"):
        holder = scope.definition
        router = (holder.name,) if holder and holder.kind == "variable" else reader.made_by(site)
        if prefix:
            reader.mount(site, router, router, prefix)
    elif site.name.startswith("add_"):
        path = reader.first_string(site, "rule")
        views = [site.keywords.get("view_func"), *site.positional[2:3]]
        if site.name == "add_api_route":
            views = [site.keywords.get("endpoint"), *site.positional[1:2]]
        if path is not None and (view := next(filter(None, views), None)):
            _add(reader, site, path, reader.handler(view, scope))
    elif site.positional:
        # Flask's prefix takes the place of the blueprint's own; FastAPI's goes before it.
        replaces = site.name == "register_blueprint" and prefix is not None
        router = reader.router(*site.positional[0].byte_range, scope)
        reader.mount(site, router, reader.receiver(site), prefix or "", replaces)


def _django(reader: Reader) -> None:
    including: list[Site] = []
    for site in reader.sites(_DJANGO):
        path = reader.first_string(site)
        view = site.positional[1] if len(site.positional) > 1 else site.keywords.get("view")
        if path is None or view is None:
            continue
        if site.name != "path":
            path = path.removeprefix("^").removesuffix("$")
        while including and including[-1].call.node.end_byte <= site.call.node.start_byte:
            including.pop()
        router = reader.made_by(including[-1]) if including else _pattern_list(site)
        include = reader.site_at(*view.byte_range)
        if include is None or include.name != "include" or not include.positional:
            reader.add(site, ANY, path, router, reader.handler(view, site.call.scope))
            continue
        included = include.positional[0]
        if included.type == "tuple" and included.named_children:
            included = included.named_children[0]
        if included.type == "list":
            including.append(site)
            reader.mount(site, reader.made_by(site), router, path)
        elif module := reader.string(included):
            reader.mount(site, (facts.MODULE + module,), router, path)
        else:
            reader.mount(site, reader.expressions.of(included, site.call.scope), router, path)


def _pattern_list(site: Site) -> Expr:
    """The variable that holds a pattern; empty for the module's own `urlpatterns`."""
    holder = site.call.scope.definition
    return (holder.name,) if holder and holder.kind == "variable" else ()
