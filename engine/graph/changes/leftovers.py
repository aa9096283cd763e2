"""Which of the lines that still hold a removed name, and that did not resolve to it, may be uses of it."""

import functools
import re
from collections.abc import Sequence

from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.tools.likelihood import Judge, Judgement, Subject
from ctxdeck.engine.graph.tools.meanings import Meaning, Meanings
from ctxdeck.engine.graph.tools.mentions import Mention, Occurrence
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.graph.tools.walking import with_sources, with_targets
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call
from ctxdeck.engine.syntax.languages import LANGUAGES

LINES_ABOVE = 200
_BRACKETS = re.compile(
    r"""(?<!\S)//.*|/\*[\s\S]*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`\n]*`|\\.|([()\[\]{}])"""
)
_PLAIN_DATA = re.compile(r"(?:(?:unknown|str|string|number|int|bool|boolean|undefined|None)(?: \| )?)+")
_ALIAS_PREFIX = re.compile(r"^[@~#$][\w-]*/")


class Leftovers:
    """The judge goes by how a line is written. What the resolver made of it before the removal rules more out."""

    def __init__(
        self,
        view: View,
        before: Meanings,
        judge: Judge,
        subject: Subject,
        owners: Sequence[Node],
        declared_type: str,
    ) -> None:
        self._view = view
        self._before = before
        self._judge = judge
        self._subject = subject
        self._owners = owners
        self._is_data = not subject.is_callable and bool(_PLAIN_DATA.fullmatch(declared_type))
        self._has_objects = rules_of(subject.language).has_objects

    def line(
        self, mention: Mention, before: Sequence[Meaning], now: Sequence[Meaning], *, is_imported: bool
    ) -> Judgement:
        judgement = self._judge.parsed(mention, now, is_imported=is_imported)
        if (
            judgement not in ("likely", "unknown_receivers")
            or self._subject.is_fixture
            or not self._before.is_read(mention.path, mention.line, is_in_string=False)
            or any(self._may_mean_it(mention.path, one) for one in before)
        ):
            return judgement
        rest = [one for one in mention.occurrences if self._has_no_meaning(mention, one, before)]
        if not rest:
            return "other_symbols"
        return self._judge.parsed(mention._replace(occurrences=rest), (), is_imported=is_imported)

    def text_line(self, mention: Mention) -> Judgement:
        """Of a file that is not parsed. Go has no way to look up a package's own names by a string."""
        is_string = all(one.form == "quoted" and not one.receiver for one in mention.occurrences)
        is_out_of_reach = not self._subject.owner and LANGUAGES[self._subject.language].namespaces == "folder"
        return "strings" if is_string and is_out_of_reach else self._judge.unparsed(mention)

    def _is_no_key(self, path: str, line: int) -> bool:
        """Whether the name stands where an object's key cannot: outside braces, or in a type's declaration."""
        lines, name = self._view.index.lines(path), re.escape(self._subject.name)
        above, text = "\n".join(lines[max(0, line - LINES_ABOVE) : line - 1]), lines[line - 1]
        for found in re.finditer(rf"(?<![\w.$]){name}(?![\w$])", text):
            is_declared = re.match(r"\??: [^,(){}]*;", text[found.end() :])
            bracket = _open_bracket(f"{above}\n{text[: found.start()]}")
            if not is_declared and (bracket == "{" or (not bracket and line > LINES_ABOVE)):
                return False
        return True

    def _may_mean_it(self, path: str, meaning: Meaning) -> bool:
        subject = self._subject
        if meaning.nodes or meaning.status == "resolved":
            return meaning.status == "unknown" and subject.path in meaning.paths
        if self._is_data and subject.owner and isinstance(meaning.use, Call):
            return False
        if len(meaning.expr) < 2:
            return not (meaning.is_import and subject.owner)
        receiver = self._before.receiver(path, meaning)
        if not subject.owner:
            module = self._before.source_of(path, meaning) if receiver.state == "outside" else None
            is_foreign = module and not _words(_ALIAS_PREFIX.sub("", module)) <= _words(subject.path)
            return meaning.kind != facts.KEY and not is_foreign
        # A mixin uses what its siblings have, and a type of JavaScript may be made from any other.
        if receiver.state == "ours" and meaning.expr[:-1] != (facts.THIS,) and not self._has_objects:
            return not self._owners or not receiver.types.isdisjoint(self._relatives)
        return receiver.state != "module"

    @functools.cached_property
    def _relatives(self) -> set[int]:
        view, edges = self._view, ("INHERITS", "IMPLEMENTS")
        subtypes = [one for owner in self._owners for one in with_sources(view, owner, *edges)]
        return {one.id for subtype in subtypes for one in with_targets(view, subtype, *edges)}

    def _has_no_meaning(self, mention: Mention, one: Occurrence, meanings: Sequence[Meaning]) -> bool:
        """Whether it may be a use that is not among the line's meanings."""
        if one.form == "member":
            is_import = any(link.line == mention.line for link in self._before.links(mention.path))
            seen = sum(len(each.expr) > 1 and each.kind != facts.KEY for each in meanings)
            return not is_import and seen < sum(each.form == "member" for each in mention.occurrences)
        if one.form in ("key", "bare") and self._subject.owner:
            language = LANGUAGES[self._subject.language]
            # Where a member needs no receiver, the parser has told it from a local variable.
            if (
                one.form == "bare"
                and language.implicit_this
                and not (language.headers or language.bare_calls)
            ):
                return False
            has_key = any(each.kind == facts.KEY for each in meanings)
            is_own_file = mention.path == self._subject.path and one.form == "bare"
            is_no_key = self._has_objects and not is_own_file and self._is_no_key(mention.path, mention.line)
            return not has_key and not is_no_key
        return True


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", text))


def _open_bracket(text: str) -> str:
    """The innermost one at the end of the text."""
    opened = [""]
    for bracket in filter(None, _BRACKETS.findall(text)):
        if bracket in "([{":
            opened.append(bracket)
        elif opened[1:]:
            opened.pop()
    return opened[-1]
