"""Cypher text to a tree, and errors that point at their place."""

import re
from functools import cache
from importlib.resources import files
from typing import Any, cast

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from ctxdeck.engine.errors import EngineError

MAX_NESTING = 50
EXCERPT_CHARS = 60


_WRITES = ("CREATE", "MERGE", "DELETE", "DETACH", "SET", "REMOVE", "DROP", "FOREACH", "LOAD", "INSERT")
_UNSUPPORTED = (
    (re.compile(r"CALL\b", re.IGNORECASE), "CALL is not supported."),
    (re.compile(r"\$"), "Parameters are not supported: write the value in."),
    (
        re.compile(r"GROUP\b", re.IGNORECASE),
        "There is no GROUP BY: the columns that are not aggregates form the groups.",
    ),
    (re.compile("['\"`]"), "This quote is never closed."),
)
_PATH_VARIABLE = re.compile(r"(?:MATCH|,)\s*\Z", re.IGNORECASE)
_PHRASES = {
    "NAME": "a name",
    "$END": "the end",
    "HOPS": "`*1..3`",
    "COMPARISON": "an operator",
    "NEGATED": "NOT",
}
_NOT_WORTH_LISTING = {
    "PLUS",
    "DIVIDE",
    "STARTS_WITH",
    "ENDS_WITH",
    "CONTAINS",
    "_IS",
    "_IN",
    "_XOR",
    "SEMICOLON",
}


class Syntax(Tree[Any]):
    """The grammar fixes what stands at each place among the children: a token, a tree or None."""

    children: list[Any]


class QueryError(Exception):
    def __init__(self, at: Syntax | Token | int, message: str) -> None:
        super().__init__(message)
        self.offset: int = at if isinstance(at, int) else _offset(at)

    def located(self, query: str) -> EngineError:
        before = query[: self.offset]
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        left = before.rpartition("\n")[2][-EXCERPT_CHARS:]
        right = query[self.offset :].partition("\n")[0][:EXCERPT_CHARS]
        excerpt = f"{left}{right}\n{' ' * len(left)}^".replace("\t", " ")
        return EngineError("bad_query", f"Line {line}, column {column}: {self}\n{excerpt}")


def _offset(at: Syntax | Token) -> int:
    return (at.start_pos or 0) if isinstance(at, Token) else getattr(at.meta, "start_pos", 0)


def name_of(token: Token) -> str:
    return token.strip("`")


@cache
def _parser() -> Lark:
    grammar = files("ctxdeck.engine.graph.cypher").joinpath("grammar.lark").read_text()
    return Lark(grammar, parser="lalr", propagate_positions=True, maybe_placeholders=True, tree_class=Syntax)


def parse(query: str) -> Syntax:
    try:
        tree = cast(Syntax, _parser().parse(query))
    except UnexpectedInput as error:
        raise _explained(error, query) from None
    level = [tree]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in node.children if isinstance(child, Syntax)]
    if level:
        raise QueryError(level[0], f"A query may nest at most {MAX_NESTING} levels deep.")
    return tree


def _explained(error: UnexpectedInput, query: str) -> QueryError:
    ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    offset = len(query.rstrip()) if ended else error.pos_in_stream or 0
    rest = query[offset:]
    word = next(iter(re.findall(r"\w+|\S", rest)), "")[:EXCERPT_CHARS]
    if word.upper() in _WRITES:
        return QueryError(offset, f"The graph is read-only, so {word.upper()} is refused.")
    if re.match(r"\w+\s*=", rest) and _PATH_VARIABLE.search(query[:offset]):
        return QueryError(
            offset, "Path variables are not supported. Name the nodes, or use trace_path for the way between."
        )
    is_string = (
        isinstance(error, UnexpectedToken) and error.token.type in ("STRING", "NAME") and word in "'\"`"
    )
    for pattern, message in () if is_string else _UNSUPPORTED:
        if pattern.match(rest):
            return QueryError(offset, message)
    found = "The query ends too soon" if ended else f"`{word}` is not supported here"
    return QueryError(offset, f"{found}. Expected {_expected(error)}.")


def _expected(error: UnexpectedInput) -> str:
    names = set(getattr(error, "accepts", None) or getattr(error, "allowed", None) or ())
    if "STRING" in names:
        return "an expression"
    names -= {"DASH", "STAR"} if "PLUS" in names else set()
    literals = {one.name: one.pattern.value for one in _parser().terminals if one.pattern.type == "str"}
    phrases = {
        _PHRASES.get(name) or (f"`{literals[name]}`" if name in literals else name.strip("_"))
        for name in names - _NOT_WORTH_LISTING
    }
    return ", ".join(sorted(phrases))
