"""Routes of Laravel."""

import re
from typing import NamedTuple

from tree_sitter import Node

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Expr, Route
from ctxdeck.engine.syntax.routes.reader import ANY, VERBS, Reader, join_paths
from ctxdeck.engine.syntax.routes.resources import singular

_ROUTER = re.compile(r"(?:[\w\\]*\\)?Route|\$router")
_CLASS = re.compile(r"([\w\\]+)::class")
_STRINGS = re.compile(r"""["']([^"']*)["']""")
_METHODS = {**{verb: verb.upper() for verb in VERBS}, "any": ANY, "view": "GET", "redirect": ANY}
_ACTIONS = (
    ("index", "GET", ""),
    ("create", "GET", "/create"),
    ("store", "POST", ""),
    ("show", "GET", "/{}"),
    ("edit", "GET", "/{}/edit"),
    ("update", "PUT", "/{}"),
    ("update", "PATCH", "/{}"),
    ("destroy", "DELETE", "/{}"),
)

Chain = dict[str, list[Node]]
"""The calls of `Route::a(...)->b(...)`, with their arguments."""


class _Group(NamedTuple):
    end: int
    prefix: str | None
    """None if it is not a literal."""
    controller: Expr = ()
    namespace: Expr = (facts.MODULE, "App", "Http", "Controllers")


def read(reader: Reader) -> None:
    source = reader.scan.source
    if b"Route::" not in source and b"$router->" not in source:
        return
    groups = [_Group(len(source) + 1, "api" if f"/{reader.path}".endswith("/routes/api.php") else "")]
    seen = -1
    # The outermost call of a chain comes first.
    for call in reader.scan.calls:
        node = call.node
        if node.start_byte == seen or not (chain := _chain(reader, node)):
            continue
        seen = node.start_byte
        while groups[-1].end <= seen:
            groups.pop()
        group = _within(reader, groups[-1], chain, node.end_byte)
        if "group" in chain:
            groups.append(group)
        elif group.prefix is not None:
            line, scope = node.start_point[0] + 1, call.scope.position
            reader.routes += [
                Route(
                    method,
                    join_paths(group.prefix, path).rstrip("/"),
                    line,
                    scope,
                    facts.NOTHING_KNOWN,
                    handler,
                )
                for method, path, handler in _routes(reader, chain, group)
            ]


def _chain(reader: Reader, node: Node) -> Chain:
    chain: Chain = {}
    while (name := node.child_by_field_name("name")) and (arguments := node.child_by_field_name("arguments")):
        chain[reader.scan.text(name)] = [each for each in arguments.named_children if not each.is_extra]
        node = node.named_children[0]
    return (
        chain if node.end_byte - node.start_byte < 100 and _ROUTER.fullmatch(reader.scan.text(node)) else {}
    )


def _within(reader: Reader, outer: _Group, chain: Chain, end: int) -> _Group:
    texts = {
        name: reader.scan.text(chain[name][0])
        for name in ("prefix", "controller", "namespace")
        if chain.get(name)
    }
    if len(chain.get("group", ())) > 1:
        options = reader.scan.text(chain["group"][0])
        texts |= dict(re.findall(r"""["'](prefix|controller|namespace)["']\s*=>\s*([^,\]]+)""", options))
    prefix = _STRINGS.fullmatch(texts.get("prefix", "''").strip())
    controller, namespace = (
        _CLASS.match(texts.get("controller", "")),
        _STRINGS.match(texts.get("namespace", "")),
    )
    return _Group(
        end,
        join_paths(outer.prefix, prefix[1]) if prefix and outer.prefix is not None else None,
        _name(controller[1]) if controller else outer.controller,
        _in_namespace(outer.namespace, namespace[1]) if namespace else outer.namespace,
    )


def _routes(reader: Reader, chain: Chain, group: _Group) -> list[tuple[str, str, Expr]]:
    for name, arguments in chain.items():
        methods = [_METHODS[name]] if name in _METHODS else []
        if name == "match" and arguments:
            methods, arguments = _STRINGS.findall(reader.scan.text(arguments[0]).upper()), arguments[1:]
        if len(arguments) < 2 or (path := reader.string(arguments[0])) is None:
            continue
        action = "" if name in ("view", "redirect") else reader.scan.text(arguments[1])
        if methods:
            return [(method, path, _handler(action, group)) for method in methods]
        if name in ("resource", "apiResource"):
            controller = _handler(action, group._replace(controller=()))[:-1]
            return [(method, each, (*controller, to)) for to, method, each in _resource(reader, chain, path)]
    return []


def _resource(reader: Reader, chain: Chain, name: str) -> list[tuple[str, str, str]]:
    def listed(option: str) -> list[str]:
        text = " ".join(map(reader.scan.text, chain.get(option, ())))
        for options in (chain.get("resource") or chain["apiResource"])[2:]:
            text += "".join(re.findall(rf"""{option}["']\s*=>\s*\[([^\]]*)""", reader.scan.text(options)))
        return _STRINGS.findall(text)

    def parameter(part: str) -> str:
        return "{" + singular(part.rpartition("/")[2]).replace("-", "_") + "}"

    *parents, last = name.split(".")
    path = "".join(f"{each}/{parameter(each)}/" for each in parents) + last
    only, left_out = listed("only"), listed("except") + ["create", "edit"] * ("apiResource" in chain)
    return [
        (
            action,
            method,
            (last if "shallow" in chain and "{}" in end else path) + end.replace("{}", parameter(last)),
        )
        for action, method, end in _ACTIONS
        if action in (only or [action]) and action not in left_out
    ]


def _handler(action: str, group: _Group) -> Expr:
    """From `[Type::class, 'method']`, `Type::class`, `'Type@method'` or a method's name."""
    strings = _STRINGS.findall(action)
    if found := _CLASS.match(action.lstrip("[ \t\r\n")):
        return *_name(found[1]), strings[0] if strings and strings[0] else "__invoke"
    if action.startswith("["):
        strings = [each for each in strings if "@" in each]
    if not strings or not action.startswith(("'", '"', "[")):
        return (facts.UNKNOWN, "")
    controller, _, method = strings[0].partition("@")
    if group.controller and not method:
        return *group.controller, controller
    return *_in_namespace(group.namespace, controller), method or "__invoke"


def _name(written: str) -> Expr:
    parts = re.findall(r"\w+", written)
    return (facts.MODULE, *parts) if "\\" in written or not parts else (parts[0],)


def _in_namespace(namespace: Expr, written: str) -> Expr:
    is_whole = written.startswith(("\\", "App\\"))
    return *((facts.MODULE,) if is_whole else namespace), *re.findall(r"\w+", written)
