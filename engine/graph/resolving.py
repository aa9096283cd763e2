"""Resolving one file into rows. It only reads the graph, so any process can do it."""

import logging
import re
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

from msgspec import Raw, Struct, json, msgpack

from ctxdeck.engine.graph.nodes import containment
from ctxdeck.engine.graph.resolution.blocks import Resolved
from ctxdeck.engine.graph.resolution.linker import Edge, Linker
from ctxdeck.engine.graph.resolution.project import Project, TimeLimitError
from ctxdeck.engine.graph.resolution.references import References
from ctxdeck.engine.graph.resolution.resolver import Resolver
from ctxdeck.engine.graph.resolution.units import SLOT_BITS, Unit, id_range
from ctxdeck.engine.graph.resolution.values import Value
from ctxdeck.engine.graph.routes import RouteRows, link_routes
from ctxdeck.engine.storage.driver import sqlite3
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call, Link, Reference, Uses

log = logging.getLogger(__name__)

CALL = "call"

_USES = msgpack.Decoder(Uses)
_RAW_USES = msgpack.Decoder(list[list[Raw]])
_CALL, _REFERENCE = msgpack.Decoder(Call), msgpack.Decoder(Reference)
_USES_OF_FILE = "SELECT uses FROM uses WHERE file = ?"
_BLOCKS = msgpack.Decoder(dict[int, Resolved])


class Resolution(Struct, frozen=True, array_like=True, gc=False):
    file: int
    containment: list[tuple[int, int, str]]
    edges: list[Edge]
    unresolved: list[tuple[int, str, int, int, int]]
    external_imports: list[tuple[int, str, str, int]]
    aliases: list[tuple[str, int, int, int]]
    routes: RouteRows | None
    lookups: str
    """The hashes of its keys. The full-text index reads only the numbers of this JSON list."""
    blocks: bytes
    failure: str
    """Why some of its edges are missing, if any are."""


class Site(NamedTuple):
    line: int
    name: str
    kind: str
    """`CALL`, or one of the kinds in `facts`."""
    value: Value
    use: Call | Reference | Link


def read_uses(db: sqlite3.Connection, file_id: int) -> Uses:
    return _USES.decode(db.execute(_USES_OF_FILE, (file_id,)).fetchone()[0])


def _read_uses_of(db: sqlite3.Connection, file_id: int, names: Collection[str]) -> Uses:
    """At least the calls and references that end in these names. For one name, most need no decoding."""
    if len(names) != 1:
        return read_uses(db, file_id)
    holds = re.compile(re.escape(msgpack.encode(next(iter(names))))).search
    calls, _, _, _, references, _ = _RAW_USES.decode(db.execute(_USES_OF_FILE, (file_id,)).fetchone()[0])
    return Uses(
        calls=[_CALL.decode(one) for one in filter(holds, calls)],
        references=[_REFERENCE.decode(one) for one in filter(holds, references)],
        decorators=[],
        routes=[],
        mounts=[],
        stores=[],
    )


def read_blocks(db: sqlite3.Connection, file_id: int) -> dict[int, Resolved]:
    row = db.execute("SELECT blocks FROM blocks WHERE file = ?", (file_id,)).fetchone()
    return _BLOCKS.decode(row[0]) if row else {}


def hashes(block: Resolved) -> Sequence[int]:
    return memoryview(block.lookups).cast("I")


def hashed(keys: Iterable[str]) -> Iterator[int]:
    """A collision only makes a file be resolved again without need."""
    return map(crc32, "\0".join(keys).encode(errors="replace").split(b"\0"))


class FileResolver:
    def __init__(self, db: sqlite3.Connection, project: Project) -> None:
        self._db = db
        self._project = project
        self.resolver = Resolver(project)

    def _start(self, path: str) -> Unit:
        self._project.start_file(timed=True)
        unit = self._project.unit(path)
        assert unit
        return unit

    def sites(self, path: str, names: Collection[str]) -> list[Site]:
        """What each use of these names in a file with an outline leads to now. It may raise `TimeLimitError`."""
        unit = self._start(path)
        uses = _read_uses_of(self._db, unit.base >> SLOT_BITS, names)
        rules, references = self.resolver.rules(unit), References(self.resolver, unit)
        sites = []
        for link in unit.outline.links:
            if (name := link.value[-1]) in names or link.name in names:
                kind = facts.EXPORT if link.exported else facts.IMPORT
                sites.append(Site(link.name_line or link.line, name, kind, rules.follow(link, unit), link))
        for call in uses.calls:
            if call.name in names or call.callee[-1] in names:
                value = rules.callee(call, unit, unit.scope(call.scope))
                sites.append(Site(call.line, call.name, CALL, value, call))
        for each in uses.references:
            if each.expr[-1] in names:
                value = references.value(each.expr, each.kind, unit.scope(each.scope))
                sites += [Site(line, each.expr[-1], each.kind, value, each) for line in each.lines]
        return sites

    def resolve(self, path: str) -> Resolution:
        """For a file that has an outline."""
        unit = self._start(path)
        uses = read_uses(self._db, unit.base >> SLOT_BITS)
        file_id, routes, failure = unit.base >> SLOT_BITS, None, ""
        blocks = read_blocks(self._db, file_id)
        linker = Linker(self.resolver, unit, blocks, lambda: self._targets(file_id) if blocks else set())
        try:
            linker.link(uses)
            if uses.routes or uses.mounts:
                routes = RouteRows([], [], [])
                link_routes(routes, self.resolver, unit, uses, linker)
        except sqlite3.Error:
            raise
        except TimeLimitError as error:
            failure = str(error)
        except Exception as error:
            failure = f"resolving failed ({type(error).__name__})"
            # Code that defeats the resolver must cost the rest of one file's edges, not the whole graph.
            log.exception("Could not resolve all of %s", path)
        for slot, (sources, keys) in linker.blocks.items():
            blocks[slot] = Resolved(sources, array("I", hashed(keys)).tobytes())
        lookups = set(hashed(self._project.keys)).union(*map(hashes, blocks.values()))
        return Resolution(
            file_id,
            list(containment(unit)),
            linker.edges,
            [(*call, count) for call, count in linker.unresolved.items()],
            list(linker.external_imports.values()),
            linker.aliases,
            routes,
            json.encode(lookups).decode(),
            msgpack.encode(blocks),
            failure,
        )

    def _targets(self, file_id: int) -> set[int]:
        query = "SELECT DISTINCT target FROM edges WHERE source BETWEEN ? AND ? AND made_by IS NULL"
        query += " AND confidence = 'resolved'"
        return {target for (target,) in self._db.execute(query, id_range(file_id))}
