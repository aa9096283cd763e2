"""Grammars and their queries, loaded on first use, and run against a deadline."""

import re
import threading
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from time import monotonic, thread_time

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from ctxdeck.engine.syntax.languages import LANGUAGES

Captures = dict[str, list[Node]]
Match = tuple[int, Captures]

_QUERIES = Path(__file__).with_name("queries")
_INCLUDE = re.compile(r"^; include (\S+)$", re.MULTILINE)
_NAME_PATTERN = re.compile(r"^(?!;).*@reference\b.*", re.MULTILINE)
_FILLERS = {"mask": b" ", "rename": b"_", "separate": b";"}
_PARSER_READ_BYTES = 1 << 16
_NODE_READ_BYTES = 64
_SLOW_SHARE = 0.1


class DeadlineError(Exception):
    """Parsing or querying one file used up its CPU time."""


class Grammar:
    def __init__(self, name: str) -> None:
        module, _, function = LANGUAGES[name].grammar.partition(":")
        query = _query_source(name)
        self._language = Language(getattr(import_module(module), function or "language")())
        # Most matches would be names, and a second walk of the tree costs less than a match object for each.
        self._names = Query(self._language, "\n".join(_NAME_PATTERN.findall(query)))
        self._query = Query(self._language, _NAME_PATTERN.sub("", query))
        self._disguises = [
            (re.compile("|".join(patterns).encode(), re.MULTILINE), partial(_fill_last_group, filler))
            for directive, filler in _FILLERS.items()
            if (patterns := re.findall(rf"^; {directive} (.+)$", query, re.MULTILINE))
        ]
        self._threads = threading.local()

    def run(self, source: bytes, seconds: float) -> tuple[Node, list[Match]]:
        """The tree and all the query's matches. The limit is CPU time, so a busy machine changes nothing.

        One match holds every `@reference`, in no order.
        """
        late = _deadline(seconds)
        for pattern, fill in self._disguises:
            source = pattern.sub(fill, source)
        parser, read_bytes = self._parser(), _PARSER_READ_BYTES
        try:
            # tree-sitter ignores the progress callback unless the source is a callback too.
            tree = parser.parse(lambda at, _: source[at : at + read_bytes], progress_callback=late)
        except ValueError:
            parser.reset()
            raise DeadlineError from None
        # Each predicate fetches its node's text through the same callback, and walks over all that it gets.
        read_bytes = _NODE_READ_BYTES
        matches = QueryCursor(self._query).matches(tree.root_node, progress_callback=late)
        if names := QueryCursor(self._names).captures(tree.root_node, progress_callback=late):
            matches.append((-1, names))
        if late():
            raise DeadlineError
        return tree.root_node, matches

    def _parser(self) -> Parser:
        parser: Parser | None = getattr(self._threads, "parser", None)
        if parser is None:
            parser = self._threads.parser = Parser(self._language)
        return parser


def _fill_last_group(filler: bytes, match: re.Match[bytes]) -> bytes:
    """Hides syntax that the grammar does not know, keeping every position."""
    start, end = (at - match.start() for at in match.span(match.lastindex or 0))
    return match[0][:start] + filler * (end - start) + match[0][end:]


def _deadline(seconds: float) -> Callable[..., bool]:
    """The CPU clock costs a system call, so it starts only for a file that has already proved slow."""
    slow_after = monotonic() + seconds * _SLOW_SHARE
    cpu_limit = None

    def late(*_: object) -> bool:
        nonlocal cpu_limit
        if monotonic() < slow_after:
            return False
        if cpu_limit is None:
            cpu_limit = thread_time() + seconds
        return thread_time() >= cpu_limit

    return late


class OwnReader:
    """For a language that we read without tree-sitter, in a time that is bound by the file's size."""

    def __init__(self, module: str) -> None:
        self._read: Callable[[bytes], tuple[Node, list[Match]]] = import_module(module, __package__).read

    def run(self, source: bytes, seconds: float) -> tuple[Node, list[Match]]:
        return self._read(source)


@cache
def grammar_of(language: str) -> Grammar | OwnReader:
    module = LANGUAGES[language].grammar
    return OwnReader(module) if module.startswith(".") else Grammar(language)


def _query_source(name: str) -> str:
    text = (_QUERIES / f"{name}.scm").read_text(encoding="utf-8")
    return _INCLUDE.sub(lambda match: _query_source(match[1]), text)
