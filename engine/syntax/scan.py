"""Turns a query's matches into nested scopes with their definitions, bindings, calls and imports.

Nothing here knows a language. Each pattern has one capture that gives its role, and what it finds belongs to
the innermost scope around it. `docs/languages.md` lists the captures.
"""

import re
from collections.abc import Callable

from msgspec import Struct
from tree_sitter import Node

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.grammar import Captures, Match
from ctxdeck.engine.syntax.lines import Span
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS, Binding, Definition, Scope, last_line

_DEFINITIONS = {*TYPE_KINDS, *CALLABLE_KINDS, "namespace", "extension", "field", "type_parameter"}
_VARIABLES = {"variable", "assignment", "reassignment", "local"}
_NAMING = {*_DEFINITIONS, *_VARIABLES, "parameter"}
# These name something that is declared elsewhere.
_NOT_DECLARING = ("reassignment", "extension")
_NAMES_A_USE = frozenset({"anonymous", "assigned"})
_COLLECTED = {
    "cast": "casts",
    "import": "imports",
    "use": "imports",
    "export": "exports",
    "attribute": "attributes",
    "entry": "attributes",
    "words": "words",
    "store": "stores",
    "expected": "expected",
    "narrowing": "narrowings",
}
_MARKS = {
    "written": facts.WRITE,
    "raised": facts.RAISE,
    "caught": facts.CATCH,
    "typed": facts.TYPE,
    "applied": facts.DECORATOR,
    "label": facts.IGNORED,
}
_REQUIRE = re.compile(rb"""require ?(?:\([^()]*\)|"[^"]*"|'[^']*')[\w.]*""")
_MAX_NAME_CHARS = 100
# Definitions nested deeper than this are left inside their parent, which bounds all later recursion.
_MAX_NESTING = 40


class Occurrence(Struct, gc=False):
    role: str
    node: Node
    captures: Captures
    scope: Scope
    callee: facts.Expr = ()
    """Of a call, once it has been read."""


class Scan:
    def __init__(self, source: bytes, matches: list[Match]) -> None:
        self.source = source
        self.file = Scope(len(source) + 1, None)
        self._scopes = [self.file]
        self._doc_comments: set[int] = set()
        self._globals: set[tuple[Scope, str]] = set()
        self.definitions: list[Definition] = []
        self.top_level: list[Definition] = []
        self.calls: list[Occurrence] = []
        self.casts: list[Occurrence] = []
        self.imports: list[Occurrence] = []
        self.exports: list[Occurrence] = []
        self.attributes: list[Occurrence] = []
        self.names: list[Node] = []
        """Every name that may refer to something."""
        self.marks: dict[int, str] = {}
        """How a name is used, by the byte at which it ends."""
        self.members: list[Occurrence] = []
        self.words: list[Occurrence] = []
        self.stores: list[Occurrence] = []
        self.expected: list[Occurrence] = []
        self.narrowings: list[Occurrence] = []
        self.opened: list[tuple[int, Scope]] = []
        """Each scope with its first byte, in order."""
        self.packages: list[Node] = []
        self.comments: list[Span] = []
        self.file_doc: Node | None = None
        self.leading: dict[int, tuple[int, str, Node]] = {}
        """Comments and decorators on lines of their own: last line -> first line, role and node."""
        self._sweep(matches)
        self.bound = set[str]().union(*(scope.bindings for scope in (*self._scopes, *self.definitions)))
        """Every name that some scope binds. No other needs to be looked for."""
        self.exported = {self.text(f.captures["name"][0]) for f in self.exports if "name" in f.captures}

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def mark(self, end: int, kind: str) -> None:
        if self.marks.get(end) != facts.IGNORED:
            self.marks[end] = kind

    def release(self) -> None:
        """Breaks the scopes' cycles, so that the tree is freed now and not by a later garbage collection."""
        for scope in self._scopes:
            scope.bindings.clear()
        for definition in self.definitions:
            definition.definition = definition.function = None
            definition.bindings.clear()
            definition.children.clear()
            definition.returns.clear()

    def _sweep(self, matches: list[Match]) -> None:
        roles: dict[int, tuple[str, bool, _Handler]] = {}
        events = []
        claimed: dict[int, int] = {}
        names, marks = self.names, self.marks
        for order, (pattern, captures) in enumerate(matches):
            # Plain names need no scope yet.
            if "reference" in captures:
                names += captures["reference"]
                for node in captures.get("typed", ()):
                    marks.setdefault(node.end_byte, facts.TYPE)
                continue
            known = roles.get(pattern)
            if known is None:
                role = next(name for name in captures if name in _HANDLERS)
                known = roles[pattern] = role, role in _NAMING, _HANDLERS[role]
            node = captures[known[0]][0]
            start, end = node.byte_range
            name_at = -1
            if known[1]:
                # Where several patterns match one name, the first in the query file wins.
                name_at, name_end = captures["name"][0].byte_range if "name" in captures else (start, end)
                if name_at in claimed and claimed[name_at] <= pattern:
                    continue
                claimed[name_at] = pattern
                is_name = "name" in captures or not (node.child_count or "value" in captures)
                if is_name and known[0] not in _NOT_DECLARING and _NAMES_A_USE.isdisjoint(captures):
                    marks[name_end] = facts.IGNORED
            events.append((start, -end, pattern, order, name_at, known, node, captures))
        events.sort()
        scope = self.file
        for start, negative_end, pattern, _, name_at, (role, _, handler), node, captures in events:
            while start >= scope.end:
                scope = scope.parent or self.file
            if name_at >= 0:
                if claimed[name_at] != pattern:
                    continue
                # One node can declare several names, as `int a, b;` does.
                if start == scope.start and -negative_end == scope.end:
                    scope = scope.parent or self.file
            if inner := handler(self, role, node, captures, scope):
                scope = inner
                self.opened.append((start, inner))

    def _is_after_blank(self, node: Node) -> bool:
        """Some styles leave one blank line between a `/** */` comment and what it describes."""
        line_start = node.start_byte - node.start_point[1]
        return self.source.endswith((b"\n\n", b"\n\r\n"), 0, line_start)

    def _decorators_above(self, definition: Definition) -> list[Node]:
        """Some grammars put decorators before a definition's node, where others put them inside it."""
        above: list[Node] = []
        line = definition.first
        if definition.outer and definition.outer.first == line:
            return above
        while line - 1 in self.leading:
            line, role, node = self.leading[line - 1]
            if role == "decorator":
                above.insert(0, node)
        return above

    def _define(self, kind: str, node: Node, captures: Captures, scope: Scope) -> Scope | None:
        outer = scope.definition
        if outer and (outer.depth >= _MAX_NESTING or not _is_in_place(captures, scope, outer)):
            return None
        name = self._name(kind, node, captures)
        if "anonymous" in captures:
            captures["hidden"] = captures["unbound"] = captures["anonymous"]
        if "qualified" in captures:
            owner, _, name = name.rpartition("::")
        else:
            owner = self.text(captures["owner"][0]).removesuffix(".prototype") if "owner" in captures else ""
        if not name or (kind in ("field", "type_parameter") and (outer is None or scope is not outer)):
            return None
        if kind == "field" and scope.function is scope:
            return None
        definition = Definition(kind, name, node, captures, scope)
        definition.owner = owner
        if definition.first - 2 in self._doc_comments and self._is_after_blank(node):
            self.leading[definition.first - 1] = self.leading[definition.first - 2]
        if definition.first - 1 in self.leading:
            definition.decorators = self._decorators_above(definition)
        self.definitions.append(definition)
        (outer.children if outer else self.top_level).append(definition)
        if kind in ("function", "class") and not owner and "hidden" not in captures:
            scope.bind(name, Binding(0, None, scope, definition))
        return definition

    def _name(self, kind: str, node: Node, captures: Captures) -> str:
        if "invoked" in captures:
            return "__call__"
        if "name" not in captures:
            return "default" if kind in ("function", "class") else self.text(node)[:_MAX_NAME_CHARS]
        name = self.text(captures["name"][0])
        if "anonymous" in captures:
            name = name.partition("(")[0]
        if "title" in captures:
            title = self.text(captures["title"][0]).strip("'\"`()")
            name = f"{name} {title}"
        return name if name.isidentifier() else " ".join(name.strip("'\"`:").split())[:_MAX_NAME_CHARS]

    def _variable(self, role: str, node: Node, captures: Captures, scope: Scope) -> Scope | None:
        """A top-level variable, a field or a local, according to where it stands."""
        while isinstance(scope, Definition) and scope.kind in ("variable", "field"):
            scope = scope.parent or self.file
        if role == "variable" and scope is self.file and self._is_import(captures):
            self.imports.append(Occurrence("require", node, captures, scope))
            return None
        if "key" in captures:
            self._member("member", captures["key"][0], captures, scope)
        if role in ("variable", "assignment"):
            kind = scope.kind if isinstance(scope, Definition) else "block"
            if scope is self.file or kind == "namespace":
                return self._define("variable", node, captures, scope)
            if kind in TYPE_KINDS or kind == "extension":
                return self._define("field", node, captures, scope)
        name = captures["name"][0] if "name" in captures else node
        is_outer = role == "reassignment" and self.text(name) not in scope.bindings
        if is_outer or (self._globals and (scope, self.text(name)) in self._globals):
            self.marks[name.end_byte] = facts.WRITE
            return None
        last = captures.get("value") or captures.get("iterable")
        since = last[0].end_byte if last and last[0].start_byte > name.start_byte else name.start_byte
        scope.bind(self.text(name), Binding(since, captures, scope, reassigns=role.endswith("assignment")))
        return None

    def _is_import(self, captures: Captures) -> bool:
        return "value" in captures and bool(_REQUIRE.fullmatch(self.source, *captures["value"][0].byte_range))

    def _parameter(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        name = self.text(captures["name"][0] if "name" in captures else node)
        binding = Binding(0, captures, scope)
        binding.position, scope.arity = scope.arity, scope.arity + 1
        if isinstance(scope, Definition) and scope.kind in CALLABLE_KINDS:
            scope.parameters.append((name, node, captures))
        if name != "self" or "receiver" not in captures:
            scope.bind(name, binding)

    def _scope(self, role: str, node: Node, captures: Captures, scope: Scope) -> Scope | None:
        end = node.end_byte
        # In `f = a => b => c`, the second function is the body of the first.
        start = node.start_byte + ("distinct" in captures)
        if isinstance(scope, Definition) and scope.body_end == end and start <= scope.body_start:
            return None
        self._scopes.append(Scope(end, scope, is_function=role == "closure"))
        return self._scopes[-1]

    def _call(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        self.calls.append(Occurrence(role, node, captures, scope))

    def _collect(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        getattr(self, _COLLECTED[role]).append(Occurrence(role, node, captures, scope))

    def _member(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        self.members.append(Occurrence(role, node, captures, scope))
        if "shared" not in captures:
            self.marks[node.end_byte] = facts.IGNORED

    def _mark(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        self.mark(node.end_byte, _MARKS[role])

    def _global(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        self._globals.add((scope, self.text(node)))

    def _package(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        self.packages.append(node)

    def _branch(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        if scope.function:
            scope.function.branches += 1

    def _return(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        # A function that is itself returned has opened its own scope by now.
        if scope.function and not scope.in_closure and node.start_byte != scope.start:
            scope.function.returns.append((node, scope))

    def _base(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        if isinstance(scope, Definition):
            scope.bases.append(node)

    def _section(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        if isinstance(scope, Definition):
            scope.sections.append(node)

    def _doc(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        if isinstance(scope, Definition):
            scope.doc = node
        elif scope is self.file:
            self.file_doc = node
        self.comments.append((node.start_point[0] + 1, last_line(node)))

    def _lead(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        """A comment, decorator or other prefix, which belongs to the definition that follows it."""
        start = node.start_byte
        if role == "decorator" and isinstance(scope, Definition) and start < scope.name_start:
            scope.decorators.append(node)
            return
        row, column = node.start_point
        if column > 200 or self.source[start - column : start].strip():
            return
        last = last_line(node)
        if role == "comment":
            end = node.end_byte
            if self.source[end - 1] != ord("\n") and self.source[end : end + 8].partition(b"\n")[0].strip():
                return
            self.comments.append((row + 1, last))
            if row and self.source.startswith(b"/**", start):
                self._doc_comments.add(last)
        self.leading.setdefault(last, (row + 1, role, node))


def _is_in_place(captures: Captures, scope: Scope, outer: Definition) -> bool:
    """For the patterns that define something only in some places."""
    return not ("top" in captures and scope.function) and ("aliased" not in captures or outer.kind == "alias")


_Handler = Callable[[Scan, str, Node, Captures, Scope], Scope | None]
_HANDLERS: dict[str, _Handler] = {
    **dict.fromkeys(_DEFINITIONS, Scan._define),
    **dict.fromkeys(_VARIABLES, Scan._variable),
    **dict.fromkeys(("scope", "closure"), Scan._scope),
    **dict.fromkeys(("call", "new"), Scan._call),
    **dict.fromkeys(_COLLECTED, Scan._collect),
    **dict.fromkeys(("member", "initialised"), Scan._member),
    **dict.fromkeys(_MARKS, Scan._mark),
    "global": Scan._global,
    **dict.fromkeys(("comment", "decorator", "prefix"), Scan._lead),
    "parameter": Scan._parameter,
    "package": Scan._package,
    "branch": Scan._branch,
    "return": Scan._return,
    "base": Scan._base,
    "section": Scan._section,
    "doc": Scan._doc,
}
