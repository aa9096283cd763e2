"""Which methods a call on a value of unknown type is taken to reach.

A wrong guess misleads, and a trace accounts for the line anyway. So the less a name tells, the more else must
speak for it.
"""

import re
from functools import lru_cache

from ctxdeck.engine.graph.resolution import builtins
from ctxdeck.engine.graph.resolution.blocks import IMPORTED_FILES
from ctxdeck.engine.graph.resolution.paths import is_test, shared_depth, stem_of
from ctxdeck.engine.graph.resolution.resolver import Resolver
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Instance, Outside, Record, Returns, Space, Value, Written
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call, Expr
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS

MAX_GUESSES = 3
_NEVER_GUESSED = facts.HIDDEN | facts.PROPERTY | facts.UNBOUND
_HOLDS_ANY = builtins.UNTRACEABLE | builtins.ELEMENT_METHODS | builtins.CONTAINERS
_MAX_STEPS_BACK = 8
_WORD = re.compile(r"[A-Z]?[a-z][a-z\d]*|[A-Z]+(?![a-z])")


class Guesses:
    """For the calls of one file."""

    def __init__(self, resolver: Resolver, unit: Unit, imported: set[str]) -> None:
        self._resolver = resolver
        self._project = resolver.project
        self._unit = unit
        self._rules = resolver.rules(unit)
        self._imported = imported
        self._own_methods: dict[str, list[Def]] = {}
        for each in unit.defs:
            if each.kind == "method" and not each.flags & _NEVER_GUESSED:
                self._own_methods.setdefault(each.name, []).append(each)

    def targets(self, call: Call, scope: Def | None) -> list[Def]:
        name, count = call.name, call.count if self._rules.exact_arity else 0
        if name in self._rules.common_methods:
            return []
        found = self._project.remember(("guesses", self._unit, name, count), self._namesakes, name, count)
        if not found:
            return []
        self._project.keys.add(IMPORTED_FILES)
        if len(call.callee) > 1:
            found = self._plausible(found, call, scope)
        if len(found) > 1:
            found = self._project.remember(("bases", *found), self._without_overrides, found) or found
        return found if len(found) <= MAX_GUESSES else self._nearest(found)

    def _namesakes(self, name: str, count: int) -> list[Def]:
        family = self._unit.family
        found = self._project.remember(("guess", family, name), self._in_project, name, family) or []
        in_scope = self._rules.namesakes_in_scope(name, self._unit)
        found = [*(each for each in in_scope if each not in found), *found]
        # Helpers among the tests are candidates only within their own file, as are very common names.
        if not found or is_test(self._unit.path):
            self._project.keys.add(f"{self._unit.path}:{name}")
            found = list(dict.fromkeys(found + self._own_methods.get(name, [])))
        return [each for each in found if count <= each.symbol.allowed]

    def _in_project(self, name: str, family: str) -> list[Def]:
        found = [each for each in self._rules.namesakes(name, family) if _may_be_meant(each)]
        found = [each for each in found if each.kind != "function"] or found
        if len(found) <= MAX_GUESSES:
            return found
        return [each for each in found if not self._rules.is_override(each)] or found

    def _plausible(self, found: list[Def], call: Call, scope: Def | None) -> list[Def]:
        known, steps = self._last_known(call.callee[:-1], scope)
        if not steps and isinstance(known, Record | Written):
            return []
        if not steps and isinstance(known, Instance) and _is_whole(known):
            inherited = [each for each in found if self._may_extend(each, known.of)]
            # What a function returns is inferred, and may have been given another class.
            if inherited or call.callee[-2] != facts.CALL or self._unit.language.checks_types:
                return inherited
        is_foreign = _is_foreign(known, steps) and call.callee[0][0] != facts.LITERAL
        word = call.receiver or next(filter(str.isidentifier, reversed(call.callee[-3:-1])), "")
        given = _last_word(word)
        named = [each for each in found if _is_named_like(given, each)] if len(given) > 1 else []
        if call.name in self._rules.library_methods:
            is_given = any(step[0] == facts.PARAMETER for step in steps)
            return [] if is_foreign or is_given else list(filter(self._is_in_sight, named))
        if named:
            return named
        is_compound = _last_word(call.name) != call.name.rstrip("?!").lower()
        if is_compound and not is_foreign:
            return found
        is_only = len(found) == 1 and found[0].kind != "function" and not is_foreign
        return list(filter(self._is_in_sight, found)) if is_compound or is_only else []

    def _last_known(self, receiver: Expr, scope: Def | None) -> tuple[Value, Expr]:
        """The value of the longest start of an expression that has one, and the steps that follow."""
        resolver = self._resolver
        if receiver[0] != facts.UNKNOWN:
            for length in range(len(receiver), max(0, len(receiver) - _MAX_STEPS_BACK), -1):
                if value := resolver.settle(resolver.evaluate(receiver[:length], self._unit, scope)):
                    return value, receiver[length:]
        return None, receiver

    def _may_extend(self, method: Def, base: Def) -> bool:
        holder = self._resolver.members.holder(method)
        return holder is None or base in self._resolver.members.lineage(holder)

    def _without_overrides(self, methods: list[Def]) -> list[Def]:
        """Such a call is best described by the method that the others override."""
        members = self._resolver.members
        holders = {each: members.holder(each) for each in methods}
        bases = {*holders.values()}
        return [
            each for each, own in holders.items() if not own or bases.isdisjoint(members.lineage(own)[1:])
        ]

    def _is_in_sight(self, method: Def) -> bool:
        """Whether the file imports the method's, or a package that holds it, or shares its names."""
        unit, other = self._unit, method.unit
        sees_all = unit.language.namespaces == "global" or unit.language.relative_paths
        if sees_all or other is unit or other.path in self._imported:
            return True
        if unit.language.namespaces:
            return self._rules.imports_by_use or other.package == unit.package
        stems = (stem_of(path).rpartition("/") for path in self._imported)
        return any(
            stem in builtins.PACKAGE_FILES and other.path.startswith(folder + slash)
            for folder, slash, stem in stems
        )

    def _nearest(self, found: list[Def]) -> list[Def]:
        def closeness(each: Def) -> tuple[bool, bool, int]:
            other = each.unit.path
            return other == self._unit.path, other in self._imported, shared_depth(other, self._unit.path)

        ranked = sorted(found, key=closeness, reverse=True)
        cut = closeness(ranked[MAX_GUESSES])
        return [each for each in ranked[:MAX_GUESSES] if closeness(each) > cut]


def _may_be_meant(definition: Def) -> bool:
    is_callable = definition.kind in CALLABLE_KINDS or definition.kind == "field"
    return is_callable and not definition.flags & (_NEVER_GUESSED | facts.TEST)


def _is_whole(value: Instance) -> bool:
    """Whether only a subtype can have a member that its type lacks. A mixin may use its siblings'."""
    return value.of.kind in ("class", "interface", "enum") and not value.own


def _is_foreign(known: Value, steps: Expr) -> bool:
    """Whether the receiver comes out of another package, and not just through one of its containers or functions."""
    if isinstance(known, Outside):
        if steps and steps[0][0] == facts.PARAMETER:
            return True
        holds_any = known.name in _HOLDS_ANY
        return not holds_any and steps[:1] != (facts.CALL,)
    return isinstance(known, Space) or (isinstance(known, Returns) and isinstance(known.result, Outside))


@lru_cache(maxsize=4096)
def _last_word(name: str) -> str:
    return "".join(_WORD.findall(name)[-1:]).lower()


def _is_named_like(given: str, method: Def) -> bool:
    """As `req` and `last_request` are for a method of `HttpRequest`. A module's table is often just `M`."""
    owner = method.holder_name
    wanted = _last_word(owner if len(owner) > 1 else stem_of(method.unit.path))
    return given == wanted or (len(given) > 2 and wanted.startswith(given))
