"""The imports, calls and references that a diff wrote, with what each of them leads to now."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.versions import FileChange, Source, Version, current_version
from ctxdeck.engine.graph.resolution.project import TimeLimitError
from ctxdeck.engine.graph.resolution.rules import Evaluator, Rules
from ctxdeck.engine.graph.resolution.units import Unit
from ctxdeck.engine.graph.resolution.values import Value
from ctxdeck.engine.graph.resolving import FileResolver, Site
from ctxdeck.engine.syntax.facts import Call, Expr, Link, Reference

NEARBY_LINES = 3
_EXPECTS_AN_ERROR = re.compile(
    r"[rR]aises?(?:Message|Regex|_error)?[ (]|[tT]hrows?\w*\(|@ts-(?:expect-error|ignore)|: ?ignore\b|\bnoqa\b"
    r"|(?:except|suppress)\W.*(?:Import|ModuleNotFound|Name|Attribute|Type)Error"
)
_SKIPPED = r"""//.*|'\\?.'|"(?:[^"\\]|\\[\s\S])*\""""

Use = Call | Reference | Link


class NewUse(NamedTuple):
    file: FileChange
    unit: Unit
    site: Site
    resolver: Evaluator

    @property
    def expr(self) -> Expr:
        return expression_of(self.site.use)

    @property
    def rules(self) -> Rules:
        return self.resolver.rules(self.unit)

    def value_of(self, expr: Expr) -> Value:
        """Of a part of its expression."""
        return self.resolver.evaluate(expr, self.unit, self.unit.scope(self.site.use.scope))

    def report(self, findings: Findings, cause: str, *, certain: bool) -> None:
        """Tests and fallbacks make errors on purpose, and say so nearby."""
        path, line = self.unit.path, self.site.line
        nearby = findings.view.index.lines(path)[max(0, line - 1 - NEARBY_LINES) : line + NEARBY_LINES]
        if not any(
            _EXPECTS_AN_ERROR.search(text) for text in nearby if not text.lstrip().startswith("raise ")
        ):
            source = Source(path, *(node.title for node in findings.view.around(path, line)[:1]))
            findings.add([(path, line)], cause, source, certain=certain)


def expression_of(use: Use) -> Expr:
    return use.callee if isinstance(use, Call) else use.value if isinstance(use, Link) else use.expr


def new_uses(findings: Findings) -> Iterator[list[NewUse]]:
    """By file. They are told by their facts and not by their lines, since a use is also new if its local went."""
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
        if unit and not current.error_line:
            skipped = {0, *_macro_lines("\n".join(current.lines), files.resolver.rules(unit).macro_start)}
            fresh = [
                site for site in sites if site.line not in skipped and _key(current, site.use) in written
            ]
            yield [NewUse(file, unit, site, files.resolver) for site in fresh]
        elif written and file.old.error_line:
            findings.skip(f"The new code of {file.path}, which does not parse at line {current.error_line}.")


def _key(version: Version, use: Use) -> tuple[Expr, object, str]:
    outermost = version.keys[use.scope][:1] if use.scope >= 0 else ()
    return expression_of(use), outermost, use.arguments if isinstance(use, Call) else ""


def _macro_lines(text: str, start: str) -> Iterator[int]:
    """The names in a macro's brackets mean whatever the macro makes of them."""
    depth, line = 0, 1
    for token in re.finditer(rf"""{_SKIPPED}|(?P<start>{start})|[()\[\]{{}}\n]""", text) if start else ():
        if depth or token["start"]:
            yield line
            depth += bool(token["start"] or token[0] in "([{") - (token[0] in ")]}")
        line += token[0].count("\n")
