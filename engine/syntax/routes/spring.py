"""Routes of Spring."""

import re

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Route
from ctxdeck.engine.syntax.routes.reader import ANY, Reader, join_paths
from ctxdeck.engine.syntax.scan import Scan
from ctxdeck.engine.syntax.scopes import Definition

_MAPPING = re.compile(
    r"@(?:[\w.]+\.)?(Get|Post|Put|Patch|Delete|Request)Mapping\b(?:\s*\((.*)\))?", re.DOTALL
)
_MAPPED_PATHS = re.compile(r"""(?:^|\b(?:value|path)\s*=)\s*[{\[]?((?:\s*"[^"]*"\s*,?)+)""")


def read(reader: Reader) -> None:
    if b"Mapping" not in reader.scan.source:
        return
    for method in reader.scan.definitions:
        if method.function is method and method.outer:
            prefixes = [path for _, path, _ in _mappings(reader.scan, method.outer)] or [""]
            position = method.symbol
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
