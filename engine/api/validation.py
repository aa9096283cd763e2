"""Turning loose JSON or TOML into typed values, with errors that a person or a model can act on."""

import re
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from ctxdeck.engine.api.suggest import did_you_mean

T = TypeVar("T")

_LOCATION = re.compile(r"(.*?)(?: - at `\$\.?(.*)`)?", re.DOTALL)
_UNKNOWN_FIELD = re.compile(r"Object contains unknown field `(.*)`", re.DOTALL)
_MISSING_FIELD = re.compile(r"Object missing required field `(.*)`")
_BAD_CHOICE = re.compile(r"Invalid enum value '?(.*?)'?", re.DOTALL)


class InvalidValue(ValueError):
    pass


def convert(value: object, kind: type[T]) -> T:
    """Lenient about spelling (`"3"` is 3), strict about meaning."""
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidValue(_explain(str(error), kind)) from None


def _explain(complaint: str, kind: type[Any]) -> str:
    parts = _LOCATION.fullmatch(complaint)
    problem, where = (parts[1], parts[2] or "") if parts else (complaint, "")
    expected = _types_at(inspect.type_info(kind), where)
    inside = f" in `{where}`" if where else ""
    if unknown := _UNKNOWN_FIELD.fullmatch(problem):
        names = [
            field.encode_name for t in expected if isinstance(t, inspect.StructType) for field in t.fields
        ]
        valid = f"Valid: {', '.join(names)}." if names else "It takes none."
        return f"unknown argument `{unknown[1]}`{inside}.{did_you_mean(unknown[1], names)} {valid}"
    if missing := _MISSING_FIELD.fullmatch(problem):
        return f"`{missing[1]}` is required{inside}."
    if choice := _BAD_CHOICE.fullmatch(problem):
        names = [str(value) for t in expected if isinstance(t, inspect.LiteralType) for value in t.values]
        return (
            f"`{where}` cannot be `{choice[1]}`.{did_you_mean(choice[1], names)} Valid: {', '.join(names)}."
        )
    problem = problem[0].lower() + problem[1:]
    return f"`{where}`: {problem}." if where else f"{problem}."


def _types_at(root: inspect.Type, where: str) -> list[inspect.Type]:
    found = _alternatives(root)
    for step in re.findall(r"\[[^\]]*\]|[^.\[]+", where):
        inner: list[inspect.Type] = []
        for kind in found:
            if isinstance(kind, inspect.StructType):
                inner += [field.type for field in kind.fields if field.encode_name == step]
            elif isinstance(kind, inspect.CollectionType):
                inner.append(kind.item_type)
        found = [alternative for kind in inner for alternative in _alternatives(kind)]
    return found


def _alternatives(kind: inspect.Type) -> list[inspect.Type]:
    if isinstance(kind, inspect.Metadata):
        return _alternatives(kind.type)
    if isinstance(kind, inspect.UnionType):
        return [alternative for member in kind.types for alternative in _alternatives(member)]
    return [kind]
