"""Calls that no longer fit the function that they call."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.versions import Definition, FileChange, Source, title_of
from ctxdeck.engine.graph.tools.formatting import shortened
from ctxdeck.engine.graph.tools.mentions import mentions_in
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.walking import Hop, Walk
from ctxdeck.engine.syntax.calls import MAX_ARGUMENTS
from ctxdeck.engine.syntax.languages import LANGUAGES, Language
from ctxdeck.engine.syntax.model import Parameter, Signature

_NAMED = re.compile(r"\$?(\w+)\s*(?:=(?![=>~])|:(?!:))")
_WORD = re.compile(r"\w+")
_SPREAD = re.compile(r"\*\*|\.\.\.|.*\.\.\.\Z")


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
    before, after = _signatures(old), _signatures(new)
    if not before or not after or not nodes:
        return None

    def renamed(text: str) -> str:
        return _WORD.sub(lambda word: renames.get(word[0], word[0]), text)

    def retyped(one: Signature) -> Signature:
        parameters = [replace(each, type=renamed(each.type)) for each in one.parameters]
        return replace(one, parameters=parameters, returns=renamed(one.returns))

    header, source = new[-1].detail.signature, Source(file.path, title_of(new[0].key))
    return Callee(nodes, source, header, list(map(retyped, before)), list(map(retyped, after)))


def check_calls(findings: Findings, callee: Callee) -> None:
    nodes, source, header, before, after = callee
    language, files = LANGUAGES[nodes[0].language or ""], {one.path: one for one in findings.files}
    doubt = _what_changed(before, after, language)
    is_narrower = any(all(_is_narrower(one, other, language) for other in after) for one in before)
    if not doubt and not is_narrower:
        return
    now = shortened(header)

    def add(path: str, line: int, problem: str, *, certain: bool = False) -> None:
        findings.add([(path, line)], f"{source.title} {problem}; it is now `{now}`", source, certain=certain)

    def was_rewritten(path: str, line: int) -> bool:
        other = files.get(path)
        return other is not None and findings.view.source_line(path, line) not in map(
            str.strip, other.old.lines
        )

    old_names = [] if doubt else _renamed_parameters(before, after)

    def is_at_risk(path: str, line: int) -> bool:
        """A use whose arguments we cannot see. If only names changed, its file must still have one of them."""
        mentions = (one for name in old_names for one in mentions_in(findings.view.index, path, name))
        is_spelt = not old_names or any(one.has("key", "quoted") for one in mentions)
        return is_spelt and not was_rewritten(path, line)

    unchecked = doubt or "takes other arguments, and these uses were not checked"
    hops = Walk(findings.view, True).run_once(nodes)
    for hop in hops:
        for line, arguments in _calls(findings, hop, nodes[0]):
            fits_now = (
                [_misfit(one, arguments, language) for one in after] if arguments is not None else [None]
            )
            if "" in fits_now:
                if doubt and not was_rewritten(hop.path, line):
                    add(hop.path, line, doubt)
            elif arguments is not None and (problem := fits_now[0]):
                fitted = any(_misfit(one, arguments, language) == "" for one in before)
                is_sure = fitted and hop.confidence == "resolved" and language.checks_arity
                add(hop.path, line, problem, certain=is_sure)
            elif is_at_risk(hop.path, line) if arguments is None else not was_rewritten(hop.path, line):
                add(hop.path, line, unchecked)
    account = findings.accountant.account(nodes, {site for hop in hops for site in hop.sites})
    for mention in account.likely:
        if is_at_risk(mention.path, mention.line):
            add(mention.path, mention.line, unchecked)
    lines = [one for one in account.others.get("unknown_receivers", ()) if is_at_risk(*one)]
    findings.skip_unknown_receivers(account.name, source.title, lines)
    if account.unread:
        findings.is_late()


def _renamed_parameters(before: list[Signature], after: list[Signature]) -> list[str]:
    """Their old names, if nothing else about the parameters changed."""
    old, new = ([one for each in signatures for one in each.parameters] for signatures in (before, after))
    if [replace(one, name="") for one in old] != [replace(one, name="") for one in new]:
        return []
    return [one.name for one, other in zip(old, new, strict=True) if one.name != other.name]


def _signatures(definitions: Sequence[Definition]) -> list[Signature]:
    """Without the parameter that receives the object, which no call passes."""
    found = []
    for one in definitions:
        extra = (
            max(0, len(one.signatures[-1].parameters) - one.detail.parameter_count) if one.signatures else 0
        )
        found += [replace(each, parameters=each.parameters[extra:]) for each in one.signatures]
    return found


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


def _misfit(signature: Signature, arguments: list[str], language: Language) -> str | None:
    """Why the arguments do not fit. Empty if they do, and None if a spread or a cut hides the answer."""
    parameters = [one for one in signature.parameters if not one.collects]
    collects = {one.collects for one in signature.parameters}
    is_hidden = len(arguments) >= MAX_ARGUMENTS
    names, count = [], 0
    for text in arguments:
        if _SPREAD.match(text) or (text.startswith("*") and language.star_spreads):
            is_hidden = True
        elif language.named_arguments and (named := _NAMED.match(text)):
            names.append(named[1])
        else:
            count += 1
    positional = [one for one in parameters if one.by_position]
    if count > len(positional) and "positional" not in collects:
        return f"takes at most {counted(len(positional), 'positional argument')}"
    left = [one for one in parameters if not any(one is filled for filled in positional[:count])]
    for name in names:
        if not any(one.name == name and one.by_name for one in left) and "named" not in collects:
            taken = any(one.name == name for one in positional[:count])
            return f"gets `{name}` twice" if taken else f"has no parameter `{name}`"
    if is_hidden:
        return None
    return next((f"needs `{one.name}`" for one in left if not one.optional and one.name not in names), "")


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
    return any(_misfit(new, arguments, language) for arguments in calls)


def _what_changed(before: list[Signature], after: list[Signature], language: Language) -> str:
    """A change that may break a call whose arguments still fit in number."""
    if any(one.is_async for one in before) != any(one.is_async for one in after):
        return "is now async" if any(one.is_async for one in after) else "is no longer async"
    if len(before) == len(after) == 1:
        old, new = ([one.name for one in each[0].parameters if one.by_position] for each in (before, after))
        if any(name in new and new.index(name) != place for place, name in enumerate(old)):
            return "has its parameters in other places"

    def keeps_types(old: Signature, new: Signature) -> bool:
        pairs = [(one.type, other.type) for one, other in zip(old.parameters, new.parameters, strict=False)]
        return all(one == other or not one for one, other in [*pairs, (old.returns, new.returns)])

    is_retyped = not all(any(keeps_types(old, new) for new in after) for old in before)
    return "has other types, which were not checked" if is_retyped and language.checks_types else ""
