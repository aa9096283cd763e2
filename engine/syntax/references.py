"""The names that a file uses without calling them, and how it uses each.

The query marks every name. Which of them are members, and of what, is read from the text around them.
"""

import re
from bisect import bisect_left
from operator import attrgetter

from tree_sitter import Node

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.expressions import NULL, Expressions
from ctxdeck.engine.syntax.facts import Expr, Reference, Store
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.scan import Occurrence, Scan
from ctxdeck.engine.syntax.scopes import Scope

DECORATOR_NAME = re.compile(rb"@([\w.]+)")

_MAX_STEPS = 40
_UNFILLED = (*NULL, facts.LITERAL + "collection")
_BASE_NAME = re.compile(rb"(?:extends\s+)?[*\s]*[\w$.:\\]+")
# Strings are matched only to be passed over.
_WORDS = re.compile(rb""""(?:[^"\\\n]|\\.)*"|(?<![\w.>#])([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*[?!]?)(\s*\()?""")
_BEFORE_SELECTOR = frozenset(b"?!& \t\r\n")
_SELECTOR_AHEAD = re.compile(rb"[?!&\s]*+[-.:\\]")
_ENDS_RECEIVER = re.compile(rb"[\w)>\]\x80-\xff]")


class ReferenceReader:
    """Runs after the calls are read, since that marks their names."""

    def __init__(self, scan: Scan, expressions: Expressions, language: Language) -> None:
        self._scan = scan
        self._source = scan.source
        self._expressions = expressions
        self._language = language
        self._selectors = {each[-1]: each for each in language.selectors.encode().split()}
        self._decorated: dict[int, int] = {}
        self._lines: dict[tuple[Expr, int, str], list[int]] = {}
        self._starts: list[int] = []
        self._exprs: list[Expr] = []

    def all(self) -> tuple[list[Reference], list[Store]]:
        self._mark_definitions()
        self._read_names(self._outside_imports())
        for found in self._scan.members:
            self._member(found)
        for function in filter(self._expressions.takes_fixtures, self._scan.definitions):
            for name, node, _ in function.parameters[bool(self._expressions.receiver(function)) :]:
                self._add((name,), function.position, facts.INJECTED, node.start_point[0] + 1)
        for found in self._scan.words:
            self._words(found)
        stores = [each for found in self._scan.stores + self._scan.members for each in self._stores(found)]
        return [Reference(*key, lines) for key, lines in self._lines.items()], list(dict.fromkeys(stores))

    def _mark_definitions(self) -> None:
        source, marks = self._source, self._scan.marks
        seen = set()
        for definition in self._scan.definitions:
            position = definition.symbol
            for node in definition.bases:
                if name := _BASE_NAME.match(source, *node.byte_range):
                    self._scan.mark(name.end(), facts.BASE)
            for node in definition.decorators:
                if name := DECORATOR_NAME.match(source, node.start_byte):
                    self._scan.mark(name.end(), facts.DECORATOR)
                    self._decorated[name.end()] = position
            if definition.kind == "variable" and position in seen:
                marks[definition.captures["name"][0].end_byte] = facts.WRITE
            seen.add(position)
        for found in self._scan.exports:
            for node in found.captures.get("as", ()):
                marks[node.end_byte] = facts.IGNORED
            for node in found.captures.get("name") or found.captures.get("value") or ():
                marks.setdefault(node.end_byte, facts.EXPORT)

    def _outside_imports(self) -> list[Node]:
        """In order. The names in an import are its links' concern."""
        scan = self._scan
        names = sorted(scan.names, key=attrgetter("start_byte"))
        imports = scan.imports + [found for found in scan.exports if "module" in found.captures]
        ranges = {node.byte_range for node in (*(found.node for found in imports), *scan.packages)}
        for start, end in sorted(ranges, reverse=True):
            first, last = (bisect_left(names, at, key=attrgetter("start_byte")) for at in (start, end))
            del names[first:last]
        return names

    def _read_names(self, names: list[Node]) -> None:
        """The hottest loop of a parse, so it is written out in one piece."""
        source, marks, bound = self._source, self._scan.marks, self._scan.bound
        selectors, expressions = self._selectors, self._expressions
        plain = facts.CALLED if self._language.bare_calls else facts.READ
        opened = iter(self._scan.opened)
        scope = file = self._scan.file
        last = file.end, file
        opens_at, inner = next(opened, last)
        expr: Expr = ()
        previous_end = -1
        for node in names:
            start, end = node.byte_range
            kind = marks.get(end, plain)
            if not kind or start < previous_end or start == end:
                continue
            while opens_at <= start:
                scope = inner
                opens_at, inner = next(opened, last)
            while start >= scope.end:
                scope = scope.parent or file
            name = source[start:end].decode("utf-8", "replace")
            selector = selectors.get(source[start - 1]) if start else None
            if selector and source.endswith(selector, 0, start) and not source.endswith(b"..", 0, start):
                at = start - len(selector)
                receiver = expr if at == previous_end else self._receiver(node, at, scope, expr, previous_end)
                expr = (*receiver, name) if len(receiver) < _MAX_STEPS else (facts.UNKNOWN, name)
                # A variable that starts as null or as an empty container may come to hold anything.
                is_reference = expr[0][0] != facts.LITERAL or expr[0] in _UNFILLED
            elif kind == facts.TYPE:
                expr, is_reference = (name,), True
            else:
                around = scope if start >= scope.body_start else self._bindings_from(scope)
                # What a local holds matters only if one of its members follows.
                if name in bound and not _SELECTOR_AHEAD.match(source, end):
                    binding = expressions.binding(name, around, start)
                    if binding and not binding.definition:
                        previous_end = end
                        continue
                expr, is_local = expressions.named(name, around, start)
                is_reference = not is_local
            previous_end = end
            if is_reference:
                self._add(expr, self._decorated.get(end, scope.position), kind, node.start_point[0] + 1)
                self._starts.append(start)
                self._exprs.append(expr)

    def _bindings_from(self, scope: Scope) -> Scope:
        """For a name in a function's signature."""
        return (scope.parent or scope) if self._language.body_scope else scope

    def _receiver(self, node: Node, selector: int, scope: Scope, previous: Expr, previous_end: int) -> Expr:
        source, end = self._source, selector
        if source[selector] in b":\\" and not _ENDS_RECEIVER.match(source, selector - 1):
            return (facts.MODULE,)
        while end and source[end - 1] in _BEFORE_SELECTOR and end != previous_end:
            end -= 1
        if known := previous if end == previous_end else self._expressions.ending_at(end):
            return known
        whole = node.parent
        while whole and whole.start_byte >= selector:
            whole = whole.parent
        if whole is None or whole.end_byte != node.end_byte:
            return facts.NOTHING_KNOWN
        return self._expressions.between(whole.start_byte, end, scope, end)

    def _member(self, found: Occurrence) -> None:
        """A member that is named away from its object: in a pattern, or as a key."""
        expr = self._expressions.declared(found.captures, found.scope)
        # A key of an unknown object says nothing, unless its name is a compound.
        if (
            "within" in found.captures
            and expr[0] == facts.UNKNOWN
            and expr[-1].isalpha()
            and expr[-1].islower()
        ):
            return
        # Only a type, which has a capital, takes its fields as named arguments.
        if len(expr) > 1 and ("constructed" not in found.captures or expr[-2].lstrip("_")[:1].isupper()):
            kind = facts.KEY if found.role == "initialised" else facts.READ
            self._add(expr, found.scope.position, kind, found.node.start_point[0] + 1)

    def _words(self, found: Occurrence) -> None:
        """Code that the grammar leaves as text."""
        captures, (counted, end) = found.captures, found.node.byte_range
        kind = facts.TYPE if "quoted" in captures else facts.EXPORT if "listed" in captures else facts.READ
        line = found.node.start_point[0] + 1
        for word in _WORDS.finditer(self._source, counted, end):
            if word[1]:
                line += self._source.count(b"\n", counted, word.start())
                counted = word.start()
                first, *rest = word[1].decode().rstrip("" if self._language.bare_calls else "?!").split(".")
                root, is_local = self._expressions.named(first, found.scope, counted)
                for length in range(is_local, min(len(rest), _MAX_STEPS) + 1):
                    how = facts.CALLED if word[2] and length == len(rest) else kind
                    self._add((*root, *rest[:length]), found.scope.position, how, line)

    def _stores(self, found: Occurrence) -> list[Store]:
        if "stored" not in found.captures:
            return []
        first, last = (bisect_left(self._starts, at) for at in found.captures["stored"][0].byte_range)
        if first == last:
            return []
        if found.role == "store":
            holder = self._expressions.of(found.node, found.scope)
            holder = holder[:-1] if holder[-1] == facts.INDEX else holder
        else:
            holder = self._expressions.declared(found.captures, found.scope)
        return [Store(holder, value, found.scope.position) for value in self._exprs[first:last]]

    def _add(self, expr: Expr, position: int, kind: str, line: int) -> None:
        lines = self._lines.setdefault((expr, position, kind), [line])
        if lines[-1] != line:
            lines.append(line)
