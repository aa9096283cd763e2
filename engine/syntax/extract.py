"""Gathers a scanned file's facts for the graph."""

import re
from importlib import import_module

from msgspec import msgpack

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.calls import CallReader
from ctxdeck.engine.syntax.details import docstring
from ctxdeck.engine.syntax.expressions import Expressions
from ctxdeck.engine.syntax.facts import Detail, Expr, Facts, Link, Outline, Uses
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.links import links_of, spelled_modules
from ctxdeck.engine.syntax.references import DECORATOR_NAME, ReferenceReader
from ctxdeck.engine.syntax.routes.reader import find_routes
from ctxdeck.engine.syntax.scan import Scan
from ctxdeck.engine.syntax.symbols import Symbols


def extract(
    path: str, scan: Scan, language: Language, line_count: int, errors: list[tuple[int, int]]
) -> tuple[bytes, list[str]]:
    """The encoded facts, and the imported modules."""
    expressions = Expressions(scan, language)
    symbols = Symbols(scan, expressions, language)
    links = links_of(scan, expressions, language)
    if symbols.wraps_default:
        links = [link for link in links if not (link.exported and link.name == facts.DEFAULT)]
    if symbols.default_export not in ("", facts.DEFAULT):
        links.append(Link(facts.DEFAULT, (symbols.default_export,), -1, 0, exported=True))
    modules = spelled_modules(links, language)
    package = ".".join(re.findall(r"\w+", scan.text(scan.packages[-1]))) if scan.packages else ""
    calls = CallReader(scan, expressions, language).all()
    references, stores = ReferenceReader(scan, expressions, language).all()
    if language.generator:
        references += import_module(f"{__package__}.{language.generator}").generate(scan, symbols)
    routes, mounts = find_routes(path, scan, expressions, language)
    guard = language.main_guard.encode()
    is_script = scan.source.startswith(b"#!/") or bool(guard and b"\n" + guard in scan.source)
    encoded = Facts(
        msgpack.encode(Outline(language.name, package, symbols.symbols, links, errors)),
        msgpack.encode(Uses(calls, _decorators(scan), routes, mounts, references, stores)),
        Detail(1, max(1, line_count), 1, doc=docstring(scan, scan.file_doc), is_entry_point=int(is_script)),
        symbols.details,
        symbols.assigned,
    )
    return msgpack.encode(encoded), modules


def _decorators(scan: Scan) -> list[tuple[int, Expr]]:
    return [
        (definition.symbol, tuple(name[1].decode().strip(".").split(".")))
        for definition in scan.definitions
        for node in definition.decorators
        if (name := DECORATOR_NAME.match(scan.source, node.start_byte)) and name[1].strip(b".")
    ]
