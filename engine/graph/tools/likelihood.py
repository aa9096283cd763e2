"""Whether a mention of a name that no edge explains is likely to be a use of one symbol of that name."""

import functools
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from ctxdeck.engine.graph.resolution.builtins import COMMON_METHODS
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.tools.meanings import Meaning, Status
from ctxdeck.engine.graph.tools.mentions import Mention, Occurrence
from ctxdeck.engine.graph.tools.nodes import CALLABLES, VALUES, Node
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.index.terms import definition_key, parts_of, telling_name
from ctxdeck.engine.syntax.languages import LANGUAGES
from ctxdeck.engine.workspace.listing import parent_of

Judgement = Literal[
    "likely", "unknown_receivers", "other_symbols", "strings", "comments", "docs", "other_files"
]

LONG_WORD = 11

_REFLECTION = re.compile(
    r"attr\b|patch|spyOn|stub|__all__|\bsend\b|Reflect|ByName|[gG]et(?:Method|Field)|url_for"
)
_TEMPLATE_TAG = re.compile(r"\{[{%]|<%")
OWN_OBJECT = ("self", "this", "cls", "super")


@dataclass(frozen=True)
class Subject:
    """The symbol whose uses are wanted. It may no longer exist."""

    name: str
    path: str
    language: str
    owner: str = ""
    is_callable: bool = False
    is_fixture: bool = False
    """It is asked for by naming a parameter after it."""
    within: tuple[int, int] | None = None
    """The lines of the function outside of which it cannot be named."""


def is_distinctive(name: str) -> bool:
    """Whether two uses of it are unlikely to be a coincidence."""
    is_compound = len(parts_of(name)) > 1 or len(name) >= LONG_WORD or name.startswith("_")
    return is_compound and name not in COMMON_METHODS and not name.endswith("__")


def strongest(found: Collection[Judgement]) -> Judgement:
    ranked: tuple[Judgement, ...] = ("likely", "unknown_receivers", "other_symbols", "strings")
    return next((one for one in ranked if one in found), "comments")


def family_of(language: str) -> str:
    return (LANGUAGES[language].family if language in LANGUAGES else "") or language


class Judge:
    def __init__(self, view: View, subject: Subject, namesakes: Sequence[Node]) -> None:
        """`namesakes` are the other symbols of the subject's name."""
        self._view = view
        self._subject = subject
        self._family = family_of(subject.language)
        self._has_objects = rules_of(subject.language).guesses_fields
        self._stem = telling_name(subject.path)
        self._is_distinctive = is_distinctive(subject.name)
        rivals = [one for one in namesakes if family_of(one.language or "") == self._family]
        self._rival_files = {one.file_path for one in rivals}
        self._is_only_member = subject.name not in COMMON_METHODS and not any(
            one.parent_class and not one.is_test for one in rivals
        )
        self._is_near = functools.cache(self._find_whether_near)

    def by_file(self, path: str, *, is_parsed: bool) -> Judgement | None:
        """For a file in which no line needs a closer look."""
        record, subject = self._view.index.files[path], self._subject
        if LANGUAGES[record.language].refers_to != "names" or (
            not is_parsed and record.role in (Role.DOCS, Role.CHANGELOG)
        ):
            return "docs"
        if subject.within and path != subject.path:
            return "other_symbols"
        return "other_files" if is_parsed and family_of(record.language) != self._family else None

    def unparsed(self, mention: Mention) -> Judgement:
        """A line of a template, a script or a configuration file."""
        subject = self._subject
        if all(one.form == "comment" for one in mention.occurrences):
            return "comments"
        if mention.path.endswith(".txt") and not _TEMPLATE_TAG.search(mention.text):
            return "docs"
        if any(self._names_holder(one.receiver) for one in mention.occurrences):
            return "likely"
        if subject.owner and not mention.has("member"):
            return "likely" if self._is_distinctive and self._is_only_member else "other_files"
        is_called = re.search(rf"{re.escape(subject.name)}\(|<{re.escape(subject.name)}\b", mention.text)
        is_unique = self._is_only_member if subject.owner else not self._rival_files
        is_telling = self._is_distinctive or (is_unique and (is_called or subject.owner))
        return "likely" if is_telling else "other_files"

    def parsed(self, mention: Mention, meanings: Sequence[Meaning], *, is_imported: bool) -> Judgement:
        """`is_imported`: the file has an import of the name."""
        within = self._subject.within
        if within and not within[0] <= mention.line <= within[1]:
            return "other_symbols"
        statuses = {one.status for one in meanings}
        found = {self._occurrence(mention, one, statuses, is_imported) for one in mention.occurrences}
        return strongest(found)

    def _occurrence(
        self, mention: Mention, one: Occurrence, statuses: set[Status], imported: bool
    ) -> Judgement:
        subject, path = self._subject, mention.path
        if one.form == "comment":
            return "comments"
        if one.form == "quoted":
            return "likely" if self._is_named_in_string(mention, one) and not statuses else "strings"
        if one.form == "string" and "unknown" not in statuses:
            return "strings"
        if statuses == {"resolved"}:
            return "other_symbols"
        if subject.is_fixture and one.form != "member" and path.startswith(parent_of(subject.path)):
            return "other_symbols" if path in self._rival_files else "likely"
        if subject.owner:
            return self._of_member(mention, one, statuses)
        if one.form == "member":
            is_likely = self._names_holder(one.receiver) or (
                self._is_distinctive and self._is_only_member and one.receiver not in OWN_OBJECT
            )
        elif "unknown" in statuses:
            is_likely = True
        elif statuses:
            # The resolver takes for another package's whatever it cannot find, as behind an unknown path alias.
            modules = self._view.index.outline(path).imports
            from_its_file = imported and any(self._stem in re.findall(r"[\w-]+", each) for each in modules)
            is_likely = from_its_file or (self._is_distinctive and not imported)
        else:
            in_sight = path == subject.path or imported or self._is_distinctive or self._shares_names(path)
            is_likely = in_sight and one.form != "key" and not self._is_shadowed(mention)
        return "likely" if is_likely else "other_symbols"

    def _of_member(self, mention: Mention, one: Occurrence, statuses: set[Status]) -> Judgement:
        subject, path = self._subject, mention.path
        is_unique = self._is_distinctive and self._is_only_member
        language = LANGUAGES[subject.language]
        if one.form == "bare" and path == subject.path and language.explicit_this:
            # A class's body sees its members by their bare names.
            around = [node for node in self._view.around(path, mention.line) if node.label not in VALUES]
            if around and around[0].label == "Class" and around[0].name == subject.owner:
                return "likely"
            if statuses:
                return "other_symbols"
        if statuses and "unknown" not in statuses:
            modules = self._view.index.outline(path).imports
            is_outside = one.receiver == "super" or any(
                each.rpartition("/")[2] == one.receiver for each in modules
            )
            return "likely" if is_unique and one.form == "member" and not is_outside else "other_symbols"
        if one.form == "member":
            is_likely = self._is_only_member or self._names_holder(one.receiver) or self._is_near(path)
            return "likely" if is_likely else "unknown_receivers"
        if language.explicit_this and f"{subject.name}=" not in mention.text:
            return "other_symbols"
        # In JavaScript an object may stand for a type, and `{name}` reads or writes a member.
        has_objects = self._has_objects
        is_shorthand = has_objects and re.search(
            rf"(?:^|[{{,])\s*(?:async )?{re.escape(subject.name)}\s*(?:[,}}(]|$)", mention.text
        )
        # There `name = …` assigns to a variable, and `name?: …` declares something else.
        is_key = one.form == "key" and not (
            has_objects and re.search(rf"{re.escape(subject.name)}(?: =|\?:)", mention.text)
        )
        if (is_key and (has_objects or not subject.is_callable)) or is_shorthand:
            return "likely" if is_unique or self._is_near(path) else "unknown_receivers"
        in_sight = language.implicit_this and (is_unique or self._is_near(path))
        return "likely" if in_sight and not self._is_shadowed(mention) else "other_symbols"

    def _is_named_in_string(self, mention: Mention, one: Occurrence) -> bool:
        if self._names_holder(one.receiver):
            return True
        if self._is_distinctive:
            return not self._rival_files or self._is_near(mention.path)
        return bool(_REFLECTION.search(mention.text)) and self._is_near(mention.path)

    def _names_holder(self, receiver: str) -> bool:
        """Whether the word before the dot is much like the name of its type, or else of its module or folder."""
        subject, word = self._subject, definition_key(receiver)
        if subject.owner:
            owner = definition_key(subject.owner)
            return len(word) > 2 and (owner.endswith(word) or word.endswith(owner))
        return bool(word) and word in map(definition_key, (self._stem, *subject.path.split("/")[:-1]))

    def _shares_names(self, path: str) -> bool:
        namespaces = LANGUAGES[self._subject.language].namespaces
        return (
            parent_of(path) == parent_of(self._subject.path) if namespaces == "folder" else bool(namespaces)
        )

    def _find_whether_near(self, path: str) -> bool:
        """Whether a file names the subject's type or imports its file."""
        subject = self._subject
        record = self._view.index.files.get(subject.path)
        # Tests give their helpers the same few names.
        is_telling = subject.owner and not (
            record and record.role == Role.TEST and not self._shares_names(path)
        )
        if path == subject.path or (is_telling and subject.owner in (self._view.index.text(path) or "")):
            return True
        return bool(
            self._view.rows(
                "SELECT 1 FROM nodes a CROSS JOIN edges e ON e.source = a.id AND e.type = 'IMPORTS'"
                " CROSS JOIN nodes b ON b.id = e.target"
                " WHERE a.file_path = ? AND +a.label = 'Module' AND b.file_path = ? LIMIT 1",
                path,
                subject.path,
            )
        )

    def _is_shadowed(self, mention: Mention) -> bool:
        """Whether the file or a function around the line gives the name a meaning of its own."""
        if mention.path in self._rival_files:
            return True
        name = re.escape(self._subject.name)
        binding = re.compile(
            rf"(?:^\s*|\b(?:let|const|var|val|for|as|mut)\s+|[(|]\s*)(?:\w+, *)*{name}\b(?:, *\w+)*"
            r"(?:\s*(?::?=(?!=)|:(?!:)|\|)|\)?\s*=>| (?:in|of)\b)"
            rf"|\b(?:as|let|var|const|def|function|func)\s+{name}\b"
        )
        around = self._view.around(mention.path, mention.line)
        functions = [node for node in around if node.label in CALLABLES]
        if any(self._subject.name in node.parameters for node in functions):
            return True
        first = functions[-1].start_line if functions else mention.line
        return any(map(binding.search, self._view.index.lines(mention.path)[first - 1 : mention.line]))
