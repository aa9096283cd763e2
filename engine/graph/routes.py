"""Route nodes, whose paths take in the prefixes of routers that may be mounted in other files."""

from msgspec import Struct

from ctxdeck.engine.graph.nodes import module_name
from ctxdeck.engine.graph.resolution.linker import Linker, caller_of
from ctxdeck.engine.graph.resolution.paths import is_test
from ctxdeck.engine.graph.resolution.resolver import Resolver
from ctxdeck.engine.graph.resolution.units import FIRST_ROUTE_SLOT, SLOT_BITS, Def, Unit
from ctxdeck.engine.graph.resolution.values import Choice, callee_of, defs_of
from ctxdeck.engine.storage.driver import sqlite3
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Expr, Route, Uses
from ctxdeck.engine.syntax.routes.reader import OWN_NAME, join_paths

_INSERT = """INSERT INTO nodes
    (id, label, name, qualified_name, file_path, language, start_line, end_line, line, parent_id, is_test, method)
    VALUES (?, 'Route', '', '', ?, ?, ?, ?, ?, ?, ?, ?)"""


class RouteRows(Struct, frozen=True, array_like=True, gc=False):
    nodes: list[tuple[int | str | bool, ...]]
    routes: list[tuple[int, str, str]]
    mounts: list[tuple[int, str, str, str, bool]]


def store_routes(db: sqlite3.Connection, rows: RouteRows) -> None:
    """Their names and paths are left to `complete_paths`."""
    db.executemany(_INSERT, rows.nodes)
    db.executemany("INSERT INTO routes VALUES (?, ?, ?)", rows.routes)
    db.executemany("INSERT INTO mounts VALUES (?, ?, ?, ?, ?)", rows.mounts)


def link_routes(rows: RouteRows, resolver: Resolver, unit: Unit, uses: Uses, linker: Linker) -> None:
    for slot, route in enumerate(uses.routes, FIRST_ROUTE_SLOT):
        node, line, scope = unit.base | slot, route.line, unit.scope(route.scope)
        in_tests = is_test(unit.path) or bool(scope and scope.flags & facts.TEST)
        rows.nodes.append(
            (node, unit.path, unit.language.name, *[line] * 3, unit.base, in_tests, route.method)
        )
        router = _router_key(resolver, route.router, unit, scope)
        rows.routes.append((node, router, route.path))
        linker.add(unit.base, node, "DEFINES")
        if handler := _handler(resolver, route, unit):
            resolver.project.keys.add(handler.key)
            linker.add(handler.id, node, "HANDLES", line)
    for mount in uses.mounts:
        scope = unit.scope(mount.scope)
        router, parent = (_router_key(resolver, each, unit, scope) for each in (mount.router, mount.parent))
        if router:
            rows.mounts.append((unit.base >> SLOT_BITS, router, parent, mount.prefix, mount.replaces))


def _handler(resolver: Resolver, route: Route, unit: Unit) -> Def | None:
    if isinstance(route.handler, int):
        return caller_of(unit.defs[route.handler])
    found = resolver.evaluate(route.handler, unit, unit.scope(route.scope))
    handler = callee_of(found) if isinstance(found, Def | Choice) else None
    return handler if handler and not handler.flags & facts.HIDDEN else None


def _router_key(resolver: Resolver, router: Expr, unit: Unit, scope: Def | None) -> str:
    """Names a router alike from every file: by its variable, its module, or the function that builds it."""
    if not router:
        return unit.path
    if router[0][0] == facts.LITERAL and " " in router[0]:
        # A framework's one app, which no expression leads to.
        return router[0]
    if router[0] == facts.UNKNOWN:
        return f"{unit.path}#{router[1]}" if len(router) > 1 else ""
    value = resolver.evaluate(router, unit, scope)
    if isinstance(value, Unit) and resolver.rules(value).has_objects:
        value = resolver.rules(value).in_module(value, facts.DEFAULT)
    if isinstance(value, Unit):
        return value.path
    found = defs_of(value)
    if not found:
        return ""
    resolver.project.keys.add(found[0].key)
    return (
        found[0].unit.path if found[0].name == "urlpatterns" else f"{found[0].unit.path}#{found[0].qualified}"
    )


def complete_paths(db: sqlite3.Connection, project: str) -> None:
    """A router that is mounted more than once is shown under the first of its prefixes."""
    query = "SELECT router, parent, prefix, replaces FROM mounts ORDER BY prefix DESC, parent DESC, replaces"
    rows = db.execute(query).fetchall()
    own_prefixes = {router: prefix for router, parent, prefix, _ in rows if router == parent}
    mounts = {
        router: (parent, prefix, replaces) for router, parent, prefix, replaces in rows if router != parent
    }
    changes = []
    query = (
        "SELECT id, router, routes.path, method, file_path, nodes.path FROM routes JOIN nodes ON id = node"
    )
    for node, router, path, method, file_path, stored in db.execute(query).fetchall():
        seen, controller = set(), router.rpartition("#")[2].rpartition(".")[2].removesuffix("Controller")
        while router and router not in seen:
            seen.add(router)
            parent, prefix, replaces = mounts.get(router, ("", "", False))
            path = join_paths(prefix, path if replaces else join_paths(own_prefixes.get(router, ""), path))
            router = parent
        path = path.replace(OWN_NAME, controller)
        path = path if path.startswith("/") else "/" + path
        if path != stored:
            name = f"{method} {path}"
            changes.append((name, f"{module_name(project, file_path)}.{name}", path, node))
    db.executemany("UPDATE nodes SET name = ?, qualified_name = ?, path = ? WHERE id = ?", changes)
