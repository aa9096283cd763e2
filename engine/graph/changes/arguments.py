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
from ctxdeck.engine.graph.changes.versions import Definition, FileChange, Source, title_of
from ctxdeck.engine.graph.tools.formatting import shortened
from ctxdeck.engine.graph.tools.mentions import mentions_in
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.walking import Hop, Walk
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.languages import LANGUAGES, Language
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
    return Callee(nodes, Source(file.path, title_of(new[0].key)), new[-1].detail.signature, before, after)


def check_calls(findings: Findings, callee: Callee) -> None:
    nodes, source, header, before, after = callee
    view, language = findings.view, LANGUAGES[nodes[0].language or ""]
    reordered = _what_changed(before, after)
    retyped = [old for old in before if all(_other_types(old, new, language) for new in after)]
    is_narrower = any(all(_is_narrower(one, other, language) for other in after) for one in before)
    if not (reordered or retyped or is_narrower):
        return
    # An overload that went matters only to the calls that it fitted.
    is_lost = len(after) < len(before) and all(_shape(one) in map(_shape, before) for one in after)
    old_names = [] if reordered or retyped else _renamed_parameters(before, after)

    def add(path: str, line: int, problem: str, *, certain: bool = False) -> None:
        shows_header = len(after) == 1 and not is_lost and not problem.startswith(("now ", "is n"))
        now = f"; it is now `{shortened(header)}`" * shows_header
        findings.add([(path, line)], f"{source.title} {problem}{now}", source, certain=certain)

    def doubt(arguments: list[str] | None) -> str:
        for old in retyped:
            if arguments is None or misfit(old, arguments, language) == "":
                seen = arguments and {one.name for one, _ in given(old, arguments, language)}
                changes = _other_types(old, after[-1], language)
                if is_lost:
                    return "has lost an overload that may have fitted"
                if kept := [text for name, text in changes.items() if seen is None or name in ("", *seen)]:
                    return kept[0]
        return reordered

    def is_at_risk(path: str, line: int) -> bool:
        """A use whose arguments we cannot see. If only names changed, its file must still have one of them."""
        mentions = (one for name in old_names for one in mentions_in(view.index, path, name))
        is_spelt = not old_names or any(one.has("key", "quoted") for one in mentions)
        is_called = re.search(rf"{re.escape(nodes[0].name)}[(<]", view.source_line(path, line))
        # As a value, a function stands for its last overload.
        is_same_value = is_lost and not is_called and _shape(before[-1]) == _shape(after[-1])
        return is_spelt and not is_same_value and not findings.was_rewritten(path, line)

    unchecked = doubt(None) or "takes other arguments, and these uses were not checked"
    hops = Walk(view, True).run_once(nodes)
    for hop in hops:
        caller = LANGUAGES[view.index.files[hop.path].language] if hop.path in view.index.files else language
        if is_lost and language.checks_arity and not caller.checks_arity:
            continue
        for line, arguments in _calls(findings, hop, nodes[0]):
            fits = [misfit(one, arguments, language) for one in after] if arguments is not None else [None]
            is_sure = hop.confidence == "resolved" and language.checks_arity
            if arguments is None:
                add(hop.path, line, unchecked) if is_at_risk(hop.path, line) else None
            elif all(fits):
                fitted = any(misfit(one, arguments, language) == "" for one in before)
                problem = fits[0] if len(after) == 1 else "has no overload for these arguments any more"
                # A guess that never fitted was a call of something else.
                if fitted or hop.confidence == "resolved":
                    add(hop.path, line, problem or "", certain=fitted and is_sure)
            elif (problem := wrong_literal(after, arguments, language)) and retyped:
                add(hop.path, line, problem, certain=is_sure and language.checks_types)
            elif not findings.was_rewritten(hop.path, line):
                takes_spread = is_lost and not any(p.collects for one in retyped for p in one.parameters)
                takes_spread = takes_spread and any(p.collects for one in after for p in one.parameters)
                if problem := doubt(arguments) if "" in fits or takes_spread else unchecked:
                    add(hop.path, line, problem)
    account = findings.accountant.account(nodes, {site for hop in hops for site in hop.sites})
    for mention in account.likely:
        if is_at_risk(mention.path, mention.line):
            add(mention.path, mention.line, unchecked)
    lines = [one for one in account.others.get("unknown_receivers", ()) if is_at_risk(*one)]
    findings.skip_unknown_receivers(account.name, source.title, lines)
    if account.unread:
        findings.is_late()


def _shape(signature: Signature) -> object:
    return signature.parameters, signature.returns


def _renamed_parameters(before: list[Signature], after: list[Signature]) -> list[str]:
    """Their old names, if nothing else about the parameters changed."""
    old, new = ([one for each in signatures for one in each.parameters] for signatures in (before, after))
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
    calls += [call(parameters, by_name=True)] * language.named_arguments
    return any(misfit(new, arguments, language) for arguments in calls)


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
        if other and other.type and is_new_type and not accepts(other.type, one.type):
            text = f"now takes `{other.name}` as {instead_of(other.type, one.type)}"
            changes.setdefault("" if one.collects else one.name, text)
    return changes
