"""Chooses among functions of one name by the number and the types of a call's arguments."""

from collections.abc import Collection
from functools import reduce
from operator import or_

from ctxdeck.engine.graph.resolution.resolver import Resolver
from ctxdeck.engine.graph.resolution.units import Def, Unit, plain_name
from ctxdeck.engine.graph.resolution.values import LAMBDA, Instance, Outside, Returns, Value
from ctxdeck.engine.syntax.facts import Call

_LITERAL_TYPES = {
    "string": {"string", "charsequence", "string_view"},
    "char": {"char", "character"},
    "number": {"int", "long", "short", "double", "float", "integer", "decimal", "size_t", "byte", "number"},
    "bool": {"boolean", "bool"},
}
_FINAL_TYPES = set[str]().union(*_LITERAL_TYPES.values(), ("class",)) - {"charsequence", "number"}
_SUPERTYPES = {
    **dict.fromkeys(("list", "set"), ("collection", "iterable")),
    "collection": ("iterable",),
    "class": ("type",),
}
_MAX_SCORED = 32
_EXACT, _RELATED, _UNKNOWN, _WRONG = 3, 2, 0, -4


class Overloads:
    """The functions of one name, as one file sees them. There may be thousands, and as many calls."""

    def __init__(self, resolver: Resolver, defs: list[Def]) -> None:
        """`defs` has the nearest type's first, so an override hides what it replaces."""
        self._resolver = resolver
        resolver.project.keys.update(each.key for each in defs)
        distinct: dict[object, Def] = {}
        for each in defs:
            types = tuple(map(plain_name, each.symbol.parameter_types))
            earlier = distinct.setdefault((types, each.symbol.allowed), each)
            if earlier is not each and earlier.outer is each.outer:
                distinct[each] = each
        self._all = list(distinct.values())
        self._by_count: dict[int, list[Def]] = {}
        self._indexes: dict[int, dict[tuple[int, object], int]] = {}

    def best(self, call: Call, unit: Unit, scope: Def | None) -> list[Def]:
        resolver = self._resolver
        fitting = self._all if call.is_reference else self._taking(call.count)
        if len(fitting) == 1 or call.is_reference:
            return fitting
        placed = [resolver.settle(resolver.evaluate(expr, unit, scope)) for expr in call.values]
        placed, unplaced = resolver.rules(unit).arguments(call, placed)
        if len(fitting) > _MAX_SCORED:
            fitting = self._narrowed(call.count, placed)
            if len(fitting) > _MAX_SCORED:
                return fitting
        scores = [_score(resolver, each, placed, unplaced) for each in fitting]
        top = max(scores)
        best = [each for each, score in zip(fitting, scores, strict=True) if score == top]
        # One that needs no defaults or varargs wins, but only over those that an unknown argument suits as well.
        if exact := [each for each in best if each.symbol.allowed == call.count]:
            unknown = [at for at, value in enumerate(placed) if value is None]
            best = [each for each in best if each in exact or _differ_at(unknown, each, exact[0])]
        return [each for each in best if each.outer is best[0].outer]

    def _taking(self, count: int) -> list[Def]:
        if count not in self._by_count:
            # C++ keeps its default arguments on the prototype, so too few arguments rule nothing out at first.
            allowed = [each for each in self._all if count <= each.symbol.allowed] or self._all
            self._by_count[count] = [each for each in allowed if each.symbol.required <= count] or allowed
        return self._by_count[count]

    def _narrowed(self, count: int, placed: list[Value]) -> list[Def]:
        """Argument by argument, keeps those that take its type best. Stops at one more than can be scored."""
        fitting, index = self._taking(count), self._index(count)
        left = (1 << len(fitting)) - 1
        for at, given in enumerate(placed):
            for types in self._accepting(given):
                if taking := left & reduce(or_, (index.get((at, each), 0) for each in types), 0):
                    left = taking
                    break
        found: list[Def] = []
        while left and len(found) <= _MAX_SCORED:
            lowest = left & -left
            found.append(fitting[lowest.bit_length() - 1])
            left ^= lowest
        return found

    def _index(self, count: int) -> dict[tuple[int, object], int]:
        """For each position and type, a bit for each function that has such a parameter."""
        if count not in self._indexes:
            index = self._indexes[count] = {}
            for bit, function in enumerate(self._taking(count)):
                for at, wanted in enumerate(_wanted(self._resolver, function)):
                    key = at, _type_key(wanted)
                    index[key] = index.get(key, 0) | 1 << bit
        return self._indexes[count]

    def _accepting(self, given: Value) -> list[Collection[object]]:
        """The types of parameter that take a value, from the best fit to a parameter of unknown type."""
        key = _type_key(given)
        if isinstance(key, Def):
            lineage = self._resolver.members.lineage(key)
            return [[key], [each if isinstance(each, Def) else each.name.lower() for each in lineage], [None]]
        return [[key], _LITERAL_TYPES.get(key) or _SUPERTYPES.get(key, ()), [None]] if key else []


def _type_key(value: Value) -> Def | str | None:
    if isinstance(value, Instance) and value.of.kind != "type_parameter":
        return value.of
    return value.name.lower() or None if isinstance(value, Outside) else None


def _wanted(resolver: Resolver, function: Def) -> list[Value]:
    texts = function.symbol.parameter_types
    return [resolver.types.of(text, function.unit, function) if text else None for text in texts]


def _differ_at(positions: list[int], one: Def, other: Def) -> bool:
    pairs = enumerate(zip(one.symbol.parameter_types, other.symbol.parameter_types, strict=False))
    return any(at in positions and a and b and plain_name(a) != plain_name(b) for at, (a, b) in pairs)


def _score(resolver: Resolver, function: Def, placed: list[Value], unplaced: list[Value]) -> int:
    """An argument whose place is not known counts by the parameter that suits it best."""
    wanted = _wanted(resolver, function)
    rest = wanted[min(len(placed), len(wanted) - 1) :]
    return sum(_fit(resolver, *pair) for pair in zip(wanted, placed, strict=False)) + sum(
        max((_fit(resolver, each, given) for each in rest), default=_UNKNOWN) for given in unplaced
    )


def _fit(resolver: Resolver, wanted: Value, given: Value) -> int:
    if isinstance(wanted, Instance) and wanted.of.kind != "type_parameter":
        if isinstance(given, Instance) and given.of.kind != "type_parameter":
            if given.of is wanted.of:
                return _EXACT
            return _RELATED if wanted.of in resolver.members.lineage(given.of) else _WRONG
        return _WRONG if isinstance(given, Outside) and given.name not in ("", "Function") else _UNKNOWN
    if isinstance(wanted, Returns) and given == LAMBDA:
        return _EXACT
    if not isinstance(wanted, Outside):
        return _UNKNOWN
    if isinstance(given, Instance):
        outside = [each.name for each in resolver.members.lineage(given.of) if isinstance(each, Outside)]
        if wanted.name in outside:
            return _RELATED
        return _UNKNOWN if outside and wanted.name.lower() not in _FINAL_TYPES else _WRONG
    if not isinstance(given, Outside):
        return _UNKNOWN
    wanted_name, given_name = wanted.name.lower(), given.name.lower()
    if wanted_name == given_name:
        return _EXACT
    if wanted_name in _SUPERTYPES.get(given_name, ()):
        return _RELATED
    if given_name in _LITERAL_TYPES:
        return _RELATED if wanted_name in _LITERAL_TYPES[given_name] else _WRONG
    if not given_name:
        return _UNKNOWN
    # One outside type may well extend another, but not one of the simple ones.
    return _WRONG if any(wanted_name in names for names in _LITERAL_TYPES.values()) else _UNKNOWN
