"""Routes of NestJS."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Route
from ctxdeck.engine.syntax.routes.reader import ANY, VERBS, Reader, join_paths

_DECORATOR = re.compile(r"@(?:\w+\.)?(\w+)\s*\((.*)\)", re.DOTALL)
_PATHS = re.compile(r"""\s*(?:\{.*?\bpath\s*:\s*)?\[?((?:\s*(["'`])[^"'`$]*\2\s*,?)+)(?!\s*\+)""", re.DOTALL)
_METHODS = {**{verb.title(): verb.upper() for verb in VERBS}, "All": ANY, "Sse": "GET"}


def read(reader: Reader) -> None:
    source = reader.scan.source
    # All the controllers under one `src` are taken to be one app's.
    app = (facts.LITERAL + "nestjs " + f"/{reader.path}".rpartition("/src/")[0],)
    if b"setGlobalPrefix" in source:
        for site in reader.sites(frozenset({"setGlobalPrefix"})):
            if prefix := reader.first_string(site):
                reader.mount(site, app, app, prefix)
    if b"Controller(" not in source:
        return
    for controller in reader.scan.top_level:
        prefixes = [path for name, path, _ in _decorators(reader, controller.node) if name == "Controller"]
        for method in controller.children if prefixes else ():
            position = method.symbol
            reader.routes += [
                Route(_METHODS[name], join_paths(prefix, path), line, position, app, position)
                for name, path, line in _decorators(reader, method.node)
                if name in _METHODS
                for prefix in prefixes
            ]


def _decorators(reader: Reader, node: Node) -> Iterator[tuple[str, str, int]]:
    """Each one's name, with each of its paths. The grammars put them inside a node or before it."""
    nodes, before = [child for child in node.children if child.type == "decorator"], node.prev_named_sibling
    while before and before.type in ("decorator", "comment"):
        nodes.append(before)
        before = before.prev_named_sibling
    for each in nodes:
        if found := _DECORATOR.match(reader.scan.text(each)):
            arguments, listed = found[2].strip(), _PATHS.match(found[2])
            has_none = not arguments or (arguments[0] == "{" and not re.search(r"\bpath\b", arguments))
            for path in re.findall(r"""["'`]([^"'`]*)["'`]""", listed[1]) if listed else [""] * has_none:
                yield found[1], path, each.start_point[0] + 1
