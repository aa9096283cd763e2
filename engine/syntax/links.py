"""Imports and exports, as links from a name to an expression."""

import re
from collections.abc import Iterator

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.expressions import Expressions
from ctxdeck.engine.syntax.facts import Expr, Link
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.scan import Occurrence, Scan

_USE_TOKEN = re.compile(r"//.*|/\*.*?\*/|([\w$]+|[{},*=\n])")
_USE_KEYWORDS = frozenset({"import", "use", "using", "static", "global", "function", "const", "namespace"})
_GO_VERSION = re.compile(r"[/.]v\d+$")


def links_of(scan: Scan, expressions: Expressions, language: Language) -> list[Link]:
    links = []
    required = [found for found in scan.casts if "module" in found.captures]
    for found in scan.imports + required + scan.exports:
        definition = found.scope.definition
        while definition and definition.kind in ("variable", "field"):
            definition = definition.outer
        scope = definition.symbol if definition else -1
        line = found.node.start_point[0] + 1
        exported = found.role == "export" or "everywhere" in found.captures
        if found.role == "use":
            paths = _used_paths(scan, found, language)
            links += [Link(name, value, scope, line, exported, at) for name, value, at in paths]
        else:
            captures = found.captures
            named = captures.get("key") or captures.get("name") or captures.get("as")
            is_taken = "module" in captures or found.role == "require"
            at = named[0].start_point[0] + 1 if named and is_taken else 0
            links += [
                Link(name, value, scope, line, exported, at)
                for name, value in _named(scan, expressions, found)
            ]
    return links


def spelled_modules(links: list[Link], language: Language) -> list[str]:
    separator = language.separator
    modules = []
    for link in links:
        root = link.value[0]
        if root[0] == facts.MODULE:
            modules.append(root[1:] or separator.join(link.value[1:]))
        elif not link.exported:
            modules.append(separator.join(link.value))
    return list(dict.fromkeys(filter(None, modules)))


def _named(scan: Scan, expressions: Expressions, found: Occurrence) -> Iterator[tuple[str, Expr]]:
    captures = found.captures
    name = scan.text(captures["name"][0]).strip("'\"") if "name" in captures else ""
    alias = scan.text(captures["as"][0]).strip("'\"") if "as" in captures else ""
    if found.role == "require":
        yield name, expressions.declared(captures, found.scope)
        return
    if "module" not in captures:
        value = expressions.of(captures["value"][0], found.scope) if "value" in captures else (name,)
        yield alias or name or facts.DEFAULT, value
        return
    module = scan.text(captures["module"][0]).strip("'\"`<>")
    root = facts.MODULE + ("./" + module if "relative" in captures or "child" in captures else module)
    if not module:
        return
    if "all" in captures:
        yield facts.WILDCARD, (root,)
    elif "root" in captures:
        package = module.partition(".")[0]
        yield package, (facts.MODULE + package,)
        if package != module:
            yield "", (root,)
    elif "leaf" in captures:
        yield _GO_VERSION.sub("", module).rpartition("/")[2].removeprefix("go-").removesuffix("-go"), (root,)
    elif name or "default" in captures:
        yield alias or name, (root, name or facts.DEFAULT)
    else:
        yield alias, (root,)


def _used_paths(scan: Scan, found: Occurrence, language: Language) -> Iterator[tuple[str, Expr, int]]:
    """Reads `a.b.C`, `a.b.*`, `A = b.C` and trees like `a::{b, c as d}`, with the line on which each path ends."""
    root = [] if language.relative_paths else [facts.MODULE]
    tokens = [token for token in _USE_TOKEN.findall(scan.text(found.node)) if token]
    while not language.relative_paths and len(tokens) > 1 and tokens[0] in _USE_KEYWORDS:
        del tokens[0]
    prefixes: list[list[str]] = [root]
    path: list[str] = []
    name = facts.WILDCARD if "all" in found.captures else ""
    line = name_line = found.node.start_point[0] + 1
    stream = iter([*tokens, ","])
    for token in stream:
        if token == "\n":
            line += 1
        elif token == "{":
            prefixes.append(prefixes[-1] + path)
            path = []
        elif token == "=":
            name, path = "".join(path), []
        elif token == "as":
            name = next(stream)
        elif token == "*":
            name = facts.WILDCARD
        elif token in ",}":
            full = prefixes[-1] + ([] if path == ["self"] and len(prefixes) > 1 else path)
            if (path or name) and full:
                yield name or full[-1], tuple(full), name_line
            path, name = [], ""
            if token == "}" and len(prefixes) > 1:
                prefixes.pop()
        else:
            path.append(token)
            name_line = line
