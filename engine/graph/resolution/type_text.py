"""Reads a declared type from its text, in any of our languages."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

_QUALIFIER = re.compile(
    r"(?:[\s:&*?^\"]|->|'[a-z_]\w*\s|'|@[\w.]+\s|<-|(?:const|mut|dyn|impl|struct|union|enum|class|readonly|final"
    r"|volatile|ref|out|in|inout|some|any|typename|extends|chan|unsigned)\s)*+"
)
_PATH = re.compile(r"(\\?)([\w$]+(?:(?:\.|::|\\)[\w$]+)*)\s*")
_SEPARATOR = re.compile(r"\.|::|\\")
_TOKEN = re.compile(r"=>|->|[<>\[\](){},|&+;]")
_NULLS = frozenset({"None", "null", "undefined", "void", "nil", "false", "never", ""})
_FIELD = re.compile(r"^(?:readonly )?([\w$]+)\??: ?(.+)")
_GO_ELEMENT = re.compile(r"(?:map)?\[[^\]]*\]\s*(?=[\w*\[])|\.\.\.")


class TypeText(NamedTuple):
    form: Literal["name", "union", "intersection", "array", "function", "record", "typeof", "unknown"]
    path: tuple[str, ...] = ()
    """A dotted name, or the names of a record's fields."""
    parts: tuple[str, ...] = ()
    """The type's arguments, the members of a union, an array's element, a record's fields, or a function's
    result and then its parameters."""


_UNKNOWN = TypeText("unknown")


@lru_cache(maxsize=4096)
def read_type(text: str) -> TypeText:
    if text.isidentifier():
        return TypeText("name", (text,))
    text = text[_skip(text) :].rstrip(" ?!*&'\"")
    for arrow in ("=>", "->"):
        if text.startswith(("(", "<", "new ")) and len(sides := _split(text, arrow)) > 1:
            parameters = _split(sides[0].partition("(")[2].removesuffix(")"), ",")
            return TypeText(
                "function",
                (),
                (arrow.join(sides[1:]), *(each.partition(":")[2].strip() or each for each in parameters)),
            )
    if len(members := _split(text, "|")) > 1:
        return TypeText("union", (), not_null(members))
    if len(members := _split(text, "&+")) > 1:
        return TypeText("intersection", (), tuple(members))
    if element := _GO_ELEMENT.match(text):
        return TypeText("array", (), (text[element.end() :],))
    if text.endswith(("[]", "...")):
        return TypeText("array", (), (text.removesuffix("[]").removesuffix("..."),))
    if text.startswith("{"):
        fields = [
            field for each in _split(text[1:].removesuffix("}"), ";,") if (field := _FIELD.search(each))
        ]
        return TypeText("record", tuple(field[1] for field in fields), tuple(field[2] for field in fields))
    if text.startswith("[") and text.endswith("]"):
        return TypeText("array", (), (_split(text[1:-1], ";")[0].rpartition(": ")[2],))
    if text.startswith("(") and text.endswith(")"):
        return _first_result(_split(text[1:-1], ","))
    return _named(text)


def not_null(members: list[str] | tuple[str, ...]) -> tuple[str, ...]:
    return tuple(member for member in members if member not in _NULLS)


def _skip(text: str) -> int:
    qualifiers = _QUALIFIER.match(text)
    return qualifiers.end() if qualifiers else 0


def _first_result(results: list[str]) -> TypeText:
    """A type in brackets, or the first of a Go function's results, which may be named."""
    first = results[0]
    named = re.fullmatch(r"[a-z]\w* ([\w*\[].*)", first)
    return read_type(named[1] if named and not first.startswith("typeof") else first)


def _named(text: str) -> TypeText:
    is_typeof = text.startswith("typeof ")
    match = _PATH.match(text, 7 if is_typeof else 0)
    if match is None:
        return _UNKNOWN
    path = ("",) * len(match[1]) + tuple(_SEPARATOR.split(match[2]))
    rest = text[match.end() :]
    if not rest or rest.startswith("("):
        return TypeText("typeof" if is_typeof else "name", path)
    if rest[0] + rest[-1] not in ("<>", "[]") or (rest.startswith(("['", '["')) and path[-1][0].islower()):
        return _UNKNOWN
    arguments = _split(rest[1:-1], ",")
    return TypeText(
        "name", path, tuple(each for each in arguments if not re.fullmatch(r"'\w+|\.\.\.|", each))
    )


def _split(text: str, separators: str) -> list[str]:
    """Splits outside all brackets."""
    parts = []
    depth = start = 0
    for token in _TOKEN.finditer(text):
        mark = token[0]
        is_separator = mark == separators if separators[-1] == ">" else mark in separators
        if is_separator and not depth:
            parts.append(text[start : token.start()].strip())
            start = token.end()
        elif len(mark) == 1:
            depth += (mark in "<[({") - (mark in ">])}")
    return [*parts, text[start:].strip()]
