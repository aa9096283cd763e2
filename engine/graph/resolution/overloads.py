"""Chooses among functions of one name by the number and the types of a call's arguments."""

from ctxdeck.engine.graph.resolution.resolver import Resolver
from ctxdeck.engine.graph.resolution.units import Def, Unit, plain_name
from ctxdeck.engine.graph.resolution.values import Instance, Outside, Value
from ctxdeck.engine.syntax.facts import Call

_LITERAL_TYPES = {
    "string": {"string", "charsequence", "char", "string_view"},
    "number": {"int", "long", "short", "double", "float", "integer", "decimal", "size_t", "byte", "number"},
    "bool": {"boolean", "bool"},
}
_EXACT, _RELATED, _UNKNOWN, _WRONG = 3, 2, 0, -4


def best_overloads(
    resolver: Resolver, defs: list[Def], call: Call, unit: Unit, scope: Def | None
) -> list[Def]:
    """Those that fit best. `defs` has the nearest type's first, so an override hides what it replaces."""
    resolver.project.keys.update(each.key for each in defs)
    distinct: dict[object, Def] = {}
    for each in defs:
        types = tuple(map(plain_name, each.symbol.parameter_types))
        earlier = distinct.setdefault((types, each.symbol.allowed), each)
        if earlier is not each and earlier.outer is each.outer:
            distinct[each] = each
    fitting = list(distinct.values())
    if not call.is_reference:
        # C++ keeps its default arguments on the prototype, so too few arguments rule nothing out at first.
        allowed = [each for each in fitting if call.count <= each.symbol.allowed] or fitting
        fitting = [each for each in allowed if each.symbol.required <= call.count] or allowed
    if len(fitting) == 1 or call.is_reference:
        return fitting
    arguments = [resolver.settle(resolver.evaluate(expr, unit, scope)) for expr in call.values]
    scores = [(_score(resolver, each, arguments), each.symbol.allowed == call.count) for each in fitting]
    best = [each for each, score in zip(fitting, scores, strict=True) if score == max(scores)]
    return [each for each in best if each.outer is best[0].outer]


def _score(resolver: Resolver, function: Def, arguments: list[Value]) -> int:
    pairs = zip(function.symbol.parameter_types, arguments, strict=False)
    return sum(
        _fit(resolver, resolver.types.of(text, function.unit, function), given)
        for text, given in pairs
        if text
    )


def _fit(resolver: Resolver, wanted: Value, given: Value) -> int:
    if isinstance(wanted, Instance) and wanted.of.kind != "type_parameter":
        if isinstance(given, Instance) and given.of.kind != "type_parameter":
            if given.of is wanted.of:
                return _EXACT
            return _RELATED if wanted.of in resolver.members.lineage(given.of) else _WRONG
        return _WRONG if isinstance(given, Outside) and given.name not in ("", "Function") else _UNKNOWN
    if not isinstance(wanted, Outside):
        return _UNKNOWN
    if isinstance(given, Instance):
        outside = [each.name for each in resolver.members.lineage(given.of) if isinstance(each, Outside)]
        return _RELATED if wanted.name in outside else _UNKNOWN if outside else _WRONG
    if not isinstance(given, Outside):
        return _UNKNOWN
    wanted_name, given_name = wanted.name.lower(), given.name.lower()
    if wanted_name == given_name:
        return _EXACT
    if given_name in _LITERAL_TYPES:
        return _RELATED if wanted_name in _LITERAL_TYPES[given_name] else _WRONG
    if not given_name:
        return _UNKNOWN
    # One outside type may well extend another, but not one of the simple ones.
    return _WRONG if any(wanted_name in names for names in _LITERAL_TYPES.values()) else _UNKNOWN
