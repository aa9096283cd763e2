"""Routes of Next.js, whose paths are those of the files."""

import re
from collections.abc import Iterator

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Route
from ctxdeck.engine.syntax.routes.reader import ANY, VERBS, Reader

_APP = re.compile(r"(?:^|/)app((?:/[^/]+)*)/(route|page)\.[jt]sx?$")
_PAGES = re.compile(r"(?:^|/)pages((?:/[^/]+)+?)\.[jt]sx?$")
_NOT_IN_URL = re.compile(r"/(?:\([^/]*\)|@[^/]*)(?=/|$)")
_NOT_ROUTED = re.compile(r"/_|/\(\.|\.(?:test|spec|stories|d)$")
_DEFAULT_EXPORT = re.compile(rb"^[ \t]*export\s+default\b", re.MULTILINE)
# Many other apps have a folder named `pages`.
_USES_NEXT = re.compile(rb"""["']next["'/-]|\bget(?:ServerSide|Static|Initial)Props\b""")


def read(reader: Reader) -> None:
    if found := _APP.search(reader.path):
        path = _NOT_IN_URL.sub("", found[1])
        handlers = (
            {verb.upper(): verb.upper() for verb in VERBS} if found[2] == "route" else {facts.DEFAULT: "GET"}
        )
    elif found := _PAGES.search(reader.path):
        path = found[1].removesuffix("/index")
        is_api = f"{path}/".startswith("/api/")
        if not (is_api or "[" in path or _USES_NEXT.search(reader.scan.source)):
            return
        handlers = {facts.DEFAULT: ANY if is_api else "GET"}
    else:
        return
    module = facts.MODULE + "./" + reader.path.rpartition("/")[2]
    for name, line in dict(_exports(reader)).items():
        if name in handlers and not _NOT_ROUTED.search(path):
            reader.routes.append(Route(handlers[name], path, line, -1, facts.NOTHING_KNOWN, (module, name)))


def _exports(reader: Reader) -> Iterator[tuple[str, int]]:
    scan = reader.scan
    if default := _DEFAULT_EXPORT.search(scan.source):
        yield facts.DEFAULT, scan.source.count(b"\n", 0, default.end()) + 1
    for definition in scan.top_level:
        if scan.source.startswith(b"export", definition.start - definition.node.start_point[1]):
            yield definition.name, definition.line
    for found in scan.exports:
        for node in found.captures.get("as") or found.captures.get("name") or ():
            yield scan.text(node), node.start_point[0] + 1
