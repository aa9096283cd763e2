"""What an expression can turn out to be. None stands for unknown."""

from functools import cached_property
from typing import TypeAlias

from msgspec import Struct

from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.syntax.languages import LANGUAGES
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS

_NOT_VALUES = ("interface", "alias", "namespace")


class Choice(Struct, frozen=True, dict=True):
    """Symbols that share a name: overloads, or a type and a value."""

    defs: tuple[Def, ...]
    sure: bool = True

    # There may be thousands of overloads, each used as often.

    @cached_property
    def callee(self) -> Def:
        """The one that a call means: a function before a class, a variable or a mere type."""
        return min(
            self.defs,
            key=lambda each: (
                each.kind not in CALLABLE_KINDS,
                each.kind in _NOT_VALUES,
                not each.symbol.bases,
            ),
        )

    @cached_property
    def functions(self) -> list[Def]:
        return [each for each in self.defs if each.kind in CALLABLE_KINDS]

    @cached_property
    def variable(self) -> Def | None:
        """The one that is read, unless a class hides it."""
        is_class = any(each.kind == "class" for each in self.defs)
        return None if is_class else next((each for each in self.defs if each.is_read), None)


class Instance(Struct, frozen=True):
    of: Def
    arguments: "tuple[Value, ...]" = ()
    own: bool = False
    """The current object, so that a method which returns it returns whatever it was called on."""


class Super(Struct, frozen=True):
    of: Def


class Either(Struct, frozen=True):
    """A union or an intersection of types."""

    values: "tuple[Value, ...]"
    is_union: bool


class Package(Struct, frozen=True):
    """A package that is only a folder."""

    folder: str
    language: str


class Space(Struct, frozen=True):
    """A namespace that files share, by the full names that it might have. It need not exist."""

    language: str
    names: tuple[str, ...]

    @property
    def family(self) -> str:
        return LANGUAGES[self.language].family or self.language


class Outside(Struct, frozen=True):
    """Something built in or from another package. A container may hold things of ours."""

    name: str = ""
    arguments: "tuple[Value, ...]" = ()


class Written(Struct, frozen=True):
    """An object literal inside a function. Its methods are symbols of that function."""

    scope: Def


class Returns(Struct, frozen=True):
    """A function of which only the type is known."""

    result: "Value"
    parameters: "tuple[Value, ...]" = ()


class Record(Struct, frozen=True):
    """An object whose type is written in place, with the names and the types of its fields."""

    names: tuple[str, ...]
    types: tuple[str, ...]
    unit: Unit
    scope: Def | None


Value: TypeAlias = (
    Def
    | Unit
    | Choice
    | Instance
    | Super
    | Either
    | Package
    | Space
    | Outside
    | Returns
    | Record
    | Written
    | None
)

OUTSIDE = Outside()
LAMBDA = Outside("Function")


def one_of(defs: list[Def], sure: bool = True) -> Value:
    if not defs:
        return None
    return defs[0] if len(defs) == 1 and sure else Choice(tuple(defs), sure)


def defs_of(value: Value) -> tuple[Def, ...]:
    if isinstance(value, Def):
        return (value,)
    return value.defs if isinstance(value, Choice) else ()


def callee_of(value: Def | Choice) -> Def:
    return value if isinstance(value, Def) else value.callee
