"""How likely `value.name` is to be one type's member, where the type of the value is not known.

Each type that has such a member is scored by what speaks for it, and so is the chance that it is none of them. The
scores are logarithms of odds, so a line that suits a namesake better is not a possible use of the subject.
"""

import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ctxdeck.engine.graph.resolution.builtins import COMMON_FIELDS
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.tools.likelihood import OWN_OBJECT, is_distinctive
from ctxdeck.engine.graph.tools.meanings import Meanings, Receiver
from ctxdeck.engine.graph.tools.mentions import Mention
from ctxdeck.engine.graph.tools.nodes import CALLABLES, Node
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.index.terms import parts_of
from ctxdeck.engine.syntax.languages import LANGUAGES
from ctxdeck.engine.syntax.scopes import TYPE_KINDS

MIN_CHANCE = 0.2
LINES_AROUND = 40
MAX_OTHER_MEMBERS = 6
CLOSEST_RIVALS = 6

Evidence = dict[str, float]

# Rounded from a logistic fit to the oracles of `benchmarks.call_edges`. Those for literals, and for library and unique
# names, are set by reasoning.
WEIGHTS: Evidence = {
    # That it is no member of the project's. The first four are what is known of the receiver.
    "unknown": 1.5,
    "ours": 4.5,
    "outside_result": 4.5,
    "literal": 6,
    "library_name": 2.5,
    "unique_method": -3,
    "common_name": 1.5,
    "distinctive_name": -1,
    "unique_name": -3,
    "call": 0.7,
    "other_members": 1,
    # That it is one member.
    "imported": 1.2,
    "owner_in_file": 0.9,
    "owner_nearby": 1.1,
    "owner_beside_receiver": 2.2,
    "receiver_like_owner": 1,
    "receiver_seen": 2.5,
    "receiver_seen_here": 0.6,
    "receiver_never_seen": -0.4,
    "uses": 0.5,
    "other_test": -2.5,
    "method_not_called": -0.3,
    "field_called": -2.5,
    "has_others": 0.9,
    "lacks_others": -0.9,
    "object_key": -4,
}

_OF_RECEIVER = ("owner_beside_receiver", "receiver_like_owner", "receiver_seen", "has_others")
_WORD = re.compile(r"[\w$]+")


class Access(NamedTuple):
    mention: Mention
    word: str
    """The one before the dot."""
    receiver: Receiver
    is_call: bool = False


class _Context(NamedTuple):
    """The code around an access."""

    words: set[str]
    beside_receiver: set[str]
    """The words on the earlier lines that have the receiver, such as its declaration or a test of its type."""
    other_members: list[str]


class Receivers:
    def __init__(self, view: View, meanings: Meanings, subject: Node, rivals: Sequence[Node]) -> None:
        self._view = view
        self._meanings = meanings
        self.candidates = [
            subject,
            *{one.qualified_name: one for one in rivals if one.label in ("Method", "Field")}.values(),
        ]
        self._uses: Counter[tuple[int, str, str]] = Counter()
        self._used_by = functools.cache(self._files_used_by)
        self._has_word = functools.cache(self._find_word)
        self._text = functools.lru_cache(1)(view.index.text)

    def learn(self, mention: Mention, targets: Iterable[int]) -> None:
        """From a line on which the name is resolved."""
        words = {"", *(one.receiver for one in mention.occurrences if one.form == "member")}
        self._uses.update(itertools.product(targets, ("", mention.path), words - {*OWN_OBJECT}))

    def is_narrowed(self, access: Access) -> bool:
        """Whether the subject's type is named beside the receiver, as in `isinstance(error, Timeout)`."""
        word, owner = re.escape(access.word), re.escape(self.candidates[0].parent_class or " ")
        test = re.compile(
            rf"(?:isinstance\({word}, .*|\b{word}\)?[ .](?:instanceof|is|is_a\?|toBeInstanceOf)[ (]\S*)\b{owner}\b"
            rf"|\bis{owner}\({word}\)"
        )
        lines = self._view.index.lines(access.mention.path)[self._span(access)[0] - 1 : access.mention.line]
        return bool(access.word and test.search("\n".join(lines)))

    def is_likely(self, access: Access) -> bool:
        context, (subject, *rivals) = self.context(access), self.candidates
        clues = self.clues(access, context, subject) | self.fit(access, context, subject)
        against = self.against_all(access, context)
        own, others = _odds(clues), _odds(against)
        # That a file knows the type is no reason to list each `send` or `render` in it.
        is_plain_call = access.is_call and rivals and not against["distinctive_name"]
        if (against["library_name"] or is_plain_call) and not any(map(clues.get, _OF_RECEIVER)):
            return False
        if own < MIN_CHANCE * (own + others):
            return False
        ranked = sorted(((_odds(self.clues(access, context, one)), one) for one in rivals), reverse=True)
        others += sum(odds * _odds(self.fit(access, context, one)) for odds, one in ranked[:CLOSEST_RIVALS])
        return own >= MIN_CHANCE * (own + others)

    @functools.cached_property
    def _is_unique(self) -> bool:
        """A field that is only assigned may be one of a library's base class."""
        subject, *rivals = self.candidates
        return not rivals and not (
            subject.assigned and self._meanings.has_outside_base(self._view.node(subject.parent_id))
        )

    def is_library_name(self, access: Access) -> bool:
        name, rules = self.candidates[0].name, rules_of(self.candidates[0].language or "")
        return (
            name in rules.common_methods
            or name.endswith("__")
            or (access.is_call and name in rules.library_methods)
        )

    def against_all(self, access: Access, context: _Context) -> Evidence:
        name, is_library = self.candidates[0].name, self.is_library_name(access)
        is_telling, is_unique = is_distinctive(name) and not is_library, self._is_unique
        return {
            "literal" if self._is_literal(access) else access.receiver.state: 1,
            "library_name": is_library,
            "common_name": name in COMMON_FIELDS and not is_library,
            "distinctive_name": is_telling,
            "unique_name": is_telling and is_unique,
            "unique_method": is_unique and access.is_call and not is_library and not is_telling,
            "call": access.is_call,
            "other_members": min(len(context.other_members), 3),
        }

    def clues(self, access: Access, context: _Context, member: Node) -> Evidence:
        path, owner = access.mention.path, member.parent_class
        imported = self._used_by(path)
        parts, uses = parts_of(access.word)[-1:], self._uses[member.id, "", ""]
        return {
            "imported": member.file_path == path or member.file_path in imported,
            "owner_in_file": self._has_word(path, owner) if owner else False,
            "owner_nearby": owner in context.words,
            "owner_beside_receiver": owner in context.beside_receiver,
            "receiver_like_owner": bool(parts) and parts[0] in parts_of(owner or ""),
            "receiver_seen_here": bool(access.word and self._uses[member.id, path, access.word]),
            "receiver_seen": bool(access.word and self._uses[member.id, "", access.word]),
            "receiver_never_seen": 0 if self._uses[member.id, "", access.word] else math.log1p(uses),
            "uses": math.log1p(uses),
            "other_test": member.is_test and member.file_path != path,
            "method_not_called": member.label in CALLABLES and not access.is_call and not member.decorators,
            "field_called": access.is_call
            and member.label not in CALLABLES
            and "=>" not in (member.signature or ""),
        }

    def fit(self, access: Access, context: _Context, member: Node) -> Evidence:
        """What takes a look at its type, and so costs more."""
        owner = self._meanings.owner(member)
        # Where types are declared, an object's key is seldom used through a value of unknown type.
        if (owner is None or owner.kind not in TYPE_KINDS) and LANGUAGES[
            member.language or ""
        ].declares_fields:
            return {"object_key": 1}
        found = Counter(owner and self._meanings.has_member(owner, name) for name in context.other_members)
        return {"has_others": min(found[True], 3), "lacks_others": min(found[False], 3)}

    def context(self, access: Access) -> _Context:
        path, line = access.mention.path, access.mention.line
        first, last = self._span(access)
        lines = self._view.index.lines(path)[first - 1 : last]
        earlier, text = [one for one in lines[: line - first + 1] if access.word in one], "\n".join(lines)
        beside = [{*words} for words in map(_WORD.findall, earlier) if access.word in words]
        members = (
            re.findall(rf"(?<![\w$]){re.escape(access.word)}[?!]?(?:\.|->)(\w+)", text) if access.word else []
        )
        return _Context(
            set(_WORD.findall(text)),
            {word for words in beside for word in words},
            sorted({*members} - {self.candidates[0].name})[:MAX_OTHER_MEMBERS],
        )

    def _span(self, access: Access) -> tuple[int, int]:
        """The first and last of the lines around it, within its function."""
        path, line = access.mention.path, access.mention.line
        function = next((one for one in self._view.around(path, line) if one.label in CALLABLES), None)
        first, last = (function.start_line, function.end_line) if function else (1, line + LINES_AROUND)
        return max(first, line - LINES_AROUND), min(last, line + LINES_AROUND)

    def _is_literal(self, access: Access) -> bool:
        """Whether the receiver is an object without a type, by the last variable of its name."""
        if not access.word or LANGUAGES[self.candidates[0].language or ""].family != "js":
            return False
        above = "\n".join(self._view.index.lines(access.mention.path)[: access.mention.line])
        return re.findall(rf"\b(?:const|let) {re.escape(access.word)}\b( = {{)?", above)[-1:] == [" = {"]

    def _find_word(self, path: str, word: str) -> bool:
        text = self._text(path) or ""
        return word in text and bool(
            re.search(rf"{re.escape(word)}(?<![\w$].{{{len(word)}}})(?![\w$])", text)
        )

    def _files_used_by(self, path: str) -> set[str]:
        rows = self._view.rows(
            "SELECT DISTINCT b.file_path FROM nodes a CROSS JOIN edges e ON e.source = a.id"
            " CROSS JOIN nodes b ON b.id = e.target WHERE a.file_path = ? AND e.confidence = 'resolved'"
            " AND e.type IN ('IMPORTS', 'CALLS', 'REFERENCES')",
            path,
        )
        return {each for (each,) in rows}


def _odds(evidence: Evidence) -> float:
    return math.exp(sum(WEIGHTS[name] * value for name, value in evidence.items()))
