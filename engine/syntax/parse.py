"""One parse of one file: its chunks and names for search, and its facts for the graph."""

import re
from importlib import import_module
from typing import Literal

from msgspec.structs import replace
from tree_sitter import Node

from ctxdeck.engine.syntax import prose
from ctxdeck.engine.syntax.chunks import Chunker, chunk_kind
from ctxdeck.engine.syntax.density import density_chunks
from ctxdeck.engine.syntax.extract import extract
from ctxdeck.engine.syntax.gc_pause import collector_paused
from ctxdeck.engine.syntax.grammar import DeadlineError, grammar_of
from ctxdeck.engine.syntax.languages import LANGUAGES, language_of
from ctxdeck.engine.syntax.lines import Lines, line_chunks
from ctxdeck.engine.syntax.model import Name, Parsed
from ctxdeck.engine.syntax.scan import Scan
from ctxdeck.engine.syntax.signatures import error_spans, first_error_line, read_signatures

PARSE_SECONDS = 4.0

_UNNAMED_KINDS = ("namespace", "extension", "type_parameter", "test", "handler")
# The Python grammar's scanner overruns its buffer at about 500 levels of indentation.
_DEEP_INDENT = re.compile(r"\n[ \t]{400}")
_MAX_INDENT_LEVELS = 300


def parse_source(
    path: str,
    text: str,
    *,
    chunking: Literal["legacy", "ast-density"] = "legacy",
    budget_chars: int = 1200,
    plain: bool = False,
    with_signatures: bool = False,
) -> Parsed:
    """Only a line feed ends a line of `text`. With `plain`, no parser is touched."""
    lines = Lines(text)
    language = _dialect(language_of(path, text), text)
    root = None
    if plain or not LANGUAGES[language].grammar:
        parsed = _without_grammar(language, lines)
    elif LANGUAGES[language].indented and _too_deep(text, lines):
        parsed = _without_grammar(language, lines, "indented too deeply for the parser")
    else:
        try:
            with collector_paused():
                parsed, root = _with_grammar(path, language, text, lines, with_signatures)
        except DeadlineError:
            parsed = _without_grammar(language, lines, f"parsing took more than {PARSE_SECONDS:g} seconds")
    if chunking == "ast-density":
        chunks = density_chunks(lines, root, parsed.chunks, budget_chars)
        return Parsed(chunks, parsed.names, parsed.imports, parsed.comments, parsed.facts, parsed.note)
    return parsed


def _dialect(language: str, text: str) -> str:
    """Some suffixes say too little: `.h` is often C++, and `.txt` is often reStructuredText."""
    dialect = LANGUAGES[language].dialect
    return dialect[0] if dialect and re.search(dialect[1], text, re.MULTILINE) else language


def _too_deep(text: str, lines: Lines) -> bool:
    if lines.count < _MAX_INDENT_LEVELS or not _DEEP_INDENT.search(text):
        return False
    return len({len(line) - len(line.lstrip()) for line in lines.text}) > _MAX_INDENT_LEVELS


def _without_grammar(language: str, lines: Lines, note: str = "") -> Parsed:
    row = LANGUAGES[language]
    if row.sections:
        return Parsed(getattr(prose, row.sections)(lines))
    return Parsed(line_chunks(lines, "text" if row.content == "prose" else "code"), note=note)


def _with_grammar(
    path: str, language: str, text: str, lines: Lines, with_signatures: bool
) -> tuple[Parsed, Node]:
    if embedded := LANGUAGES[language].embedded:
        text = getattr(import_module(f"{__package__}.embedded.{embedded}"), embedded)(path, text)
    source = text.encode(errors="replace")
    root, matches = grammar_of(language).run(source, PARSE_SECONDS)
    scan = Scan(source, matches)
    facts, modules = extract(path, scan, LANGUAGES[language], lines.count, error_spans(root))
    chunks = Chunker(lines, scan, root).chunks()
    parsed = Parsed(chunks, _names(scan), modules, scan.comments, facts)
    if with_signatures:
        parsed = replace(parsed, signatures=read_signatures(scan), error_line=first_error_line(root))
    scan.release()
    return parsed, root


def _names(scan: Scan) -> list[Name]:
    names = []
    for definition in scan.definitions:
        if (
            definition.kind not in _UNNAMED_KINDS
            and "name" in definition.captures
            and "unbound" not in definition.captures
        ):
            outer = definition.outer
            member = (outer is not None and outer.kind != "namespace") or bool(definition.owner)
            names.append(Name(definition.name, definition.line, chunk_kind(definition), member))
    return names
