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

from ctxdeck.engine.graph.resolution.builtins import COMMON_FIELDS, COMMON_METHODS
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

# Rounded from a logistic fit to the oracles of `benchmarks.call_edges`.
WEIGHTS: Evidence = {
    # That it is no member of the project's. The first three are what is known of the receiver.
    "unknown": 1.5,
    "ours": 4.5,
    "outside_result": 4.5,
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

_WORD = re.compile(r"[\w$]+")
_COMPARED = re.compile(r"""(?:case|===?) ["'](\w+)["']""")


class Access(NamedTuple):
    mention: Mention
    word: str
    """The one before the dot."""
    receiver: Receiver
    is_call: bool = False
    taken_for: tuple[int, ...] = ()
    """The members that it may resolve to."""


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
        self._of_file = functools.cache(self._read_file)

    def learn(self, mention: Mention, targets: Iterable[int]) -> None:
        """From a line on which the name is resolved."""
        words = {"", *(one.receiver for one in mention.occurrences if one.form == "member")}
        self._uses.update(itertools.product(targets, ("", mention.path), words - {*OWN_OBJECT}))

    def is_ruled_out(self, access: Access) -> bool:
        """For a value of one of several types, by a test such as `case "circle":` that picks another of them."""
        compared = _COMPARED.findall(self._before(access))[-1:]
        options = [one for one in self.candidates if compared and one.id in access.taken_for]
        tagged = [
            one for one in options if re.search(rf"""[:=] ["']{compared[0]}["']""", self._owner_text(one))
        ]
        return bool(tagged) and self.candidates[0] not in tagged

    def is_narrowed(self, access: Access) -> bool:
        """Whether the subject's type is named beside the receiver, as in `isinstance(error, Timeout)`."""
        word, owner = re.escape(access.word), re.escape(self.candidates[0].parent_class or " ")
        test = re.compile(
            rf"(?:isinstance\({word}, .*|{word}\)?[ .](?:instanceof|is|is_a\?|toBeInstanceOf)[ (]\S*)\b{owner}\b"
            rf"|\bis{owner}\({word}\)"
        )
        return bool(access.word and test.search(self._before(access)))

    def is_likely(self, access: Access) -> bool:
        context, (subject, *rivals) = self.context(access), self.candidates
        own = _odds(self.clues(access, context, subject)) * _odds(self.fit(access, context, subject))
        others = _odds(self.against_all(access, context))
        if own < MIN_CHANCE * (own + others):
            return False
        ranked = sorted(((_odds(self.clues(access, context, one)), one) for one in rivals), reverse=True)
        others += sum(odds * _odds(self.fit(access, context, one)) for odds, one in ranked[:CLOSEST_RIVALS])
        return own >= MIN_CHANCE * (own + others)

    def against_all(self, access: Access, context: _Context) -> Evidence:
        name = self.candidates[0].name
        return {
            access.receiver.state: 1,
            "common_name": name in COMMON_METHODS or name in COMMON_FIELDS or name.endswith("__"),
            "distinctive_name": is_distinctive(name),
            "unique_name": is_distinctive(name) and len(self.candidates) == 1,
            "call": access.is_call,
            "other_members": min(len(context.other_members), 3),
        }

    def clues(self, access: Access, context: _Context, member: Node) -> Evidence:
        path, owner = access.mention.path, member.parent_class
        words, imported = self._of_file(path)
        parts, uses = parts_of(access.word)[-1:], self._uses[member.id, "", ""]
        return {
            "imported": member.file_path == path or member.file_path in imported,
            "owner_in_file": owner in words,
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
        function = next((one for one in self._view.around(path, line) if one.label in CALLABLES), None)
        first = max(function.start_line if function else 1, line - LINES_AROUND)
        last = min(function.end_line if function else math.inf, line + LINES_AROUND)
        lines = self._view.index.lines(path)[first - 1 : int(last)]
        earlier, text = lines[: line - first + 1], "\n".join(lines)
        beside = [{*words} for words in map(_WORD.findall, earlier) if access.word in words]
        members = (
            re.findall(rf"(?<![\w$]){re.escape(access.word)}[?!]?(?:\.|->)(\w+)", text) if access.word else []
        )
        return _Context(
            set(_WORD.findall(text)),
            {word for words in beside for word in words},
            sorted({*members} - {self.candidates[0].name})[:MAX_OTHER_MEMBERS],
        )

    def _before(self, access: Access) -> str:
        line = access.mention.line
        return "\n".join(self._view.index.lines(access.mention.path)[max(0, line - LINES_AROUND) : line])

    def _owner_text(self, member: Node) -> str:
        owner = self._view.node(member.parent_id)
        return "\n".join(
            self._view.index.lines(owner.file_path)[(owner.start_line or 1) - 1 : owner.end_line or 0]
        )

    def _read_file(self, path: str) -> tuple[set[str], set[str]]:
        """Its words, and the files that it imports or uses."""
        rows = self._view.rows(
            "SELECT DISTINCT b.file_path FROM nodes a CROSS JOIN edges e ON e.source = a.id"
            " CROSS JOIN nodes b ON b.id = e.target WHERE a.file_path = ? AND e.confidence = 'resolved'"
            " AND e.type IN ('IMPORTS', 'CALLS', 'REFERENCES')",
            path,
        )
        return set(_WORD.findall(self._view.index.text(path) or "")), {each for (each,) in rows}


def _odds(evidence: Evidence) -> float:
    return math.exp(sum(WEIGHTS[name] * value for name, value in evidence.items()))
