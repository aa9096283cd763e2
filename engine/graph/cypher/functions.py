"""Cypher's scalar functions: their types, and the Python behind those that SQLite does differently or lacks."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from ctxdeck.engine.graph.cypher.values import ANY, BOOL, NUMBER, TEXT, TEXTS, Type

MAX_VALUE_CHARS = 1_000_000
_LARGEST_INTEGER = 2**63 - 1


class TooLarge(Exception):
    pass


class Function(NamedTuple):
    run: Callable[..., Any]
    """Never gets a null: that makes the result null."""
    takes: tuple[Type, ...]
    gives: Type
    optional: int = 0


def _within_bounds(size: int) -> None:
    if size > MAX_VALUE_CHARS:
        raise TooLarge


def _replace(text: str, old: str, new: str) -> str:
    _within_bounds(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


def _add(left: Any, right: Any) -> Any:
    if not isinstance(left, str) and not isinstance(right, str):
        return left + right
    _within_bounds(len(str(left)) + len(str(right)))
    return f"{left}{right}"


def _bounded(text: str) -> str:
    _within_bounds(len(text))
    return text


def _as_list(items: list[Any]) -> str:
    return _bounded(msgspec.json.encode(items).decode())


def _to_float(value: Any) -> float | None:
    try:
        number = float(value)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _to_integer(value: Any) -> int | None:
    number = value if isinstance(value, int) else _to_float(value)
    return None if number is None or abs(number) > _LARGEST_INTEGER else int(number)


def _to_boolean(value: Any) -> bool | None:
    return (
        {"true": True, "false": False}.get(value.strip().lower()) if isinstance(value, str) else bool(value)
    )


def _substring(text: str, start: float, length: float = MAX_VALUE_CHARS) -> str:
    return text[max(0, int(start)) :][: max(0, int(length))]


def _round(number: float, digits: float = 0) -> float:
    return float(math.floor(number * 10.0**digits + 0.5) / 10.0**digits)


FUNCTIONS = {
    "toLower": Function(str.lower, (TEXT,), TEXT),
    "toUpper": Function(str.upper, (TEXT,), TEXT),
    "trim": Function(str.strip, (TEXT,), TEXT),
    "ltrim": Function(str.lstrip, (TEXT,), TEXT),
    "rtrim": Function(str.rstrip, (TEXT,), TEXT),
    "reverse": Function(lambda text: text[::-1], (TEXT,), TEXT),
    "substring": Function(_substring, (TEXT, NUMBER, NUMBER), TEXT, optional=1),
    "replace": Function(_replace, (TEXT, TEXT, TEXT), TEXT),
    "left": Function(lambda text, count: _substring(text, 0, count), (TEXT, NUMBER), TEXT),
    "right": Function(lambda text, count: _substring(text, len(text) - count), (TEXT, NUMBER), TEXT),
    "split": Function(lambda text, at: _as_list(text.split(at) if at else list(text)), (TEXT, TEXT), TEXTS),
    "toString": Function(str, (ANY,), TEXT),
    "toInteger": Function(_to_integer, (ANY,), NUMBER),
    "toFloat": Function(_to_float, (ANY,), NUMBER),
    "toBoolean": Function(_to_boolean, (ANY,), BOOL),
    "abs": Function(abs, (NUMBER,), NUMBER),
    "round": Function(_round, (NUMBER, NUMBER), NUMBER, optional=1),
}
# What operators and list functions compile to.
HELPERS: dict[str, Callable[..., Any]] = {
    "add": _add,
    "ends_with": str.endswith,
    "join_lists": lambda left, right: _as_list([*msgspec.json.decode(left), *msgspec.json.decode(right)]),
    "reverse_list": lambda items: _as_list(msgspec.json.decode(items)[::-1]),
    "item": lambda items, at: _item(msgspec.json.decode(items), int(at)),
    "keys": lambda entries: _as_list(list(msgspec.json.decode(entries))),
    "bounded": _bounded,
}


def _item(items: list[Any], position: int) -> Any:
    found = items[position] if -len(items) <= position < len(items) else None
    return msgspec.json.encode(found).decode() if isinstance(found, list | dict) else found


class Collect:
    """`collect`, with a bound on its size. SQLite's own would take a gigabyte before it gave up."""

    MAX_CHARS = 20 * MAX_VALUE_CHARS

    def __init__(self) -> None:
        self._items: list[str] = []
        self._chars = 0

    def step(self, item: str) -> None:
        self._chars += len(item)
        if self._chars > self.MAX_CHARS:
            raise TooLarge
        if item != "null":
            self._items.append(item)

    def finalize(self) -> str:
        return f"[{','.join(self._items)}]"
