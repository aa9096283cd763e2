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
_TOKEN = re.compile(r"=>|->| [?:] |[<>\[\](){},|&+;]")
_NULLS = frozenset({"None", "null", "undefined", "void", "nil", "false", "never", ""})
_PYTHON_GENERICS = ("list", "dict", "set", "frozenset", "tuple", "type", "deque", "defaultdict")
_FIELD = re.compile(r"(?:readonly )?([\w$]+)(?:\??: ?| )(.+)")
_INDEXED = re.compile(r"(.+)\[number\]|(typeof .+|.+[\])>])\[['\"]([\w$]+)['\"]\]")
_SAME_KEYS = re.compile(r"\{ ?(?:-?readonly )?\[\w+ in keyof (\w+)\]")
_LABEL = re.compile(r"^\w+\??: ")
_RESULT_NAME = re.compile(r"^(?!typeof|keyof|chan |mut |dyn |impl )[a-z]\w* (?=[\w*\[])")
_GO_FUNCTION = re.compile(r"func\((?:[^()]|\([^()]*\))*\) (.+)")
_GO_ELEMENT = re.compile(r"(?:map)?\[[^\]]*\]\s*(?=[\w*\[])|\.\.\.")


class TypeText(NamedTuple):
    form: Literal[
        "name", "union", "intersection", "array", "function", "record", "indexed", "typeof", "unknown"
    ]
    path: tuple[str, ...] = ()
    """A dotted name, the names of a record's fields, or the member that is taken from another type."""
    parts: tuple[str, ...] = ()
    """The type's arguments, the members of a union, an array's elements, a record's fields, or a function's
    result and then its parameters."""


_UNKNOWN = TypeText("unknown")


@lru_cache(maxsize=4096)
def read_type(text: str) -> TypeText:
    if text.isidentifier():
        return TypeText("name", (text,))
    text = text[_skip(text) :].rstrip(" ?!*&'\"")
    for arrow in ("=>", "->"):
        if text.startswith(("(", "<", "new ")) and len(sides := _split(text, arrow)) > 1:
            return TypeText("function", (), (arrow.join(sides[1:]), *_parameters(sides[0])))
    if function := _GO_FUNCTION.fullmatch(text):
        return TypeText("function", (), (function[1],))
    if " ? " in text and len(members := _split(text, " : ")) > 1:
        # A conditional type may be any of its branches.
        return TypeText("union", (), not_null([_split(each, " ? ")[-1] for each in members]))
    if len(members := _split(text, "|")) > 1:
        return TypeText("union", (), not_null(members))
    if len(members := _split(text, "&+")) > 1:
        return TypeText("intersection", (), tuple(members))
    if element := _GO_ELEMENT.match(text):
        return TypeText("array", (), (text[element.end() :],))
    if text.endswith(("[]", "...")):
        return TypeText("array", (), (text.removesuffix("[]").removesuffix("..."),))
    if indexed := _INDEXED.fullmatch(text):
        return TypeText("indexed", (indexed[3] or "",), (indexed[1] or indexed[2],))
    if mapped := _SAME_KEYS.match(text):
        return read_type(mapped[1])
    if text.startswith("{"):
        fields = [field for each in _split(text[1:].removesuffix("}"), ";,") if (field := _FIELD.match(each))]
        return TypeText("record", tuple(field[1] for field in fields), tuple(field[2] for field in fields))
    if text.startswith("[") and text.endswith("]"):
        items = _split(_split(text[1:-1], ";")[0], ",")
        items = [_LABEL.sub("", each) for each in items]
        return TypeText(
            "array", (), tuple(f"({each[3:]})[number]" if each[:3] == "..." else each for each in items)
        )
    if text.startswith("(") and text.endswith(")"):
        return read_type(results(text)[0])
    return _named(text)


def _parameters(head: str) -> list[str]:
    """A function type's own type parameters count as their constraints."""
    generic, _, parameters = head.partition("(")
    bounds = dict(each.partition(" extends ")[::2] for each in _split(generic.strip()[1:-1], ","))
    types = [each.partition(":")[2].strip() or each for each in _split(parameters.removesuffix(")"), ",")]
    return [bounds.get(each, each) for each in types]


def not_null(members: list[str] | tuple[str, ...]) -> tuple[str, ...]:
    return tuple(member for member in members if member not in _NULLS)


def _skip(text: str) -> int:
    qualifiers = _QUALIFIER.match(text)
    return qualifiers.end() if qualifiers else 0


def results(text: str) -> list[str]:
    """The type in a pair of brackets, or a Go function's results, without their names."""
    types, shared = list[str](), ""
    # In `(start, end Position)`, a name has the type of the next.
    for each in reversed(_split(text[1:-1], ",")):
        if named := _RESULT_NAME.match(each):
            shared = each[named.end() :]
        types.insert(0, shared or each)
    return types


def _named(text: str) -> TypeText:
    is_typeof = text.startswith("typeof ")
    match = _PATH.match(text, 7 if is_typeof else 0)
    if match is None:
        return _UNKNOWN
    path = ("",) * len(match[1]) + tuple(_SEPARATOR.split(match[2]))
    rest = text[match.end() :]
    if not rest or rest.startswith("("):
        return TypeText("typeof" if is_typeof else "name", path)
    is_member = rest.startswith(("['", '["')) and path[-1][0].islower() and path[-1] not in _PYTHON_GENERICS
    if rest[0] + rest[-1] not in ("<>", "[]") or is_member:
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
        is_separator = mark == separators if separators[-1] in "> " else mark in separators
        if is_separator and not depth:
            parts.append(text[start : token.start()].strip())
            start = token.end()
        elif len(mark) == 1:
            depth += (mark in "<[({") - (mark in ">])}")
    return [*parts, text[start:].strip()]
