"""Routes of Rails."""

import re
from typing import NamedTuple

from tree_sitter import Node

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Expr, Route
from ctxdeck.engine.syntax.routes.reader import ANY, VERBS, Reader, join_paths
from ctxdeck.engine.syntax.routes.resources import plural, singular

_ACTIONS = (
    ("index", "GET", "collection", ""),
    ("create", "POST", "collection", ""),
    ("new", "GET", "collection", "new"),
    ("edit", "GET", "member", "edit"),
    ("show", "GET", "member", ""),
    ("update", "PATCH", "member", ""),
    ("update", "PUT", "member", ""),
    ("destroy", "DELETE", "member", ""),
)
_LITERAL = re.compile(r""":(\w+)|(["'])([^"']*)\2""")
_MAX_DEPTH = 30
_MAX_ROUTES = 20_000


class _Scope(NamedTuple):
    path: str = ""
    module: str = ""
    controller: str = ""
    collection: str = ""
    member: str = ""
    outside_resources: str = ""
    """The path that shallow routes start from."""
    shallow: bool = False
    depth: int = 0


def read(reader: Reader) -> None:
    if reader.scan.calls and (b"routes.draw" in reader.scan.source or "config/routes/" in reader.path):
        root = reader.scan.calls[0].node
        while root.parent:
            root = root.parent
        _Routes(reader).walk(root, _Scope())


class _Routes:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._concerns: dict[str, Node] = {}
        self._steps = 0

    def walk(self, node: Node | None, scope: _Scope) -> None:
        self._steps += 1
        # Concerns can include each other without end.
        if node is None or scope.depth > _MAX_DEPTH or self._steps > _MAX_ROUTES:
            return
        scope = scope._replace(depth=scope.depth + 1)
        for child in node.named_children:
            if child.type == "call" and (method := child.child_by_field_name("method")):
                self._call(self._reader.scan.text(method), child, scope)
            else:
                self.walk(child, scope)

    def _literal(self, node: Node | None) -> str | None:
        found = _LITERAL.fullmatch(self._reader.scan.text(node)) if node else None
        return found[1] or found[3] if found and "#{" not in found[0] else None

    def _call(self, name: str, call: Node, scope: _Scope) -> None:
        arguments, block = call.child_by_field_name("arguments"), call.child_by_field_name("block")
        names: list[str | None] = []
        options: dict[str, Node] = {}
        for each in arguments.named_children if arguments else ():
            key, value = each.child_by_field_name("key"), each.child_by_field_name("value")
            if key and value and key.type == "string" and not names:
                names, options["to"] = [self._literal(key)], value
            elif key and value:
                options[self._reader.scan.text(key).strip(":")] = value
            elif not each.is_extra:
                names.append(self._literal(each))
        texts = {key: text for key, node in options.items() if (text := self._literal(node)) is not None}
        first, line = names[0] if names else "", call.start_point[0] + 1
        if name in ("resources", "resource"):
            for resource in filter(None, names):
                inner = self._resource(resource, name == "resources", options, texts, scope, line)
                self._include(self._words(options.get("concerns")), inner)
                self.walk(block, inner)
        elif name in (*VERBS, "match", "root"):
            if "to" in options and "to" not in texts:
                # A redirect or a Rack app, which no action serves.
                texts["to"] = "#?"
            if first is not None:
                self._route(name, first, self._words(options.get("via")), texts, scope, line)
        elif name in ("namespace", "scope"):
            if first is not None:
                path = texts.get("path", first)
                inner = scope._replace(
                    path=join_paths(scope.path, path),
                    outside_resources=join_paths(scope.outside_resources, path),
                    module=join_paths(
                        scope.module, texts.get("module", first if name == "namespace" else "")
                    ),
                    controller=texts.get("controller", scope.controller),
                )
                self.walk(block, inner)
        elif name in ("member", "collection"):
            self.walk(block, scope._replace(path=getattr(scope, name)))
        elif name == "concern" and first and block:
            self._concerns[first] = block
        elif name == "concerns":
            self._include(self._words(arguments), scope)
        elif name == "controller" and first:
            self.walk(block, scope._replace(controller=first))
        else:
            self.walk(block, scope._replace(shallow=scope.shallow or name == "shallow"))

    def _words(self, node: Node | None) -> list[str]:
        return re.findall(r"(?<!%)\b\w+", self._reader.scan.text(node)) if node else []

    def _include(self, concerns: list[str], scope: _Scope) -> None:
        for name in concerns:
            self.walk(self._concerns.get(name), scope)

    def _resource(
        self,
        name: str,
        is_many: bool,
        options: dict[str, Node],
        texts: dict[str, str],
        scope: _Scope,
        line: int,
    ) -> _Scope:
        shallow = self._words(options["shallow"]) == ["true"] if "shallow" in options else scope.shallow
        segment, parameter = texts.get("path", name), texts.get("param", "id")
        collection = join_paths(scope.path, segment)
        own = join_paths(scope.outside_resources, segment) if shallow and is_many else collection
        inner = scope._replace(
            path=f"{own}/:{singular(name)}_{parameter}" if is_many else own,
            module=join_paths(scope.module, texts.get("module", "")),
            controller=texts.get("controller", name if is_many else plural(name)),
            collection=collection,
            member=f"{own}/:{parameter}" if is_many else own,
            shallow=shallow,
        )
        only, left_out = self._words(options.get("only")), self._words(options.get("except"))
        for action, method, place, ending in _ACTIONS[not is_many :]:
            if (action in only or "only" not in options) and action not in left_out:
                self._add(method, join_paths(getattr(inner, place), ending), inner, action, line)
        return inner

    def _route(
        self, verb: str, path: str, via: list[str], texts: dict[str, str], scope: _Scope, line: int
    ) -> None:
        if verb == "root":
            verb, path, texts = "get", "", {"to": path} | texts
        folder, _, last = path.strip("/").rpartition("/")
        controller, _, action = texts.get("to", "").rpartition("#")
        controller = controller or texts.get("controller") or scope.controller or folder
        action = action or texts.get("action") or last.replace("-", "_")
        start = getattr(scope, texts["on"]) if texts.get("on") in ("member", "collection") else scope.path
        for method in [verb] if verb != "match" else [each for each in via if each in VERBS] or [ANY]:
            inner = scope._replace(controller=controller)
            self._add(method.upper(), join_paths(start, texts.get("path", path)), inner, action, line)

    def _add(self, method: str, path: str, scope: _Scope, action: str, line: int) -> None:
        full = scope.controller if scope.controller.startswith("/") else f"{scope.module}/{scope.controller}"
        names = [part.title().replace("_", "") for part in f"{full}_controller".split("/") if part]
        handler: Expr = (facts.MODULE, *names, action) if action.isidentifier() else facts.NOTHING_KNOWN
        self._reader.routes.append(Route(method, path.rstrip("/"), line, -1, facts.NOTHING_KNOWN, handler))
