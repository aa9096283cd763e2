"""Which of the lines that a symbol's edges leave over are worth listing.

The edges have found most uses, so little that is left is real. A line is taken at the resolver's word wherever its
file was read whole.
"""

import functools
import re
from collections.abc import Sequence
from typing import Literal

from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.tools.likelihood import Judge, Judgement, Subject, strongest
from ctxdeck.engine.graph.tools.meanings import Meaning, Meanings, Receiver
from ctxdeck.engine.graph.tools.mentions import Mention, Occurrence
from ctxdeck.engine.graph.tools.nodes import TYPES, VALUES, Node
from ctxdeck.engine.graph.tools.receivers import Access, Receivers
from ctxdeck.engine.graph.tools.strings import STRING, Strings
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.index.terms import parts_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call
from ctxdeck.engine.syntax.languages import LANGUAGES
from ctxdeck.engine.workspace.listing import parent_of

_LONG_QUOTES = ('"""', "'''", "`")
_BY_NAME = (
    r"(?:(?:get|set|has|del)attr|patch\.object|spyOn|stub|public_send|ByName|[gG]et(?:Declared)?(?:Method|Field|Property)|url_for"
    r"|ForeignKey|To(?:One|Many)Field|relationship|Reflect\.\w+)"
)
Verdict = Judgement | Literal["sure", "string"]
"""The last two are uses, in code and in a string."""


class PossibleUses(Judge):
    def __init__(
        self,
        view: View,
        meanings: Meanings,
        subject: Subject,
        nodes: Sequence[Node],
        rivals: Sequence[Node],
        *,
        is_used: bool,
    ) -> None:
        super().__init__(view, subject, rivals)
        self._meanings = meanings
        self._node = nodes[0]
        self._own = {one.id for one in nodes}
        self._is_used = is_used
        self._long_quotes = functools.cache(self._find_long_quotes)
        self._rules = rules_of(subject.language)
        self._wants_calls = nodes[-1].is_constructor
        self._word = re.escape(subject.name)
        self.receivers = Receivers(
            view, meanings, nodes[0], [one for one in rivals if one.file_path in self._rival_files]
        )
        self._strings = Strings(view, meanings, nodes, rivals)
        is_field = self._node.label in VALUES and bool(subject.owner)
        self.replaced = {one.id for one in view.targets(self._node, "OVERRIDE")} if is_field else set()
        """The members of its bases that a field stands in for."""

    def is_variable(self, mention: Mention) -> bool:
        """Whether the line shows, with no resolving, that the word is a variable and not the member."""
        subject, language = self._subject, LANGUAGES[self._subject.language]
        return (
            bool(subject.owner)
            and language.explicit_this
            and language.named_arguments
            and mention.path != subject.path
            and all(one.form in ("bare", "key") for one in mention.occurrences)
            and f"{subject.name}=" not in mention.text
            and not re.search(r"\{[{%]", mention.text)
            and not self._is_in_long_string(mention)
        )

    def line(self, mention: Mention, meanings: Sequence[Meaning], *, is_imported: bool) -> Verdict:
        within = self._subject.within
        if within and not within[0] <= mention.line <= within[1]:
            return "other_symbols"
        if meanings:
            found = {self._of_use(mention, one) for one in meanings}
            return "sure" if "sure" in found else strongest({one for one in found if one != "sure"})
        is_in_string = self._is_in_long_string(mention)
        if not self._meanings.is_read(mention.path, mention.line, is_in_string=is_in_string):
            return self.parsed(mention, (), is_imported=is_imported)
        if self._wants_calls:
            return "strings" if is_in_string or mention.has("quoted", "string") else "other_symbols"
        if (is_meant := self._strings.is_endpoint(mention)) is not None:
            return STRING if is_meant else "strings"
        if re.search(rf"""["'`].*\{{[{{%][^}}]*\b{self._word}\b""", "`" * is_in_string + mention.text):
            return self._in_template(mention)
        if is_in_string:
            # Such a string may be a template or a script.
            is_telling = self._is_distinctive or mention.path == self._subject.path
            return "likely" if self._is_called(mention) and is_telling and not self._is_used else "strings"
        if mention.has("quoted") and (is_meant := self._strings.names_it(mention)) is not None:
            return STRING if is_meant else "strings"
        return strongest({self._of_word(mention, one) for one in mention.occurrences})

    def text_line(self, mention: Mention) -> Verdict:
        """A line of a file that is not parsed."""
        is_meant = self._strings.is_endpoint(mention)
        return self.unparsed(mention) if is_meant is None else STRING if is_meant else "other_files"

    def _in_template(self, mention: Mention) -> Verdict:
        """A template that is written in a string."""
        if self._subject.within and self._is_called(mention):
            return STRING
        is_bare_member = self._subject.owner and not mention.has("member")
        return "likely" if not is_bare_member and self.unparsed(mention) == "likely" else "strings"

    def _is_called(self, mention: Mention) -> bool:
        return bool(re.search(rf"\b{self._word}\(", mention.text))

    def _is_in_long_string(self, mention: Mention) -> bool:
        marks = [one for one in self._long_quotes(mention.path) if one[0] < mention.line]
        # No definition starts inside a string, so a stray quote further up changes nothing.
        first = next((one.line for one in self._view.around(mention.path, mention.line)), 0) if marks else 0
        before = "".join(text for number, text in marks if first <= number)
        before += "" if mention.has("string") else mention.text.partition(self._subject.name)[0]
        return any(before.count(quotes) % 2 for quotes in _LONG_QUOTES)

    def _find_long_quotes(self, path: str) -> list[tuple[int, str]]:
        """The lines that open or close a string of several lines."""
        lines = enumerate(self._view.index.lines(path), 1)
        marked = [(number, text) for number, text in lines if "`" in text or '"""' in text or "'''" in text]
        return [
            (number, quotes) for number, text in marked for quotes in _LONG_QUOTES if text.count(quotes) % 2
        ]

    def _of_use(self, mention: Mention, meaning: Meaning) -> Judgement | Literal["sure"]:
        subject = self._subject
        if self._wants_calls and not isinstance(meaning.use, Call):
            return "other_symbols"
        if meaning.kind == facts.INJECTED:
            # The resolver looks where pytest does, but for plugins.
            in_reach = self._stem != "conftest" or mention.path.startswith(parent_of(subject.path))
            is_likely = subject.is_fixture and not subject.owner and in_reach and meaning.status == "unknown"
        elif subject.owner:
            return self._of_access(mention, meaning)
        elif meaning.nodes or meaning.status == "resolved" or meaning.kind == facts.KEY:
            is_likely = not self._own.isdisjoint(meaning.nodes)
        elif meaning.status == "outside" and self._meanings.is_taken_from(
            mention.path, meaning, subject.path
        ):
            # The variable stands in for an import that may fail.
            return "sure" if self._node.label == "Variable" else "other_symbols"
        elif meaning.status == "outside" and self._meanings.receiver(mention.path, meaning).state == "module":
            is_likely = False
        elif (
            meaning.status == "outside"
            and (module := self._meanings.source_of(mention.path, meaning)) is not None
        ):
            is_likely = bool(module) and self._may_lead_here(module)
        elif len(meaning.expr) > 1:
            return self._of_module_member(mention, meaning)
        else:
            # Only a script sees the names of other files without importing them.
            is_module = self._has_objects and bool(self._view.index.outline(mention.path).imports)
            is_likely = meaning.status == "unknown" or (self._is_distinctive and not is_module)
        return "likely" if is_likely else "other_symbols"

    def _may_lead_here(self, module: str) -> bool:
        """The resolver takes for another package's whatever it cannot find, as behind an unknown path alias."""
        if re.fullmatch(rf"(?:{self._rules.standard_packages})(?:[./].*)?", module):
            return False
        words = re.findall(r"[\w-]+", re.sub(r"^[@~#$][\w-]*/", "", module))
        is_file = self._has_objects and self._stem in words[1:]
        return is_file or {*words} <= {*re.findall(r"[\w-]+", self._subject.path)}

    def _of_module_member(self, mention: Mention, meaning: Meaning) -> Judgement:
        """`value.name`, where the subject is no member of a type."""
        if self._subject.within or meaning.expr[0] in (facts.THIS, facts.THIS_TYPE, facts.SUPER):
            return "other_symbols"
        state = self._meanings.receiver(mention.path, meaning).state
        is_telling = self._names_holder(meaning.expr[-2]) or (self._is_distinctive and self._is_only_member)
        if is_telling and state not in ("ours", "outside"):
            return "likely"
        return "unknown_receivers" if state == "unknown" else "other_symbols"

    def _of_access(self, mention: Mention, meaning: Meaning) -> Judgement | Literal["sure"]:
        if meaning.kind == facts.KEY:
            is_open = (
                meaning.status == "unknown"
                and self._meanings.receiver(mention.path, meaning).state == "unknown"
            )
            return self._of_key(mention) if is_open else "other_symbols"
        if len(meaning.expr) < 2:
            is_own = meaning.status == "unknown" and LANGUAGES[self._subject.language].implicit_this
            is_unique = self._is_distinctive and self._is_only_member
            return "likely" if is_own and (is_unique or self._is_near(mention.path)) else "other_symbols"
        is_type = meaning.kind in (facts.TYPE, facts.BASE) and self._node.label not in TYPES
        is_other = meaning.status == "resolved" and self.replaced.isdisjoint(meaning.nodes)
        if is_type or is_other or meaning.expr[-2] == facts.SUPER:
            return "other_symbols"
        if meaning.expr[:-1] == (facts.TYPED + "Object",) and not self._has_objects:
            # It may run any override of `equals` or `toString`.
            return "unknown_receivers"
        is_on_owner = meaning.status == "unknown" and meaning.expr[:-1] == (self._subject.owner,)
        if is_on_owner and mention.path == self._subject.path:
            # A function may define a class again and again.
            classes = self._view.nodes("name = ? AND +file_path = ?", meaning.expr[0], mention.path)
            if len(classes) > 1 and (above := [one for one in classes if one.line <= mention.line]):
                is_own = any(one.id in self._own for one in self._view.members(above[-1]))
                return "sure" if is_own else "other_symbols"
        receiver = self._meanings.receiver(mention.path, meaning)
        word = next((one.receiver for one in mention.occurrences if one.form == "member"), "")
        access = Access(mention, word, receiver, isinstance(meaning.use, Call))
        if meaning.status == "outside" and not self._rules.libraries_return_ours:
            # But for a generic function.
            is_open = receiver.state == "outside_result" and self._is_distinctive
            return "unknown_receivers" if is_open else "other_symbols"
        if receiver.state == "module":
            is_likely = False
        elif meaning.status == "resolved" and self._node.parent_id in receiver.types:
            return "sure"
        elif meaning.status == "resolved" or receiver.state == "outside":
            is_likely = self._node.parent_id in receiver.types or self.receivers.is_narrowed(access)
            # An `Error` may be one of ours.
            if not is_likely and receiver.outside_type in self._meanings.bases(
                self._view.node(self._node.parent_id)
            ):
                return "unknown_receivers"
        elif meaning.expr[:-1] == (facts.THIS,) and self._is_subtype(receiver):
            # A base or a mixin may use what only its subclasses have.
            is_likely = True
        elif meaning.status == "outside" and receiver.state == "ours" and not self._is_subtype(receiver):
            # It comes from a base outside the project.
            is_likely = self.receivers.is_narrowed(access)
        elif meaning.expr[-2][0] == facts.PARAMETER and self.receivers.is_library_name(access):
            return "unknown_receivers"
        elif meaning.nodes and receiver.types:
            is_likely = not self._own.isdisjoint(meaning.nodes)
        else:
            return "likely" if self.receivers.is_likely(access) else "unknown_receivers"
        return "likely" if is_likely else "other_symbols"

    def _is_subtype(self, receiver: Receiver) -> bool:
        owner = self._meanings.owner(self._node)
        return (
            owner is not None and bool(receiver.types) and receiver.types <= {*self._meanings.lineage(owner)}
        )

    def _of_word(self, mention: Mention, one: Occurrence) -> Judgement:
        """The name is no use of any symbol here, but a local variable, a named argument or text."""
        subject = self._subject
        if one.form in ("comment", "string", "quoted"):
            is_named = one.form == "quoted" and self._is_named(mention, one)
            return "likely" if is_named else "comments" if one.form == "comment" else "strings"
        if one.form != "key" or not subject.owner or subject.is_callable or self._has_objects:
            return "other_symbols"
        # Only some languages put spaces around the `=` of a named argument, and there a comma follows.
        language = LANGUAGES[subject.language]
        assigned = rf"{self._word} *:?= " + "(?!.*[,)]$)" * language.named_arguments
        if re.search(assigned, mention.text) or (
            language.explicit_this and f"{subject.name}=" not in mention.text
        ):
            return "other_symbols"
        is_parameter = any(
            subject.name in each.parameters for each in self._view.around(mention.path, mention.line)
        )
        return "other_symbols" if is_parameter and len(mention.occurrences) == 1 else self._of_key(mention)

    def _of_key(self, mention: Mention) -> Judgement:
        """Only a name of its own tells a key from any other. If a constructor assigns the field, it is a parameter."""
        node = self._node
        is_declared = self._subject.owner == node.parent_class and not (node.is_test or node.assigned)
        is_likely = (
            is_declared and self._is_distinctive and (self._is_only_member or self._is_near(mention.path))
        )
        return "likely" if is_likely else "unknown_receivers"

    def _is_named(self, mention: Mention, one: Occurrence) -> bool:
        """Whether a string, or one of Ruby's symbols, names the subject and is not just the same word."""
        subject, text = self._subject, mention.text
        # In `shop.app:create`, the name before the colon is a module's.
        if f".{subject.name}:" in text:
            return False
        # JavaScript has no dotted names for modules, so `babel.config` is a file's.
        is_in_module = not self._has_objects and self._names_holder(one.receiver)
        if one.receiver == subject.owner if subject.owner else is_in_module:
            return True
        is_symbol = LANGUAGES[subject.language].bare_calls and f":{subject.name}" in text
        is_whole = re.search(rf"""["'](?:\w+\.)?{self._word}["']""", text)
        lookup = re.search(rf"""{_BY_NAME}\((?:([\w.]+), )?["'](?:\w+\.)?{self._word}["']""", text)
        if lookup and lookup[1] and subject.owner:
            word = lookup[1].rpartition(".")[2]
            access = Access(mention, word, Receiver("unknown"), subject.is_callable)
            return subject.name not in self._rules.common_methods and self.receivers.is_likely(access)
        if lookup and subject.owner and self._rival_files:
            return bool(re.search(rf"\b{re.escape(subject.owner)}\b", text))
        if is_symbol or lookup:
            return self._is_near(mention.path) if self._rival_files or not self._is_distinctive else True
        around = [node for node in self._view.around(mention.path, mention.line) if node.label not in VALUES]
        # As in `list_display = ["full_name"]`, a class's body may list its own members.
        if subject.owner and around and around[0].label == "Class" and around[0].id == self._node.parent_id:
            return not re.search(rf"""\w\(["']{self._word}""", text)
        # A name of several words that no code uses is likely to be reached through a string.
        is_unique = self._is_distinctive and not (self._rival_files or self._node.is_test or subject.within)
        return bool(is_whole) and is_unique and not self._is_used and len(parts_of(subject.name)) > 1
