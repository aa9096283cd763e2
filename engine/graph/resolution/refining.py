"""What a test of its type, or `await`, makes of a value."""

import re

from ctxdeck.engine.graph.resolution.rules import Evaluator
from ctxdeck.engine.graph.resolution.type_text import read_type
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Either, Instance, Outside, Value, defs_of
from ctxdeck.engine.syntax import facts

_MAX_ALTERNATIVES = 64
_GUARDED = re.compile(r":\w+ is (.+)")
_TAG = re.compile(r"""["']([^"']*)["']""")
_PROMISES = ("Promise", "PromiseLike")
_FIRST = facts.PARAMETER + "0"


def narrowed(resolver: Evaluator, value: Value, test: str, unit: Unit, scope: Def | None) -> Value:
    """`test` is a type, a guard as `isRing()`, a tag's values as `kind=ring=dot`, or one it lacks as `!kind=bar`."""
    if "=" in test:
        key, *tags = test.split("=")
        return _with_tag(resolver, value, key, tags)
    if test.endswith("()"):
        tested = _guarded_type(resolver, resolver.evaluate((test[:-2],), unit, scope))
    else:
        tested = resolver.types.of(test, unit, scope)
    if isinstance(tested, Outside):
        # One of ours may extend a library's class, but hardly a built-in type such as `str`.
        is_built_in = tested.name.islower() and not isinstance(value, Outside)
        return tested if value is None or is_built_in else value
    if isinstance(tested, Either) and isinstance(value, Instance) and value.of.kind == "class":
        return Either((value, tested), False)
    if not (isinstance(tested, Instance) and isinstance(value, Instance)) or value.of.kind == "alias":
        return tested or value
    if tested.of in resolver.members.lineage(value.of):
        return value
    return tested if value.of in resolver.members.lineage(tested.of) else Either((tested, value), False)


def _guarded_type(resolver: Evaluator, guard: Value) -> Value:
    for function in defs_of(guard)[:1]:
        if found := _GUARDED.fullmatch(_declared(resolver, function)):
            tested = resolver.types.of(found[1], function.unit, function)
            # Its own type parameters stand for parts of what it was given.
            return None if isinstance(tested, Instance) and tested.of.outer is function else tested
    return None


def _with_tag(resolver: Evaluator, value: Value, key: str, tags: list[str]) -> Value:
    values, kept, is_excluded, key = [value], list[Value](), key[0] == "!", key.lstrip("!")
    for each in values:
        if len(values) > _MAX_ALTERNATIVES:
            return value
        if isinstance(each, Either) and each.is_union:
            values += each.values
        elif isinstance(each, Instance) and each.of.kind == "alias" and key not in each.of.children:
            resolver.project.keys.add(f"{each.of.unit.path}:{key}")
            inner = resolver.types.specialised(resolver.value_of(each.of), each)
            values += resolver.types.stands_for(each) or [inner]
        elif each:
            own = _tags_of(resolver, each, key)
            if not own or (own - {*tags} if is_excluded else own & {*tags}):
                kept.append(each)
    kept = list(dict.fromkeys(kept))
    return value if not kept else kept[0] if len(kept) == 1 else Either(tuple(kept), True)


def _tags_of(resolver: Evaluator, value: Value, key: str) -> set[str]:
    """Empty if it may have any."""
    for field in defs_of(resolver.member(value, key))[:1]:
        # An alias has one field for all the objects that it lists.
        is_shared = field.outer and read_type(_declared(resolver, field.outer)[1:]).form == "union"
        options = [
            _TAG.fullmatch(each.strip()) for each in _declared(resolver, field).lstrip(":| ").split("|")
        ]
        if not is_shared and all(options):
            return {each[1] for each in options if each}
    return set()


def awaited(resolver: Evaluator, value: Value) -> Value:
    """A plain promise stands for its result already. This is for one that has members of its own."""
    if not isinstance(value, Instance):
        return value
    result = resolver.project.remember(("awaited", value.of), _promised, resolver, value.of)
    return resolver.types.specialised(result, value) or value


def _promised(resolver: Evaluator, holder: Def) -> Value:
    unit, whole = holder.unit, read_type(_declared(resolver, holder)[1:])
    for part in map(read_type, whole.parts if whole.form == "intersection" else holder.symbol.bases):
        if part.form == "name" and part.path[-1] in _PROMISES and part.parts:
            return resolver.types.of(part.parts[0], unit, holder)
    if then := resolver.members.find(holder, "then"):
        return resolver.walk(then, (_FIRST, _FIRST), unit)
    steps = resolver.result(resolver.members.find(holder, "__await__"))
    return steps.arguments[-1] if isinstance(steps, Outside) and steps.arguments else None


def _declared(resolver: Evaluator, symbol: Def) -> str:
    """The start of its value, which for a declared type is `facts.TYPED` and its text."""
    resolver.project.keys.update((symbol.key, symbol.value_key))
    return "".join(symbol.symbol.value[:1])
