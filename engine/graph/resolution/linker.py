"""All the edges that one file's resolution makes."""

import contextlib
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence

from ctxdeck.engine.graph.resolution.blocks import IMPORTS, block_slots, blocks_of
from ctxdeck.engine.graph.resolution.calls import Calls, Targets
from ctxdeck.engine.graph.resolution.paths import is_test, stem_of
from ctxdeck.engine.graph.resolution.project import TimeLimitError
from ctxdeck.engine.graph.resolution.references import References
from ctxdeck.engine.graph.resolution.resolver import Resolver
from ctxdeck.engine.graph.resolution.type_text import read_type
from ctxdeck.engine.graph.resolution.units import HOLDS_VALUE, MODULE_SLOT, SLOT_BITS, Def, Unit
from ctxdeck.engine.graph.resolution.values import Choice, Outside, Space, Value, callee_of, defs_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call, Link, Reference, Store, Uses
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS

Edge = tuple[int, int, str, int, str, str, str, int]
"""A row of `edges`, with zero or an empty text for NULL."""

INDIRECT = "indirect"
PROPERTY = "property"
MIN_BLOCK_USES = 16
"""A function with fewer is resolved again sooner than its look-ups are stored."""

_CONFIDENCE = ("guessed", "resolved")
_TEST_AFFIX = re.compile(r"^(?:test|spec)[_-]?|[_-]?(?:tests?|spec)$", re.IGNORECASE)
_MAX_TYPE_DEPTH = 3


def caller_of(scope: Def | None) -> Def | None:
    while scope and (scope.kind not in CALLABLE_KINDS or scope.flags & facts.HIDDEN):
        scope = scope.outer
    return scope


def _names_itself(target: Def, kind: str) -> bool:
    return kind == facts.BASE or (kind == facts.WRITE and bool(target.owner))


def _edge_for(target: Def, kind: str) -> tuple[str, str]:
    """The type and the kind of the edge that a use of a symbol makes."""
    if kind in (facts.READ, facts.CALLED, facts.WRITE, facts.KEY):
        if target.flags & facts.PROPERTY:
            return "CALLS", PROPERTY
        # An annotation's element is declared as a method.
        if target.kind in CALLABLE_KINDS and kind not in (facts.WRITE, facts.KEY):
            return ("CALLS", "") if kind == facts.CALLED else ("CALL_REFERENCE", "")
        if kind in (facts.WRITE, facts.KEY):
            return "REFERENCES", facts.WRITE
        return "REFERENCES", facts.TYPE if target.kind in TYPE_KINDS else facts.READ
    return ("CALLS", INDIRECT) if kind == facts.INJECTED else ("REFERENCES", kind)


class Linker:
    def __init__(
        self, resolver: Resolver, unit: Unit, kept: Container[int], kept_targets: Callable[[], set[int]]
    ) -> None:
        """The `kept` blocks have their edges already."""
        self._kept = kept
        self._kept_targets = kept_targets
        self._resolver = resolver
        self._project = resolver.project
        self._unit = unit
        self._rules = resolver.rules(unit)
        self._in_tests = is_test(unit.path)
        self._imported: set[str] = set()
        self._once: set[tuple[int, int, str]] = set()
        self._known_calls: dict[object, Targets] = {}
        self._called: set[tuple[int, int]] = set()
        self._referred: dict[Edge, None] = {}
        self._inherited: dict[object, dict[object, Def]] = {}
        self.calls = Calls(resolver, unit, self._imported)
        self.references = References(resolver, unit)
        self.edges: list[Edge] = []
        self.blocks: dict[int, tuple[list[int], set[str]]] = {}
        """The sources and the keys of those that may be kept next time. The project has all other keys."""
        self.aliases: list[tuple[str, int, int, int]] = []
        self.unresolved: Counter[tuple[int, str, int, int]] = Counter()
        self.external_imports: dict[str, tuple[int, str, str, int]] = {}

    def link(self, uses: Uses) -> None:
        """If it stops early, the edges so far stand, and the calls that it has not reached count as unresolved."""
        slots = block_slots(self._unit)
        blocks = {slot: block for slot, block in blocks_of(slots, uses).items() if slot not in self._kept}
        calls = {slot: iter(block.calls) for slot, block in blocks.items()}
        try:
            with self._block(IMPORTS, []):
                for link in self._unit.outline.links:
                    self._import(link)
                    self._named_link(link)
            members = defaultdict(list)
            for each, slot in zip(self._unit.defs, slots, strict=False):
                members[slot].append(each)
            for slot, block in blocks.items():
                if slot and len(block.calls) + len(block.references) >= MIN_BLOCK_USES:
                    with self._block(slot, members[slot]):
                        self._link_block(calls[slot], block.references)
                else:
                    self._link_block(calls[slot], block.references)
            self._link_symbols(uses)
        except TimeLimitError:
            for call in itertools.chain(*calls.values()):
                self.leave_unresolved(call)
            raise
        finally:
            self.edges += self._referred

    @contextlib.contextmanager
    def _block(self, slot: int, members: list[Def]) -> Iterator[None]:
        project = self._project
        outer, project.keys, cuts = project.keys, set(), project.cuts
        try:
            yield
            if project.cuts == cuts:
                project.keys.update(
                    each.key for each in (*members, *(members[0].outward() if members else ()))
                )
                self.blocks[slot], project.keys = ([each.id for each in members], project.keys), set()
        finally:
            outer |= project.keys
            project.keys = outer

    def _link_block(self, calls: Iterator[Call], references: list[Reference]) -> None:
        self._called.clear()
        for call in calls:
            try:
                self._call(call)
            except TimeLimitError:
                self.leave_unresolved(call)
                raise
        for reference in references:
            self._reference(reference)

    def _link_symbols(self, uses: Uses) -> None:
        resolver, unit = self._resolver, self._unit
        for store in uses.stores:
            self._store(store)
        for each in unit.defs:
            self._project.step()
            if each.kind in CALLABLE_KINDS:
                self._function(each)
            elif each.kind in TYPE_KINDS or each.kind == "extension":
                self._type(each)
            elif each.kind == "field":
                self._field(each)
        for position, name in uses.decorators:
            decorated = unit.defs[position]
            found = resolver.evaluate(name, unit, decorated.outer)
            if isinstance(found, Def | Choice) and defs_of(found)[0] is not decorated:
                self._relate(callee_of(found), decorated, "DECORATES")
        self._imports_by_use()

    def add(self, source: int, target: int, kind: str, line: int = 0, sure: bool = True) -> None:
        """An edge that is made at most once."""
        if (source, target, kind) not in self._once:
            self._once.add((source, target, kind))
            file_id = self._unit.base >> SLOT_BITS
            made_by = 0 if source >> SLOT_BITS == file_id else file_id
            self.edges.append((source, target, kind, line, _CONFIDENCE[sure], "", "", made_by))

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
        if not (self._rules.imports_by_use or self._in_tests):
            return
        sure = self._kept_targets() | {
            edge[1]
            for edge in (*self.edges, *self._referred)
            if edge[4] == "resolved" and edge[2] != "OVERRIDE"
        }
        used = sorted({project.path_of(node) for node in sure} - {unit.path})
        if self._rules.imports_by_use:
            for path in used:
                self._import_file(path, 0)
        if self._in_tests:
            subject = _TEST_AFFIX.sub("", stem_of(unit.path).rpartition("/")[2])
            for path in used:
                if stem_of(path).rpartition("/")[2].lstrip("_") == subject and not is_test(path):
                    self.add(unit.base, project.module_id(path) - MODULE_SLOT, "TESTS_FILE")

    def _call(self, call: Call) -> None:
        scope = self._unit.scope(call.scope)
        overloads = (call.values, call.is_reference) if self._unit.language.overloads else None
        key = call.callee, call.scope, call.name, call.is_new, call.receiver, overloads
        targets = self._known_calls.get(key)
        if targets is None:
            self._project.step()
            targets = self._known_calls[key] = self.calls.targets(call, scope)
        if call.is_reference:
            self._refer(scope, targets, facts.READ, (call.line,))
            return
        kind = facts.RAISE if call.raises else INDIRECT if targets.indirect else ""
        is_linked = self._add_calls(scope, targets, kind, call.line, call.arguments)
        if targets.wrapped:
            is_linked |= self._add_calls(scope, targets.wrapped, INDIRECT, call.line, call.arguments)
        if targets.through:
            self._refer(scope, Targets((targets.through,), True), facts.READ, (call.line,))
        if not is_linked:
            self.leave_unresolved(call, targets.external)

    def leave_unresolved(self, call: Call, external: bool = False) -> None:
        caller = caller_of(self._unit.scope(call.scope))
        self.unresolved[
            caller.id if caller else self._unit.module_id, call.name, call.line, int(external)
        ] += 1

    def _add_calls(self, scope: Def | None, targets: Targets, kind: str, line: int, arguments: str) -> bool:
        is_linked = False
        for target in targets.defs:
            if not target.flags & facts.HIDDEN:
                caller, is_linked = caller_of(scope), True
                source = caller.id if caller else self._unit.module_id
                self.edges.append(
                    (source, target.id, "CALLS", line, _CONFIDENCE[targets.sure], arguments, kind, 0)
                )
                self._called.add((target.id, line))
                if caller and (self._in_tests or caller.flags & facts.TEST):
                    self._tests(caller, target.id, line, targets.sure)
        return is_linked

    def _reference(self, reference: Reference) -> None:
        self._project.step()
        scope, kind = self._unit.scope(reference.scope), reference.kind
        targets = self.references.targets(self.references.value(reference.expr, kind, scope), kind)
        if targets.defs:
            self._refer(scope, targets, kind, reference.lines)

    def _refer(self, scope: Def | None, targets: Targets, kind: str, lines: Sequence[int]) -> None:
        shown = scope
        while shown and shown.flags & facts.HIDDEN:
            shown = shown.outer
        for target in targets.defs:
            if target.flags & facts.HIDDEN or (target is scope and _names_itself(target, kind)):
                continue
            source = shown
            edge_type, edge_kind = _edge_for(target, kind)
            if edge_type == "CALL_REFERENCE":
                source = caller_of(scope) or shown
            source_id, confidence = source.id if source else self._unit.module_id, _CONFIDENCE[targets.sure]
            for line in lines:
                if (target.id, line) in self._called:
                    continue
                if edge_type == "CALLS":
                    self._add_calls(scope, Targets((target,), targets.sure), edge_kind, line, "")
                else:
                    self._referred[source_id, target.id, edge_type, line, confidence, "", edge_kind, 0] = None

    def _store(self, store: Store) -> None:
        """What calls the field or table may be calling the function."""
        references, scope = self.references, self._unit.scope(store.scope)
        for function in references.targets(references.value(store.value, facts.READ, scope), facts.READ).defs:
            if function.kind in CALLABLE_KINDS and not function.is_read and store.holder[-1].isidentifier():
                holders = references.targets(references.value(store.holder, facts.WRITE, scope), facts.WRITE)
                for holder in holders.defs:
                    if holder.kind in HOLDS_VALUE:
                        self._relate(holder, function, "CALL_REFERENCE", holders.sure)

    def _named_link(self, link: Link) -> None:
        """The symbol that an import or export names, and the other name that it may give it."""
        rules, unit = self._rules, self._unit
        kind = facts.EXPORT if link.exported and not caller_of(unit.scope(link.scope)) else facts.IMPORT
        is_alias = link.name not in ("", facts.WILDCARD, facts.DEFAULT) and rules.is_public(link, unit)
        if not (link.name_line or is_alias):
            return
        targets = self.references.targets(rules.follow(link, unit), kind)
        if link.name_line:
            # A path such as `a.Outer.Inner` also names the types on its way.
            on_way = [
                each for one in targets.defs[:1] for each in one.outward() if each.name in link.value[:-1]
            ]
            named = Targets(
                (*targets.defs, *(each for each in on_way if each.kind in TYPE_KINDS)), targets.sure
            )
            self._refer(unit.scope(link.scope), named, kind, (link.name_line,))
        for target in targets.defs if is_alias else ():
            if target.name != link.name and not target.flags & facts.HIDDEN:
                self.aliases.append(
                    (link.name, target.id, unit.base >> SLOT_BITS, link.name_line or link.line)
                )

    def _tests(self, test: Def, node: int, line: int, sure: bool) -> None:
        path = self._project.path_of(node)
        if not is_test(path) and not (path == self._unit.path and self._unit.by_id[node].flags & facts.TEST):
            self.add(test.id, node, "TESTS", line, sure)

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
        key = holder, method.outer, method.name
        if key not in self._inherited:
            # The first with the same parameters, or else with as many.
            index = self._inherited[key] = {}
            for each in self._rules.overridden(method, holder):
                if each.kind == "method":
                    self._project.keys.add(each.value_key)
                    index.setdefault((each.symbol.allowed, each.symbol.parameter_types), each)
                    index.setdefault((each.symbol.allowed, None), each)
        index, symbol = self._inherited[key], method.symbol
        return index.get((symbol.allowed, symbol.parameter_types)) or index.get((symbol.allowed, None))

    def _field(self, field: Def) -> None:
        holder = field.outer
        if holder and holder.symbol.bases and holder.kind in TYPE_KINDS:
            for each in defs_of(self._resolver.members.find(holder, field.name, True))[:1]:
                if each.is_read:
                    self._relate(field, each, "OVERRIDE")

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
