"""The members of a type: its own, those declared elsewhere for it, and those of its bases."""

from ctxdeck.engine.graph.resolution.builtins import NEUTRAL_BASES
from ctxdeck.engine.graph.resolution.project import MAX_NAMESAKES
from ctxdeck.engine.graph.resolution.rules import Evaluator
from ctxdeck.engine.graph.resolution.units import BASES, Def, plain_name
from ctxdeck.engine.graph.resolution.values import Either, Instance, Outside, Value, defs_of, one_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS

_UNDECLARED = facts.HIDDEN | facts.ASSIGNED


class Members:
    def __init__(self, resolver: Evaluator) -> None:
        self._resolver = resolver
        self._project = resolver.project

    def this(self, scope: Def | None) -> Def | None:
        """The type, or the object, that `this` means in a scope."""
        return self._resolver.rules(scope.unit).this(scope) if scope else None

    def holder(self, member: Def) -> Def | None:
        """What a member, or a block of them, belongs to."""
        if member.kind == "extension" or member.symbol.owner:
            return self._project.remember(("holder", member), self._declared_holder, member)
        outer = member.outer
        return self.holder(outer) if outer and outer.kind == "extension" else outer

    def _declared_holder(self, member: Def) -> Def | None:
        self._project.keys.add(member.key)
        resolver, unit = self._resolver, member.unit
        if member.symbol.owner == "this":
            return self.this(member.outer)
        if resolver.rules(unit).has_objects:
            return next(
                iter(defs_of(resolver.evaluate(tuple(member.symbol.owner.split(".")), unit, member.outer))),
                None,
            )
        value = resolver.types.of(member.symbol.owner or member.name, unit, member.outer)
        return value.of if isinstance(value, Instance) and value.of.kind in TYPE_KINDS else None

    def find(self, holder: Def, name: str, inherited_only: bool = False) -> Value:
        return self._project.remember(
            ("member", holder, name, inherited_only), self._find, holder, name, inherited_only
        )

    def _find(self, holder: Def, name: str, inherited_only: bool) -> Value:
        found: list[Def] = []
        rules = self._resolver.rules(holder.unit)
        gathers = holder.unit.language.overloads or rules.gathers_members
        for each in self.lineage(holder)[inherited_only:]:
            if isinstance(each, Def) and (own := self.own(each, name)):
                found += own
                # `self.x = ...` in a subclass says less than a property or method of a base.
                if not gathers and not all(member.flags & _UNDECLARED for member in found):
                    break
        if len(found) < 2:
            return rules.among_members(found)
        shown = [each for each in found if not (each.flags & facts.HIDDEN and each.kind in CALLABLE_KINDS)]
        return rules.among_members(shown or found)

    def own(self, holder: Def, name: str) -> list[Def]:
        unit = holder.unit
        self._project.keys.add(f"{unit.path}:{name}")
        found = holder.children.get(name) or []
        if found and holder.kind in CALLABLE_KINDS:
            found = [each for each in found if each.kind == "field"]
        elif found:
            found = [each for each in found if each.kind != "type_parameter"]
        if self._resolver.rules(unit).closed_types:
            return found
        return list(dict.fromkeys(found + self._elsewhere(holder, name)))

    def _elsewhere(self, holder: Def, name: str) -> list[Def]:
        nodes = self._project.named(name, f"{holder.unit.family}.{holder.name}")
        if len(nodes) > MAX_NAMESAKES:
            near = [node for node in nodes if self._project.path_of(node).startswith(holder.unit.folder)]
            nodes = near[:MAX_NAMESAKES]
        return [
            each
            for each in self._project.definitions(nodes)
            if self._same_type(
                each if name == BASES and each.kind != "extension" else self.holder(each), holder
            )
        ]

    def _same_type(self, one: Def | None, other: Def) -> bool:
        if one is other:
            return True
        if one is None or one.name != other.name:
            return False
        if one.unit is other.unit and one.outer is other.outer and self._resolver.rules(one.unit).has_objects:
            return True
        self._project.keys.update(around.key for each in (one, other) for around in each.outward())
        return bool(one.flags & other.flags & facts.OPEN) and one.qualified == other.qualified

    def extensions(self, family: str, type_name: str, name: str) -> Value:
        """Members that the project adds to a type from outside it."""
        spellings = dict.fromkeys((plain_name(type_name), plain_name(type_name).lower()))
        nodes = [node for each in spellings for node in self._project.named(name, f"{family}.{each}")]
        return one_of(
            [each for each in self._project.definitions(nodes[:MAX_NAMESAKES]) if self.holder(each) is None]
        )

    def bases(self, part: Def) -> list[Def | Outside]:
        """The bases written on one declaration. One that cannot be worked out is left out."""
        self._project.keys.update((part.key, part.value_key))
        resolver = self._resolver
        found: list[Def | Outside] = []
        for text in part.symbol.bases:
            value = resolver.types.of(text, part.unit, part.outer)
            if isinstance(value, Instance) and value.of is part:
                # `class Model(Model)` extends the import that it hides.
                links = part.unit.links.get(part.name)
                value = (
                    resolver.types.instance(resolver.rules(part.unit).follow(links[0], part.unit))
                    if links
                    else None
                )
            for each in value.values if isinstance(value, Either) else (value,):
                if isinstance(each, Instance) and each.of is not part:
                    found.append(each.of)
                elif isinstance(each, Outside) and each.name not in NEUTRAL_BASES:
                    found.append(each)
        return found

    def lineage(self, holder: Def) -> list[Def | Outside]:
        """A type and all its bases, in the order in which members are looked for."""
        return self._project.remember(("lineage", holder), self._lineage, holder) or [holder]

    def _lineage(self, holder: Def) -> list[Def | Outside]:
        rules = self._resolver.rules(holder.unit)
        parts = rules.parts(holder)
        order: list[Def | Outside] = list(parts)
        if rules.open_types or holder.flags & facts.OPEN:
            parts += [each for each in self._elsewhere(holder, BASES) if each is not holder]
        inherited: list[Def | Outside] = []
        for part in parts:
            bases = self.bases(part)
            for base in reversed(bases) if rules.last_base_first else bases:
                inherited += self.lineage(base) if isinstance(base, Def) else [base]
        # A base that several share comes after all of them.
        return order + [each for each in reversed(dict.fromkeys(reversed(inherited))) if each not in order]

    def has_outside_base(self, holder: Def) -> bool:
        return any(isinstance(each, Outside) for each in self.lineage(holder))
