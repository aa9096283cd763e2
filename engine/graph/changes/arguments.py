"""Calls that no longer fit the function that they call."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.fitting import (
    accepts,
    given,
    instead_of,
    is_unknown,
    misfit,
    renamed,
    signatures_of,
    wrong_literal,
)
from ctxdeck.engine.graph.changes.overloads import LostOverloads
from ctxdeck.engine.graph.changes.versions import Definition, FileChange, Source, title_of
from ctxdeck.engine.graph.tools.accounting import Line
from ctxdeck.engine.graph.tools.formatting import shortened
from ctxdeck.engine.graph.tools.mentions import mentions_in
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.walking import Hop, Walk
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.languages import LANGUAGES, Language, language_of
from ctxdeck.engine.syntax.model import Parameter, Signature


class Callee(NamedTuple):
    nodes: Sequence[Node]
    """Its overloads in the graph."""
    source: Source
    header: str
    before: list[Signature]
    after: list[Signature]


def callee_of(
    file: FileChange,
    old: Sequence[Definition],
    new: Sequence[Definition],
    nodes: Sequence[Node],
    renames: Mapping[str, str],
) -> Callee | None:
    """`old` and `new` are all the overloads of one function. A type that was only renamed is the same type."""

    def retyped(one: Signature) -> Signature:
        parameters = [replace(each, type=renamed(each.type, renames)) for each in one.parameters]
        return replace(one, parameters=parameters, returns=renamed(one.returns, renames))

    before, after = (list(map(retyped, signatures_of(each))) for each in (old, new))
    if any(one.symbol.flags & facts.PROPERTY for one in new):
        before, after = ([one for one in each if not one.parameters] for each in (before, after))
    if not before or not after or not nodes:
        return None
    source = Source(file.path, title_of(new[0].key))
    return Callee(nodes, source, new[-1].detail.signature, before, after)


def check_calls(findings: Findings, callee: Callee) -> None:
    change = _SignatureChange(findings, callee)
    if change.matters:
        change.check()


class _SignatureChange:
    def __init__(self, findings: Findings, callee: Callee) -> None:
        self._findings = findings
        self._callee = callee
        self._language = language = LANGUAGES[callee.nodes[0].language or ""]
        self._before, self._after = before, after = callee.before, callee.after
        self._reordered = _what_changed(before, after)
        self._retyped = [old for old in before if all(_other_types(old, new, language) for new in after)]
        is_narrower = any(all(_is_narrower(old, new, language) for new in after) for old in before)
        # Two may differ only in their type parameters, which a signature does not hold.
        old_shapes, shapes = list(map(_shape, before)), list(map(_shape, after))
        lost = [one for one in before if old_shapes.count(_shape(one)) > shapes.count(_shape(one))]
        self._lost_overloads = None
        if lost and all(one in old_shapes for one in shapes):
            self._lost_overloads = LostOverloads(findings.view, lost, after, language)
        self._has_lost_rest = _collects(lost) or not _collects(after)
        self._are_declared = before[0].is_declaration and not after[0].is_declaration
        self.matters = bool(self._reordered or self._retyped or is_narrower or self._lost_overloads)
        self._old_names = [] if self._reordered or self._retyped else _lost_names(before, after)

    def check(self) -> None:
        findings, nodes = self._findings, self._callee.nodes
        hops = Walk(findings.view, True).run_once(nodes)
        for hop in hops:
            for line, arguments in _calls(findings, hop, nodes[0]) if self._concerns(hop.path) else ():
                if arguments is None:
                    self._check_unseen((hop.path, line))
                else:
                    self._check_call((hop.path, line), arguments, is_resolved=hop.confidence == "resolved")
        account = findings.accountant.account(nodes, {site for hop in hops for site in hop.sites})
        for site in account.without_edges:
            self._check_unseen(site)
        lines = list(filter(self._is_at_risk, account.others.get("unknown_receivers", ())))
        findings.skip_unknown_receivers(account.name, self._callee.source.title, lines)
        if account.unread:
            findings.is_late()

    def _check_call(self, line: Line, arguments: list[str], *, is_resolved: bool) -> None:
        language, after = self._language, self._after
        problems = [misfit(one, arguments, language) for one in after]
        is_sure = is_resolved and language.checks_arity
        if all(problems):
            fitted = any(misfit(one, arguments, language) == "" for one in self._before)
            problem = f"{problems[0]}{self._header}" if len(after) == 1 else "has no such overload any more"
            # A guess that never fitted was a call of something else.
            if fitted or is_resolved:
                self._add(line, problem, certain=fitted and is_sure)
        elif self._retyped and (problem := wrong_literal(after, arguments, language)):
            self._add(line, problem, certain=is_sure and language.checks_types)
        elif self._findings.was_rewritten(*line):
            return
        elif not self._lost_overloads:
            self._add(line, self._doubt(arguments) if "" in problems else self._unseen)
        # A spread goes to an overload that collects it, if one is left.
        elif self._lost_overloads.may_matter(line, arguments) if "" in problems else self._has_lost_rest:
            self._add(line, self._unseen)

    def _check_unseen(self, line: Line) -> None:
        if self._is_at_risk(line):
            self._add(line, self._unseen)

    def _doubt(self, arguments: list[str] | None) -> str:
        """Why a call that still fits in number may be wrong."""
        for old in self._retyped:
            if arguments is None or misfit(old, arguments, self._language) == "":
                filled = {"", *(one.name for one, _ in given(old, arguments or [], self._language))}
                for name, text in _other_types(old, self._after[-1], self._language).items():
                    if arguments is None or name in filled:
                        return text
        return self._reordered

    def _is_at_risk(self, line: Line) -> bool:
        """A use whose arguments we cannot see. If only names changed, its file must still have one of them."""
        view = self._findings.view
        mentions = (one for name in self._old_names for one in mentions_in(view.index, line[0], name))
        is_spelt = not self._old_names or any(one.has("key", "quoted") for one in mentions)
        return is_spelt and self._concerns(line[0]) and not self._findings.was_rewritten(*line)

    def _concerns(self, path: str) -> bool:
        """Declared overloads are nothing to code that no checker reads."""
        user = LANGUAGES[language_of(path)]
        is_checked = bool(user.grammar) and (user.checks_arity or not self._language.checks_arity)
        return is_checked or not (self._lost_overloads or self._are_declared)

    @property
    def _unseen(self) -> str:
        if self._lost_overloads:
            return "has lost an overload that may have fitted"
        return self._doubt(None) or f"takes other arguments, and these uses were not checked{self._header}"

    @property
    def _header(self) -> str:
        return f"; it is now `{shortened(self._callee.header)}`" * (not self._lost_overloads)

    def _add(self, line: Line, problem: str, *, certain: bool = False) -> None:
        source = self._callee.source
        self._findings.add([line] * bool(problem), f"{source.title} {problem}", source, certain=certain)


def _collects(signatures: list[Signature]) -> bool:
    return any(each.collects for one in signatures for each in one.parameters)


def _shape(signature: Signature) -> object:
    return signature.parameters, signature.returns


def _lost_names(before: list[Signature], after: list[Signature]) -> list[str]:
    """The old names of those that were renamed, or that went and had to be named. Empty if more changed."""
    old, new = ([one for each in signatures for one in each.parameters] for signatures in (before, after))
    names = {one.name for one in new}
    gone = [one for one in old if not (one.by_position or one.collects or one.name in names)]
    if gone and [one for one in old if one not in gone] == new:
        return [one.name for one in gone]
    if [replace(one, name="") for one in old] != [replace(one, name="") for one in new]:
        return []
    return [one.name for one, other in zip(old, new, strict=True) if one.name != other.name]


def _calls(findings: Findings, hop: Hop, callee: Node) -> Iterator[tuple[int, list[str] | None]]:
    """Each line with its arguments, or with None if they are not on it."""
    for line, encoded, kind in hop.calls:
        arguments = msgspec.json.decode(encoded, type=list[str])
        if hop.type != "CALLS" or kind in ("indirect", "property"):
            yield line, None
            continue
        # `Base.method(self, x)` passes the object by hand.
        by_class = re.search(
            rf"\b[A-Z]\w*(?:\.|::){re.escape(callee.name)}\(", findings.view.source_line(hop.path, line)
        )
        passes_object = (
            by_class
            and arguments[:1] == ["self"]
            and re.search(r"\(&?(?:mut )?self\b", callee.signature or "")
        )
        yield line, arguments[bool(passes_object) :]


def _is_narrower(old: Signature, new: Signature, language: Language) -> bool:
    """Whether the new one refuses the shortest or the longest call of the old one, or one by names."""
    if {one.collects for one in old.parameters} - {one.collects for one in new.parameters} - {""}:
        return True
    parameters = [one for one in old.parameters if not one.collects]

    def call(chosen: list[Parameter], *, by_name: bool) -> list[str]:
        return [
            f"{one.name}=x" if not one.by_position or (by_name and one.by_name) else "x" for one in chosen
        ]

    calls = [
        call([one for one in parameters if not one.optional], by_name=False),
        call(parameters, by_name=False),
    ]
    # A default before a required parameter must be given too.
    required = [place for place, one in enumerate(parameters) if not one.optional and one.by_position]
    calls += [call(parameters[: place + 1], by_name=False) for place in required[-1:]]
    calls += [call(parameters, by_name=True)] * language.named_arguments
    return any(misfit(new, one, language) and not misfit(old, one, language) for one in calls)


def _what_changed(before: list[Signature], after: list[Signature]) -> str:
    """A change that may break a call whose arguments still fit in number and type."""
    if any(one.is_async for one in before) != any(one.is_async for one in after):
        return "is now async" if any(one.is_async for one in after) else "is no longer async"
    if len(before) == len(after) == 1:
        old, new = ([one.name for one in each[0].parameters if one.by_position] for each in (before, after))
        if any(name in new and new.index(name) != place for place, name in enumerate(old)):
            return "has its parameters in other places"
    return ""


def _other_types(old: Signature, new: Signature, language: Language) -> dict[str, str]:
    """What it takes less of and gives more of, by the old parameter's name. The result and a rest have none."""
    changes, by_name = {}, {one.name: one for one in new.parameters}
    lost_result = language.checks_types and not new.returns
    if not is_unknown(old.returns) and (
        lost_result or (new.returns and not accepts(old.returns, new.returns))
    ):
        changes[""] = f"now returns {instead_of(new.returns, old.returns)}"
    for one, at_its_place in itertools.zip_longest(old.parameters, new.parameters[: len(old.parameters)]):
        other = by_name.get(one.name) or (at_its_place if one.by_position else None)
        is_new_type = not is_unknown(one.type) or (language.checks_types and one.type)
        taken = other.type.removesuffix("[]" * bool(other.collects and not one.collects)) if other else ""
        if other and taken and is_new_type and not accepts(taken, one.type):
            text = f"now takes `{other.name}` as {instead_of(other.type, one.type)}"
            changes.setdefault("" if one.collects else one.name, text)
    return changes
