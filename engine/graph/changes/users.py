"""Where a type's values may be. We know no types of expressions, so these are files and not exact lines."""

import re
from collections.abc import Collection, Sequence

from ctxdeck.engine.api.changes import Breakage
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.versions import Source
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.tools.formatting import some
from ctxdeck.engine.graph.tools.nodes import CALLABLES, TYPES, USES, VALUES, Node, sql_list
from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.graph.tools.walking import MAX_RELATIVES, closure
from ctxdeck.engine.syntax.languages import LANGUAGES, language_of

MAX_NAMED_TYPES = 3
_SHAPES = ("Interface", "Type")


def first_uses(view: View, targets: Collection[Node], *types: str) -> list[tuple[str, int]]:
    """One line in each file."""
    return view.rows(
        "SELECT n.file_path, min(e.line) FROM edges e CROSS JOIN nodes n ON n.id = e.source"
        f" WHERE e.target IN {EACH} AND e.type IN {sql_list(types or ('CALLS', 'REFERENCES'))} AND e.line"
        " AND ifnull(e.kind, '') NOT IN ('import', 'export') GROUP BY 1",
        listed(one.id for one in targets),
    )


def values_of(view: View, types: Sequence[Node]) -> list[Node]:
    """The functions that return one of the types, and the variables and fields that hold one."""
    users = [one for each in types for one in view.sources(each, "USES_TYPE", "CALLS", "REFERENCES")]
    # A field that is assigned in a method has no edges of its own.
    users += view.nodes(f"file_path IN {EACH} AND +assigned", listed({one.file_path for one in users}))
    name = re.compile(rf"\b(?:{'|'.join(re.escape(one.name) for one in types)})\b")

    def has_the_type(node: Node) -> bool:
        if node.return_type or node.label not in VALUES:
            return bool(name.search(node.return_type or ""))
        return node.label == "Variable" or bool(name.search(node.signature or ""))

    return [one for one in users if one.name not in ("_", "__all__") and has_the_type(one)]


def files_within_reach(view: View, node: Node) -> set[str]:
    """Those that use the type, or an interface or alias that is made of it however indirectly."""

    def shapes_with(part: Node) -> list[Node]:
        users = view.sources(part, *USES)
        parents = view.by_id(one.parent_id or 0 for one in users if one.label not in TYPES)
        return [one for one in (*users, *parents.values()) if one.label in _SHAPES]

    return {path for path, _ in first_uses(view, [node, *closure(node, shapes_with)])}


def may_hold(view: View, node: Node, path: str) -> bool:
    """Where all signatures are typed, a file must name the type, or something that is declared with it."""
    language = LANGUAGES[node.language or ""]
    if (
        not (language.checks_types and rules_of(language.name).predeclared)
        or rules_of(language.name).has_objects
    ):
        return True

    def declared_with(one: Node) -> list[Node]:
        users = view.sources(one, *USES) if one.label in (*TYPES, "Variable") else []
        return [each for each in users if each.label not in CALLABLES or one.name in (each.signature or "")]

    reached = view.memo.get(f"declared with {node.id}", lambda: [node, *closure(node, declared_with)])
    words = set(re.findall(r"\w+", "\n".join(view.index.lines(path))))
    return len(reached) > MAX_RELATIVES or any(one.name in words for one in reached)


def check_broken_types(findings: Findings) -> None:
    """An alias, a class or a function whose own definition is broken takes its users with it."""
    view = findings.view

    def is_type(node: Node) -> bool:
        query = "SELECT 1 FROM edges WHERE target = ? AND type = 'REFERENCES' AND kind = 'type' LIMIT 1"
        # In Python an alias is a variable, known by its capitals or by being used as a type.
        is_capitalised = node.name[:1].isupper() and not node.name.isupper()
        is_alias = node.label == "Variable" and (
            (is_capitalised and rules_of(node.language or "").types_are_values)
            or bool(view.rows(query, node.id))
        )
        return node.label in TYPES or is_alias

    def aliases_of(node: Node) -> list[Node]:
        users = view.sources(node, "USES_TYPE", "REFERENCES")
        return [one for one in users if one.label in ("Type", "Variable") and is_type(one)]

    def has_broken_header(node: Node, line: int) -> bool:
        """Where the types of callbacks and results are inferred from it, its callers get other ones."""
        language = LANGUAGES[node.language or ""]
        if node.label not in CALLABLES or not (language.checks_arity and rules_of(language.name).has_objects):
            return False
        # Its overloads stand above its name.
        return line < node.line or view.source_line(node.file_path, line).rstrip("{} ,=>") in (
            node.signature or ""
        )

    def is_default(node: Node, found: Breakage) -> bool:
        """Of a type parameter. That then takes anything, so no user minds."""
        default = rf"(?:^|[<,] ?)\w+(?: extends [^=]+)? = {re.escape(found.changed_title)}\b"
        return rules_of(node.language or "").has_objects and bool(re.search(default, found.text))

    by_change: dict[Source, dict[Node, None]] = {}
    for one in findings.broken:
        node = next(iter(view.around(one.path, one.line)), None) if one.certain else None
        if node and not is_default(node, one) and (is_type(node) or has_broken_header(node, one.line)):
            by_change.setdefault(Source(one.changed_path, one.changed_title), {})[node] = None
    named = {one.path for one in findings.broken}
    for source, broken in by_change.items():
        if findings.is_late():
            return
        types = {*broken, *(alias for node in broken for alias in closure(node, aliases_of))}
        cause = f"Through the broken definition of {some([one.title for one in broken], MAX_NAMED_TYPES)}"
        uses = [one for one in first_uses(view, types) if LANGUAGES[language_of(one[0])].checks_arity]
        findings.add([one for one in uses if one[0] not in named], cause, source)
