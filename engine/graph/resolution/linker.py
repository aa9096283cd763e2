"""All the edges that one file's resolution makes."""

import re
from collections import Counter

from ctxdeck.engine.graph.resolution.calls import Calls, Targets
from ctxdeck.engine.graph.resolution.paths import is_test, stem_of
from ctxdeck.engine.graph.resolution.resolver import Resolver, preferred_callee
from ctxdeck.engine.graph.resolution.type_text import read_type
from ctxdeck.engine.graph.resolution.units import MODULE_SLOT, SLOT_BITS, Def, Unit
from ctxdeck.engine.graph.resolution.values import Outside, Space, Value, defs_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call, Link, Uses
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS

Edge = tuple[int, int, str, int, str, str, int]
"""A row of `edges`, with zero or an empty text for NULL."""

_TEST_AFFIX = re.compile(r"^(?:test|spec)[_-]?|[_-]?(?:tests?|spec)$", re.IGNORECASE)
_MAX_TYPE_DEPTH = 3


def caller_of(scope: Def | None) -> Def | None:
    while scope and (scope.kind not in CALLABLE_KINDS or scope.flags & facts.HIDDEN):
        scope = scope.outer
    return scope


class Linker:
    def __init__(self, resolver: Resolver, unit: Unit) -> None:
        self._resolver = resolver
        self._project = resolver.project
        self._unit = unit
        self._rules = resolver.rules(unit)
        self._in_tests = is_test(unit.path)
        self._imported: set[str] = set()
        self._once: set[tuple[int, int, str]] = set()
        self.edges: list[Edge] = []
        self.unresolved: Counter[tuple[int, str, int, int]] = Counter()
        self.external_imports: dict[str, tuple[int, str, str, int]] = {}

    def link(self, uses: Uses) -> None:
        resolver, unit = self._resolver, self._unit
        for link in unit.outline.links:
            self._import(link)
        self._calls(uses.calls)
        for each in unit.defs:
            if each.kind in CALLABLE_KINDS:
                self._function(each)
            elif each.kind in TYPE_KINDS or each.kind == "extension":
                self._type(each)
        for position, name in uses.decorators:
            decorated = unit.defs[position]
            if (found := defs_of(resolver.evaluate(name, unit, decorated.outer))) and found[
                0
            ] is not decorated:
                self._relate(preferred_callee(found), decorated, "DECORATES")
        self._imports_by_use()

    def add(self, source: int, target: int, kind: str, line: int = 0, sure: bool = True) -> None:
        """An edge that is made at most once."""
        if (source, target, kind) not in self._once:
            self._once.add((source, target, kind))
            file_id = self._unit.base >> SLOT_BITS
            made_by = 0 if source >> SLOT_BITS == file_id else file_id
            self.edges.append((source, target, kind, line, "resolved" if sure else "guessed", "", made_by))

    def _relate(self, source: Def, target: Def, kind: str, sure: bool = True) -> None:
        self._project.keys.update((source.key, target.key))
        if not (source.flags | target.flags) & facts.HIDDEN:
            self.add(source.id, target.id, kind, 0, sure)

    def _import(self, link: Link) -> None:
        rules, unit = self._rules, self._unit
        root = link.value[0]
        is_path = root == facts.MODULE or (unit.language.relative_paths and root[0] != facts.MODULE)
        if root[0] != facts.MODULE and not is_path:
            return
        found = rules.follow(link, unit)
        module = found if is_path else rules.module(root[1:], unit)
        if isinstance(found, Unit) and found is not module:
            self._import_file(found.path, link.line)
        elif isinstance(module, Unit):
            self._import_file(module.path, link.line)
        elif defs := defs_of(module):
            self._import_file(defs[0].unit.path, link.line)
        elif isinstance(module, Space) and (paths := rules.files_of(module)) is not None:
            for path in paths:
                self._import_file(path, link.line)
        elif self._is_outside(module, link):
            name = unit.language.separator.join(link.value[root == facts.MODULE :]) if is_path else root[1:]
            self.external_imports.setdefault(name, (unit.module_id, name, rules.package_of(name), link.line))

    def _is_outside(self, module: Value, link: Link) -> bool:
        if isinstance(module, Space):
            name = module.names[0] if link.name == facts.WILDCARD else module.names[0].rpartition(".")[0]
            return not self._project.named(name, module.family + "#")
        local = link.value[0].startswith(facts.MODULE + ".") or link.value[0] in ("crate", "self", "super")
        if not isinstance(module, Outside) or local:
            return False
        # A relative path may lead through one of our crates or modules to something that it takes from outside.
        is_relative = self._unit.language.relative_paths and len(link.value) > 1
        start = (
            self._resolver.evaluate(link.value[:1], self._unit, self._unit.scope(link.scope))
            if is_relative
            else None
        )
        return not (isinstance(start, Unit) or defs_of(start))

    def _import_file(self, path: str, line: int) -> None:
        if path != self._unit.path:
            self._imported.add(path)
            self.add(self._unit.module_id, self._project.module_id(path), "IMPORTS", line)

    def _imports_by_use(self) -> None:
        """Where a whole namespace is in sight, a file imports those that it turns out to use."""
        unit, project = self._unit, self._project
        sure = {edge[1] for edge in self.edges if edge[4] == "resolved" and edge[2] != "OVERRIDE"}
        used = sorted({project.path_of(node) for node in sure} - {unit.path})
        if self._rules.imports_by_use:
            for path in used:
                self._import_file(path, 0)
        if self._in_tests:
            subject = _TEST_AFFIX.sub("", stem_of(unit.path).rpartition("/")[2])
            for path in used:
                if stem_of(path).rpartition("/")[2].lstrip("_") == subject and not is_test(path):
                    self.add(unit.base, project.module_id(path) - MODULE_SLOT, "TESTS_FILE")

    def _calls(self, calls: list[Call]) -> None:
        unit = self._unit
        finder = Calls(self._resolver, unit, self._imported)
        known: dict[object, Targets] = {}
        overloads = unit.language.overloads
        for call in calls:
            scope = unit.defs[call.scope] if call.scope >= 0 else None
            key = (
                call.callee,
                call.scope,
                call.name,
                (call.values, call.is_reference) if overloads else None,
            )
            targets = known.get(key)
            if targets is None:
                targets = known[key] = finder.targets(call, scope)
            caller = caller_of(scope)
            source = caller.id if caller else unit.module_id
            if call.is_reference:
                for node in targets.nodes:
                    self.add(source, node, "CALL_REFERENCE", call.line, targets.sure)
                continue
            confidence = "resolved" if targets.sure else "guessed"
            for node in targets.nodes:
                self.edges.append((source, node, "CALLS", call.line, confidence, call.arguments, 0))
                if caller and (self._in_tests or caller.flags & facts.TEST):
                    self._tests(caller, node, call.line, targets.sure)
            if not targets.nodes:
                self.unresolved[source, call.name, call.line, int(targets.external)] += 1
            if call.values and self._rules.functions_are_values:
                self._references(call, scope, source)

    def _tests(self, test: Def, node: int, line: int, sure: bool) -> None:
        path = self._project.path_of(node)
        if not is_test(path) and not (path == self._unit.path and self._unit.by_id[node].flags & facts.TEST):
            self.add(test.id, node, "TESTS", line, sure)

    def _references(self, call: Call, scope: Def | None, source: int) -> None:
        for expr in call.values:
            if expr[-1].isidentifier() and (
                found := defs_of(self._resolver.evaluate(expr, self._unit, scope))
            ):
                self._project.keys.add(found[0].key)
                is_function = all(each.kind in CALLABLE_KINDS for each in found)
                if is_function and not found[0].flags & (facts.HIDDEN | facts.PROPERTY):
                    self.add(source, found[0].id, "CALL_REFERENCE", call.line)

    def _function(self, function: Def) -> None:
        if function.flags & facts.HIDDEN:
            return
        members, symbol = self._resolver.members, function.symbol
        holder = (
            members.holder(function)
            if function.kind == "method" and not function.flags & facts.EXTENDS
            else None
        )
        if holder:
            if holder is not function.outer:
                self._relate(holder, function, "DEFINES_METHOD")
            if replaced := self._overridden(function, holder):
                self._relate(function, replaced, "OVERRIDE")
        for text in symbol.parameter_types:
            self._uses_type(function, text, 0)
        if len(symbol.value) == 1 and symbol.value[0][0] == facts.TYPED:
            self._uses_type(function, symbol.value[0][1:], 0)

    def _overridden(self, method: Def, holder: Def) -> Def | None:
        found = self._rules.overridden(method, holder)
        found = [
            each for each in found if each.kind == "method" and each.symbol.allowed == method.symbol.allowed
        ]
        same = [each for each in found if each.symbol.parameter_types == method.symbol.parameter_types]
        return next(iter(same or found), None)

    def _uses_type(self, function: Def, text: str, depth: int) -> None:
        if not text or depth > _MAX_TYPE_DEPTH:
            return
        written = read_type(text)
        if written.form == "name":
            for each in defs_of(self._resolver.types.symbol(written.path, self._unit, function)):
                if each.kind in TYPE_KINDS:
                    self._relate(function, each, "USES_TYPE")
                    break
        for part in written.parts:
            self._uses_type(function, part, depth + 1)

    def _type(self, part: Def) -> None:
        members = self._resolver.members
        subject = members.holder(part) if part.kind == "extension" else part
        if subject is None:
            return
        for base in members.bases(part):
            if isinstance(base, Def) and base.kind != "type_parameter":
                implements = base.kind == "interface" and subject.kind != "interface"
                self._relate(subject, base, "IMPLEMENTS" if implements else "INHERITS")
        if part.kind == "interface":
            for implementer in self._rules.implementers(part):
                self._relate(implementer, part, "IMPLEMENTS")
                for name, declared in part.children.items():
                    for method in defs_of(members.find(implementer, name))[:1]:
                        if method is not declared[0]:
                            self._relate(method, declared[0], "OVERRIDE")
