"""Where a type is used as an interface that it meets without saying so, as in Go."""

import re
from collections.abc import Collection, Iterator, Sequence

from ctxdeck.engine.graph.changes.users import first_uses, values_of
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.tools.accounting import Line
from ctxdeck.engine.graph.tools.formatting import grouped
from ctxdeck.engine.graph.tools.nodes import CALLABLES, TYPES, USES, Node
from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.graph.tools.walking import closure, with_sources, with_targets

_EMBEDDED = re.compile(r"(?m)(?:^|[{;])\s*\*?(\w+\.\w+|error)(?:\[.*\])?\s*(?=$|[;}]|//)")
_SITES = (
    "SELECT n.file_path, e.line, n.start_line, n.end_line FROM edges e CROSS JOIN nodes n ON n.id = e.source"
    f" WHERE e.target IN {EACH} AND e.type IN ('CALLS', 'REFERENCES') AND e.line ORDER BY 1, 2"
)


def method_names(view: View, node: Node) -> set[str]:
    return {one.name for one in _methods(view, node)}


def holders_of(view: View, name: str, language: str | None) -> list[Node]:
    methods = view.nodes("name = ? AND +label = 'Method' AND language = ?", name, language)
    return [holder for method in methods for holder in view.sources(method, "DEFINES_METHOD")]


def uses_as(view: View, node: Node, interfaces: Sequence[Node]) -> list[Line]:
    """In each file, the first use of the type in a function that also uses something which takes an interface.

    Failing those, the lines that ask at run time whether a value meets one.
    """
    takers = [one for interface in interfaces for one in _takers(view, interface)]
    names = "|".join(re.escape(one.name) for one in interfaces)
    is_test = re.compile(rf"\.\((?:\w+\.)?(?:{names})\)|^case .*\b(?:{names})\b")
    sites = view.rows(_SITES, listed(one.id for one in takers))
    tests = {(path, line) for path, line, *_ in sites if is_test.search(view.source_line(path, line))}
    taking = grouped((one for one in sites if one[:2] not in tests), lambda one: one[0])
    # Asking whether a value has a type that cannot meet its interface is refused too.
    is_asserted = re.compile(r"\.\(\*?[\w.]+\)|^case \*?[\w.]+[,:]")
    found: dict[str, int] = {}
    for path, line, start, end in _uses(view, node):
        is_beside = any(first <= end and start <= last for _, _, first, last in taking.get(path, ()))
        if is_beside or (taking and is_asserted.search(view.source_line(path, line))):
            found.setdefault(path, line)
    return list(found.items()) or sorted(tests)


def uses_as_outside(view: View, node: Node, name: str, arity: int) -> list[Line] | None:
    """For a method that the type has lost. None if nothing shows that another package's interface wanted it."""
    standard = rules_of(node.language or "").standard_interfaces
    own, lost = {f"{one.name}/{one.param_count}" for one in _methods(view, node)}, f"{name}/{arity}"
    is_open = any(_embedded(view, node))

    def wants(interface: str) -> bool:
        """One that is not the standard library's may want anything."""
        methods = standard[interface][0].split() if interface in standard else [".*"]
        return any(re.fullmatch(one, lost) for one in methods)

    def is_met(methods: str) -> bool:
        return is_open or all(
            any(re.fullmatch(one, each) for each in (*own, lost)) for one in methods.split()
        )

    signs = [sign for one, (methods, sign) in standard.items() if wants(one) and is_met(methods)]
    asserts = re.compile(rf"\b_ +(\w+\.\w+) += .*\b{re.escape(node.name)}\b")
    asserted = (asserts.search(view.source_line(*one[:2])) for one in view.rows(_SITES, listed([node.id])))
    signs += ["" for one in asserted if one and one[1] not in standard]
    names = method_names(view, node)
    holders = {
        one for each in names for one in holders_of(view, each, node.language) if one.label == "Interface"
    }
    ours = [
        one for one in holders if method_names(view, one) <= names and any(map(wants, _embedded(view, one)))
    ]
    if not signs and not ours:
        return None
    if "" in signs:
        return first_uses(view, _with_values(view, node))
    found = dict(uses_as(view, node, ours)) if ours else {}
    for path, line, start, end in _uses(view, node) if signs else ():
        if path not in found and re.search(
            "|".join(signs), "\n".join(view.index.lines(path)[start - 1 : end])
        ):
            found[path] = line
    return list(found.items())


def _takers(view: View, interface: Node) -> list[Node]:
    """What a value can be given to as the interface: parameters, fields, variables, and the types made of it."""

    def declared_with(node: Node) -> list[Node]:
        name = re.compile(rf"\b{re.escape(node.name)}\b")
        users = view.sources(node, *USES) if node.label in TYPES else []
        return [one for one in users if one.label == "Interface" or name.search(_without_results(one))]

    found = [interface, *closure(interface, declared_with)]
    # A literal may give its fields by position, and so not name them.
    return found + list(view.by_id(one.parent_id or 0 for one in found if one.label == "Field").values())


def _without_results(node: Node) -> str:
    signature = node.signature or ""
    return signature.removesuffix(node.return_type or "") if node.label in CALLABLES else signature


def _methods(view: View, node: Node) -> list[Node]:
    return [
        one for part in with_targets(view, node, "INHERITS") for one in view.targets(part, "DEFINES_METHOD")
    ]


def _embedded(view: View, node: Node) -> Iterator[str]:
    """The types of other packages that it or its parts embed, as they are written."""
    parts = with_targets(view, node, "INHERITS")
    ours = {one.name for one in parts[1:]}
    for written in (each for one in parts for each in _EMBEDDED.findall(view.source_of(one))):
        if written.rpartition(".")[2] not in ours:
            yield written


def _with_values(view: View, node: Node) -> Collection[Node]:
    types = with_sources(view, node, "INHERITS")
    return [*types, *values_of(view, types)]


def _uses(view: View, node: Node) -> list[tuple[str, int, int, int]]:
    """Each line that uses the type or one of its values, with the first and last of the definition around it."""
    return view.rows(_SITES, listed(one.id for one in _with_values(view, node)))
