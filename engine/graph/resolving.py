"""Resolving one file into rows. It only reads the graph, so any process can do it."""

import logging
from collections.abc import Iterable
from zlib import crc32

from msgspec import Struct, msgpack

from ctxdeck.engine.graph.nodes import containment
from ctxdeck.engine.graph.resolution.linker import Edge, Linker
from ctxdeck.engine.graph.resolution.project import Project
from ctxdeck.engine.graph.resolution.resolver import Resolver
from ctxdeck.engine.graph.resolution.units import SLOT_BITS
from ctxdeck.engine.graph.routes import RouteRows, link_routes
from ctxdeck.engine.storage.driver import sqlite3
from ctxdeck.engine.syntax.facts import Uses

log = logging.getLogger(__name__)

_USES = msgpack.Decoder(Uses)


class Resolution(Struct, frozen=True, array_like=True, gc=False):
    file: int
    containment: list[tuple[int, int, str]]
    edges: list[Edge]
    unresolved: list[tuple[int, str, int, int, int]]
    external_imports: list[tuple[int, str, str, int]]
    routes: RouteRows | None
    lookups: str


def lookup_tokens(keys: Iterable[str]) -> list[str]:
    """A collision only makes a file be resolved again without need."""
    return list(map(str, map(crc32, "\0".join(keys).encode(errors="replace").split(b"\0"))))


class FileResolver:
    def __init__(self, db: sqlite3.Connection, project: Project) -> None:
        self._db = db
        self._project = project
        self._resolver = Resolver(project)

    def resolve(self, path: str) -> Resolution:
        """For a file that has an outline."""
        self._project.start_file()
        unit = self._project.unit(path)
        assert unit
        file_id = unit.base >> SLOT_BITS
        uses = _USES.decode(
            self._db.execute("SELECT uses FROM uses WHERE file = ?", (file_id,)).fetchone()[0]
        )
        linker, routes = Linker(self._resolver, unit), None
        try:
            linker.link(uses)
            if uses.routes or uses.mounts:
                routes = RouteRows([], [], [])
                link_routes(routes, self._resolver, unit, uses, linker)
        except sqlite3.Error:
            raise
        except Exception:
            # Code that defeats the resolver must cost the rest of one file's edges, not the whole graph.
            log.exception("Could not resolve all of %s", path)
        return Resolution(
            file_id,
            list(containment(unit)),
            linker.edges,
            [(*call, count) for call, count in linker.unresolved.items()],
            list(linker.external_imports.values()),
            routes,
            " ".join(lookup_tokens(self._project.keys)),
        )
