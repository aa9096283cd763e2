"""Types that no longer fit their bases and interfaces, because a member came, went or changed."""

import re
from collections.abc import Sequence

from ctxdeck.engine.graph.changes.comparing import SymbolChange
from ctxdeck.engine.graph.changes.constructors import check_lost_constructor
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.fitting import accepts
from ctxdeck.engine.graph.changes.interfaces import holders_of, method_names, uses_as, uses_as_outside
from ctxdeck.engine.graph.changes.keys import is_required_key
from ctxdeck.engine.graph.changes.special_methods import implicit_uses
from ctxdeck.engine.graph.changes.users import first_uses
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.resolution.values import Outside
from ctxdeck.engine.graph.tools.mentions import files_with, mentions_in
from ctxdeck.engine.graph.tools.nodes import TYPES, Node, sql_list
from ctxdeck.engine.graph.tools.walking import Walk, with_sources, with_targets
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.languages import LANGUAGES
from ctxdeck.engine.workspace.listing import parent_of

_BASES = ("INHERITS", "IMPLEMENTS")
_ABSTRACT = re.compile(r"\babstract|= 0$")
_OVERRIDES = re.compile(r"\b[oO]verride\b")


class Contracts:
    """For the change of one member."""

    def __init__(
        self, findings: Findings, change: SymbolChange, owner: Node, predecessor: SymbolChange | None
    ) -> None:
        self._predecessor = predecessor
        self._findings = findings
        self._view = findings.view
        self._change = change
        self._owner = owner
        self._name = change.definition.key[-1]
        self._rules = rules_of(owner.language or "")
        self._is_structural = self._rules.structural_interfaces

    def check(self) -> None:
        change, owner = self._change, self._owner
        is_constructor = change.definition.symbol.kind == "constructor" or (
            self._name in LANGUAGES[owner.language or ""].constructors.split()
        )
        old, new, optional = change.old, change.new, f"{self._name}?"
        is_field = change.definition.symbol.kind == "field" and self._is_structural
        if is_field and not (old and new) and not change.successor and not self._predecessor:
            self._check_positional_literals()
        if is_constructor:
            if change.change == "deleted" and not any(
                one.is_constructor for one in self._view.members(owner)
            ):
                check_lost_constructor(self._findings, change, owner)
        elif change.change == "deleted":
            if not (member := self._member(owner)):
                self._check_removed()
            elif member.assigned:
                self._check_undeclared(member)
        elif not old or (new and optional in old.detail.signature and optional not in new.detail.signature):
            self._check_added()
        else:
            self._check_arity()

    def _check_removed(self) -> None:
        owner, title, name = self._owner, self._change.title, self._name
        inherited = [one for base in self._bases(owner) if (one := self._member(base))]
        required = [one for one in inherited if self._is_required(one)]
        if required and len(required) == len(inherited) and owner.label != "Interface":
            cause = f"{owner.title} no longer implements {required[0].title}"
            self._add(
                owner, cause, certain=not self._is_structural and not _ABSTRACT.search(owner.signature or "")
            )
            self._add_users(owner, cause, as_one_of=[self._view.node(one.parent_id) for one in required])
        elif inherited and self._change.successor:
            self._add(owner, f"{title} was renamed, and no longer overrides {inherited[0].title}")
        elif inherited and self._differs_from(inherited[0]):
            cause = f"{title} went, and {inherited[0].title}, which takes over, is declared otherwise"
            self._add(owner, cause)
            self._add_users(owner, cause)
        elif self._is_structural:
            self._check_outside_interfaces()
        elif not inherited:
            if name.startswith("__") and name.endswith("__"):
                is_derived = self._findings.meanings.has_outside_base(owner)
                lines = [owner.site, *implicit_uses(self._view, owner, name, has_outside_base=is_derived)]
                cause = f"{title} went, which the language uses without naming it"
                self._findings.add(lines, cause, self._change.source)
            elif self._may_be_used_from_outside():
                self._add(owner, f"{title} went, and a base outside the project may use it")
            for other in filter(None, map(self._member, self._subtypes(owner))):
                is_marked = bool(_OVERRIDES.search(f"{other.signature} {other.decorators}"))
                if is_marked or (self._change.successor and other.label == "Method"):
                    self._add(other, f"{title} went, and is still overridden", certain=is_marked)

    def _check_outside_interfaces(self) -> None:
        owner, old = self._owner, self._change.definition
        if owner.label == "Interface" or old.symbol.kind != "method" or old.detail.visibility != "public":
            return
        lines = uses_as_outside(self._view, owner, self._name, old.detail.parameter_count)
        if lines is not None:
            cause = f"{self._change.title} went, and {owner.title} may be used as an interface that has it"
            self._findings.add([owner.site, *lines], cause, self._change.source)

    def _check_positional_literals(self) -> None:
        """They give every field, in order."""
        view, change = self._view, self._change
        by_position = re.compile(rf"""\b{re.escape(self._owner.name)}\{{(?:"[^"]*"|[^:"{{}}])+[,}}]""")
        for hop in Walk(view, True, ("CALLS",)).run_once([self._owner]):
            lines = [one for one in hop.sites if by_position.search(view.source_line(*one))]
            lines = [one for one in lines if not self._findings.was_rewritten(*one)]
            cause = f"{change.title} was {change.change}, and these give the fields by position"
            self._findings.add(lines, cause, change.source, certain=hop.confidence == "resolved")

    def _differs_from(self, inherited: Node) -> bool:
        old = self._change.definition.detail
        is_retyped = old.declared_type and not accepts(
            old.declared_type, inherited.return_type or old.declared_type
        )
        return bool(is_retyped) or (old.parameters or "[]") != (inherited.params or "[]")

    def _check_undeclared(self, field: Node) -> None:
        """The graph still has a field that is assigned to, so its uses resolve."""
        owner = self._owner
        must_be_declared = LANGUAGES[owner.language or ""].declares_fields or self._name.startswith("#")
        if must_be_declared and not any(map(self._member, self._bases(owner))):
            cause = f"{self._change.title} is no longer declared"
            is_sure = not self._may_be_used_from_outside()
            self._add(field, cause, certain=is_sure)
            for hop in Walk(self._view, True, ("CALLS", "REFERENCES")).run_once([field]):
                certain = is_sure and hop.confidence == "resolved"
                self._findings.add(hop.sites, cause, self._change.source, certain=certain)

    def _may_be_used_from_outside(self) -> bool:
        owner, old = self._owner, self._change.definition
        calls_base = re.search(rf"\bsuper\b.*\.{re.escape(self._name)}\b", "\n".join(old.own_lines))
        if owner.label in ("Interface", "Type") or (old.detail.visibility == "private" and not calls_base):
            return False
        outside = (one for one in self._findings.meanings.bases(owner) if isinstance(one, Outside))
        return any(self._rules.base_may_use(one.name, self._name) for one in outside)

    def _check_added(self) -> None:
        owner, member = self._owner, self._member(self._owner)
        is_field = member is not None and member.label == "Field" and owner.label == "Class"
        if is_field and self._rules.complete_literals:
            self._add_literals(f"{owner.title} now requires `{self._name}`", "CALLS")
        if is_field and member and is_required_key(self._view, owner, member):
            self._add_literals(f"{owner.title} now requires `{self._name}`", "CALLS", "REFERENCES")
        if not member or not self._is_required(member):
            return
        cause = f"{owner.title} now requires `{self._name}`"
        for subtype in self._subtypes(owner):
            found = [one for each in (subtype, *self._bases(subtype)) if (one := self._member(each))]
            is_partial = f"Partial<{owner.name}" in (subtype.signature or "")
            if subtype.label != "Interface" and not is_partial and all(map(self._is_required, found)):
                is_concrete = not self._is_structural and not _ABSTRACT.search(subtype.signature or "")
                self._add(subtype, cause, certain=is_concrete and not self._subtypes(subtype))
                self._add_users(subtype, cause, as_one_of=[owner])
        if self._rules.has_objects and owner.label != "Class" and not self._was_renamed_everywhere():
            # Most uses of a type only receive its values.
            makes = r"\bsatisfies NAME\b|: (?:(?!Partial)\w+<)*NAME\b(?:<.*>|[\[\]>])* *[={]"
            # An assertion lets an object lack a member, but not have another in its place.
            makes += r"|\bas NAME\b" * bool(self._predecessor)
            self._add_literals(cause, "REFERENCES", written=makes)
            if first_uses(self._view, with_sources(self._view, owner, "INHERITS")):
                self._findings.skip(
                    "Required members that objects which are passed on may lack", member.title
                )

    def _was_renamed_everywhere(self) -> bool:
        """Then the objects that had the old member have the new one."""
        if not (old := self._predecessor):
            return False
        index, name = self._view.index, old.definition.key[-1]
        paths = filter(self._findings.accountant.is_parsed, files_with(index, name))
        return all(one.has("comment") for path in paths for one in mentions_in(index, path, name))

    def _add_literals(self, cause: str, *types: str, written: str = "") -> None:
        """Those in functions that do not name the new field."""
        view, owners = self._view, with_sources(self._view, self._owner, "INHERITS")
        form = re.compile(written.replace("NAME", f"(?:{'|'.join(re.escape(one.name) for one in owners)})"))
        for hop in Walk(view, True, types).run_once(owners):
            maker, mentions = view.node(hop.id), mentions_in(view.index, hop.path, self._name)
            if not any(maker.start_line <= one.line <= maker.end_line for one in mentions):
                lines = [
                    (hop.path, line) for line, _, kind in hop.calls if kind not in (facts.IMPORT, facts.BASE)
                ]
                lines = [one for one in lines if form.search(view.source_line(*one))]
                self._findings.add(lines, cause, self._change.source)

    def _check_arity(self) -> None:
        old, new = self._change.old, self._change.new
        assert old and new
        was, now = old.detail.parameter_count, new.detail.parameter_count
        subtypes = self._subtypes(self._owner) if now > was or self._is_structural else []
        for relative in (*subtypes, *self._bases(self._owner)) if was != now else ():
            other = self._member(relative)
            if (
                other
                and other.param_count == was
                and not re.search(r"[(,] ?(?:\*|\.\.\.)\w", other.signature or "")
            ):
                parameters = new.signatures[-1].parameters if new.signatures else []
                only_grew = now > was and all(one.optional or one.collects for one in parameters[was - now :])
                if relative in subtypes or not only_grew or self._is_structural:
                    self._add(other, f"{self._change.title} has other parameters than {other.title} now")

    def _bases(self, node: Node) -> list[Node]:
        declared = with_targets(self._view, node, *_BASES)[1:]
        if (
            not self._is_structural
            or node.label == "Interface"
            or self._change.definition.symbol.kind != "method"
        ):
            return declared
        names = method_names(self._view, node) | {self._name}
        holders = holders_of(self._view, self._name, node.language)
        return declared + [
            one for one in holders if one.label == "Interface" and method_names(self._view, one) <= names
        ]

    def _subtypes(self, node: Node) -> list[Node]:
        declared = with_sources(self._view, node, *_BASES)[1:]
        if not self._is_structural or node.label != "Interface":
            return declared
        # Those that met the interface before have no edge now.
        old = self._change.file.old.by_key
        names = {key[-1] for key in old if key[:-1] == self._change.definition.key[:-1]}
        holders = holders_of(self._view, max(sorted(names), key=len), node.language) if names else []
        return [one for one in holders if one.label != "Interface" and names <= method_names(self._view, one)]

    def _member(self, node: Node) -> Node | None:
        return next((one for one in self._view.members(node) if one.name == self._name), None)

    def _is_required(self, member: Node) -> bool:
        """Whether it is only declared, so that each subtype must have its own."""
        signature = member.signature or ""
        if _ABSTRACT.search(f"{member.decorators} {signature}"):
            return True
        parent = self._view.node(member.parent_id)
        if parent.label not in ("Interface", "Type") or f"{member.name}?" in signature:
            return False
        last_line = self._view.source_line(member.file_path, member.end_line)
        has_body = member.label == "Method" and last_line.endswith("}")
        is_constant = member.label == "Field" and "=" in signature.replace("=>", "")
        return (self._is_structural and parent.label == "Interface") or not (has_body or is_constant)

    def _add(self, node: Node, cause: str, *, certain: bool = False) -> None:
        self._findings.add([node.site], cause, self._change.source, certain=certain)

    def _add_users(self, node: Node, cause: str, as_one_of: Sequence[Node] = ()) -> None:
        view = self._view
        if self._is_structural and as_one_of:
            lines = uses_as(view, node, as_one_of)
        else:
            lines = first_uses(view, with_sources(view, node, "INHERITS"))
        self._findings.add(lines, cause, self._change.source)


def check_contracts(findings: Findings, change: SymbolChange, predecessor: SymbolChange | None) -> None:
    """`predecessor` was renamed to it. A member of a type that came or went as a whole has no contract to break."""
    key, file = change.definition.key, change.file
    if len(key) < 2 or change.definition.symbol.kind not in ("method", "field", "constructor"):
        return
    old, new = change.old, change.new
    if old and new and old.detail.signature == new.detail.signature and old.has_header_of(new):
        return
    if change.change == "added" and key[:-1] not in file.old.by_key:
        return
    owners = findings.view.nodes(f"name = ? AND +label IN {sql_list(TYPES)}", key[-2])
    is_declared_apart = bool(change.definition.symbol.owner)
    for owner in owners:
        in_folder = is_declared_apart and parent_of(owner.file_path) == parent_of(file.path)
        if owner.file_path == file.path or in_folder:
            Contracts(findings, change, owner, predecessor).check()
