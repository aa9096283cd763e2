"""The imports, calls and references that a diff wrote, with what each of them leads to now."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.versions import (
    FileChange,
    Source,
    Use,
    Version,
    current_version,
    expression_of,
)
from ctxdeck.engine.graph.resolution.project import TimeLimitError
from ctxdeck.engine.graph.resolution.rules import Evaluator, Rules
from ctxdeck.engine.graph.resolution.units import Unit
from ctxdeck.engine.graph.resolution.values import Outside, Space, Value
from ctxdeck.engine.graph.resolving import FileResolver, Site
from ctxdeck.engine.index.terms import definition_key
from ctxdeck.engine.syntax.facts import Call, Expr

NEARBY_LINES = 3
MIN_TYPO_CHARS = 4
CHARS_FOR_EACH_SLIP = 5
WORD = re.compile(r"#?[\w$]+")
_EXPECTS_AN_ERROR = re.compile(
    r"(?:[rR]aises\w*|raise_error|except|suppress)\W.*(?:Import|ModuleNotFound|Name|Attribute|Type|Argument|NoMethod)Error"
    r"|\.toThrow\w*\(|\.throws(?:Async)?\("
)
_SILENCES_A_CHECKER = re.compile(r"@ts-(?:expect-error|ignore)|: ?ignore\b|\bnoqa\b")
_SKIPPED = r"""//.*|'\\?.'|"(?:[^"\\]|\\[\s\S])*\""""


class NewUse(NamedTuple):
    findings: Findings
    file: FileChange
    unit: Unit
    site: Site
    resolver: Evaluator
    doubts: "list[tuple[NewUse, str]]"

    @property
    def line(self) -> tuple[str, int]:
        return self.unit.path, self.site.line

    @property
    def expr(self) -> Expr:
        return expression_of(self.site.use)

    @property
    def rules(self) -> Rules:
        return self.resolver.rules(self.unit)

    def value_of(self, expr: Expr) -> Value:
        """Of a part of its expression."""
        return self.resolver.evaluate(expr, self.unit, self.unit.scope(self.site.use.scope))

    def text_of(self, path: str) -> str:
        return "\n".join(self.findings.view.index.lines(path))

    def report(self, cause: str, *, certain: bool) -> None:
        """Tests and fallbacks make errors on purpose, and say so nearby."""
        view, (path, line) = self.findings.view, self.line
        nearby = view.index.lines(path)[max(0, line - 1 - NEARBY_LINES) : line + NEARBY_LINES]
        is_silenced = any(_SILENCES_A_CHECKER.search(view.source_line(path, at)) for at in (line - 1, line))
        if not is_silenced and not any(map(_EXPECTS_AN_ERROR.search, nearby)):
            source = Source(path, *(node.title for node in view.around(path, line)[:1]))
            self.findings.add([self.line], cause, source, certain=certain)

    def doubt(self, cause: str) -> None:
        """It may be a library's. `cause`, if any, is for when nothing else has its name."""
        self.doubts.append((self, cause))


def is_found(value: Value) -> bool:
    return value is not None and not isinstance(value, Outside | Space)


def closest(name: str, known: Iterable[str]) -> str:
    """One that a slip of the keys or of the case would turn into the name."""
    most = min(2, len(name) // CHARS_FOR_EACH_SLIP or 1)
    choices = sorted(set(known) - {name}) if len(name) >= MIN_TYPO_CHARS else []
    found = process.extractOne(
        name, choices, scorer=OSA.distance, processor=definition_key, score_cutoff=most
    )
    return found[0] if found else ""


def new_uses(findings: Findings, doubts: list[tuple[NewUse, str]]) -> Iterator[NewUse]:
    """They are told by their facts and not by their lines, since a use is also new if its local went."""
    view, project = findings.view, findings.meanings.project
    files = FileResolver(view.db, project)
    for file in findings.files:
        if not file.new.outline or not view.is_current(file.path) or file.old.failure:
            continue
        if findings.is_late():
            return
        current = current_version(view, file.path)
        written = {_key(file.new, one) for one in file.new.uses} - {
            _key(file.old, one) for one in file.old.uses
        }
        unit = project.unit(file.path)
        try:
            sites = files.sites(file.path, {key[0][-1] for key in written}) if unit and written else []
        except TimeLimitError:
            findings.skip(f"The new code of {file.path} took too long to resolve.")
            continue
        # A new error is reported as such.
        if not unit or (current.error_line and not file.old.error_line):
            continue
        skipped = {0, *macro_lines("\n".join(current.lines), files.resolver.rules(unit).macro_start)}
        fresh = [site for site in sites if site.line not in skipped and _key(current, site.use) in written]
        if current.error_line:
            # What the grammar refused may define a name, or hide a use.
            refused = (line for first, last in unit.outline.errors for line in range(first, last + 1))
            is_edited = any(findings.was_rewritten(file.path, line) for line in refused)
            if (written and is_edited) or not all(is_found(site.value) for site in fresh):
                findings.skip(
                    f"The new code of {file.path}, which does not parse at line {current.error_line}."
                )
            fresh = [site for site in fresh if is_found(site.value)]
        for site in itertools.takewhile(lambda _: not findings.is_late(), fresh):
            yield NewUse(findings, file, unit, site, files.resolver, doubts)


def _key(version: Version, use: Use) -> tuple[Expr, object, str]:
    outermost = version.keys[use.scope][:1] if use.scope >= 0 else ()
    return expression_of(use), outermost, use.arguments if isinstance(use, Call) else ""


def macro_lines(text: str, start: str) -> Iterator[int]:
    """The names in a macro's brackets mean whatever the macro makes of them."""
    depth, line = 0, 1
    for token in re.finditer(rf"""{_SKIPPED}|(?P<start>{start})|[()\[\]{{}}\n]""", text) if start else ():
        if depth or token["start"]:
            yield line
            depth += bool(token["start"] or token[0] in "([{") - (token[0] in ")]}")
        line += token[0].count("\n")
