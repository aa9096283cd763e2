"""What the frameworks have in common: calls with a receiver, string arguments, routers and handlers."""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

from tree_sitter import Node

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.expressions import Expressions
from ctxdeck.engine.syntax.facts import NOTHING_KNOWN, Expr, Mount, Route
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.scan import Occurrence, Scan
from ctxdeck.engine.syntax.scopes import Scope

VERBS = ("get", "post", "put", "patch", "delete", "head", "options")
ANY = "ANY"
OWN_NAME = "\x01"
"""In an inherited prefix, the name of the class that inherits it."""

_STRING = re.compile(r"""(?:[rRuU]|r#+)?(["'`])((?:(?!\1).)*)\1#*""")
_KEYWORD = re.compile(r"(\w+)\s*=(?![=>])")
_ENDING = re.compile(rb"\s*(\.|::)?\s*(\w+)\Z")
# Calls that return the router that they were called on, and calls that make a new one.
_CHAINED = frozenset(
    {*VERBS, "all", "use", "Use", "nest", "merge", "layer", "route_layer", "with_state", "fallback"}
)
_MAKES_ROUTER = frozenset(
    {"Group", "MapGroup", "Router", "APIRouter", "Blueprint", "route", "new", "express", "NewServeMux"}
)
_MAX_CHAIN = 400


def join_paths(prefix: str, path: str) -> str:
    if not prefix or not path:
        return prefix or path
    return prefix.removesuffix("/") + "/" + path.removeprefix("/")


class Site(NamedTuple):
    """A call of interest."""

    name: str
    call: Occurrence
    receiver_end: int
    """Where the receiver's text ends, or -1 if there is none."""
    positional: list[Node]
    keywords: dict[str, Node]

    @property
    def line(self) -> int:
        return self.call.captures["callee"][0].end_point[0] + 1


class Reader:
    def __init__(self, path: str, scan: Scan, expressions: Expressions) -> None:
        self.path = path
        self.scan = scan
        self.expressions = expressions
        self.routes: list[Route] = []
        self.mounts: list[Mount] = []
        self.chained = _CHAINED

    def sites(self, names: frozenset[str] | None = None) -> Iterator[Site]:
        for call in self.scan.calls:
            if names is None or self.expressions.callee(call)[-1] in names:
                site = self.site(call)
                if site:
                    yield site

    def site(self, call: Occurrence | None) -> Site | None:
        if call is None or "callee" not in call.captures or "arguments" not in call.captures:
            return None
        end = call.captures["callee"][0].end_byte
        ending = _ENDING.search(self.scan.source, max(call.node.start_byte, end - 100), end)
        if ending is None:
            return None
        positional, keywords = [], {}
        for node in call.captures["arguments"][0].named_children:
            if node.type == "keyword_argument" and (keyword := _KEYWORD.match(self.scan.text(node))):
                keywords[keyword[1]] = node.named_children[-1]
            elif not node.is_extra:
                positional.append(node)
        return Site(ending[2].decode(), call, ending.start() if ending[1] else -1, positional, keywords)

    def site_at(self, start: int, end: int) -> Site | None:
        whole = self.expressions.whole(start, end)
        return self.site(whole) if whole and whole.node.end_byte == end else None

    def receiver_site(self, site: Site) -> Site | None:
        return self.site_at(site.call.node.start_byte, site.receiver_end)

    def string(self, node: Node | None) -> str | None:
        literal = _STRING.fullmatch(self.scan.text(node)) if node else None
        return literal[2] if literal else None

    def first_string(self, site: Site, keyword: str = "") -> str | None:
        return self.string(site.positional[0] if site.positional else site.keywords.get(keyword))

    def add(self, site: Site, method: str, path: str, router: Expr, handler: Expr | int) -> None:
        self.routes.append(Route(method.upper(), path, site.line, site.call.scope.position, router, handler))

    def mount(self, site: Site, router: Expr, parent: Expr, prefix: str, replaces: bool = False) -> None:
        self.mounts.append(Mount(router, parent, prefix, site.call.scope.position, replaces))

    def handler(self, node: Node, scope: Scope) -> Expr | int:
        """A function written in place, a name, or the name inside wrappers such as `login_required(view)`."""
        for definition in scope.definition.children if scope.definition else self.scan.top_level:
            if definition.kind == "handler" and definition.start == node.start_byte:
                return definition.symbol
        while (
            (wrapper := self.site_at(*node.byte_range)) and wrapper.name != "as_view" and wrapper.positional
        ):
            if self.string(wrapper.positional[-1]) is not None:
                break
            node = wrapper.positional[-1]
        expr = self.expressions.of(node, scope)
        if expr[-2:] == ("as_view", facts.CALL):
            return expr[:-2]
        return expr[:-1] if expr[-1] == facts.CALL else expr

    def made_by(self, site: Site) -> Expr:
        """The router that a call makes. It has no name outside this file."""
        return facts.UNKNOWN, str(site.call.node.end_byte)

    def receiver(self, site: Site) -> Expr:
        return self.router(site.call.node.start_byte, site.receiver_end, site.call.scope)

    def router(self, start: int, end: int, scope: Scope) -> Expr:
        """Follows chains and local variables back to where a router comes from."""
        for _ in range(_MAX_CHAIN):
            if end < 0:
                break
            if site := self.site_at(start, end):
                if site.name in self.chained and site.receiver_end >= 0:
                    end = site.receiver_end
                    continue
                if site.name in _MAKES_ROUTER:
                    return self.made_by(site)
                expr = self.expressions.between(start, end, scope, end)
                return expr[:-1] if expr[-1] == facts.CALL else expr
            name = self.scan.source[start:end].decode("utf-8", "replace")
            binding = self.expressions.binding(name, scope, start)
            if binding is None or binding.captures is None:
                return self.expressions.between(start, end, scope, end)
            if "value" not in binding.captures:
                # A parameter: the function stands for whatever router it is given.
                return (scope.function.name,) if scope.function else NOTHING_KNOWN
            (start, end), scope = binding.captures["value"][0].byte_range, binding.scope
        return NOTHING_KNOWN


def find_routes(
    path: str, scan: Scan, expressions: Expressions, language: Language
) -> tuple[list[Route], list[Mount]]:
    reader = Reader(path, scan, expressions)
    for framework in language.routes.split():
        import_module(f"{__package__}.{framework}").read(reader)
    return reader.routes, reader.mounts
