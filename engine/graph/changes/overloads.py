"""Whether a call that still fits a function can have depended on an overload that went."""

import itertools
import re
from collections.abc import Sequence

from ctxdeck.engine.graph.changes.fitting import accepts, given, kinds_of, literal_kind, misfit, split
from ctxdeck.engine.graph.changes.versions import Version
from ctxdeck.engine.graph.tools.accounting import Line
from ctxdeck.engine.graph.tools.nodes import CALLABLES
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.model import Signature

HEADER_LINES = 20
_FUNCTION = re.compile(r"\((.*)\)=>(.+)")
_APPLIED = re.compile(r"([\w.]+)<(.*)>")
_UNTYPED_CALLBACK = re.compile(r"(?:async )?(?:\w+ ?=>|(?:function ?\w*)?\([^:()]*[\w}\]] ?[,)])")
_WORD = re.compile(r"\w+")


class LostOverloads:
    def __init__(
        self,
        view: View,
        old: Version,
        before: Sequence[Signature],
        lost: Sequence[Signature],
        language: Language,
    ) -> None:
        self._view = view
        self._old = old
        self._before = before
        self._lost = lost
        self._language = language

    def may_matter(self, line: Line, arguments: list[str]) -> bool:
        kinds = {text: self._evident_kind(line, text) for text in arguments}
        has_type_arguments = f"{self._lost[0].name}<" in self._view.source_line(*line)
        fitting = [one for one in self._before if self._may_take(one, arguments, kinds, has_type_arguments)]
        for lost in (one for one in fitting if one in self._lost):
            # Where overloads have bodies of their own, other code runs now.
            if self._language.overloads or has_type_arguments:
                return True
            successor = next((one for one in fitting[fitting.index(lost) :] if one not in self._lost), None)
            if not successor or not self._stands_in(successor, lost, arguments):
                return True
        return False

    def _may_take(
        self, signature: Signature, arguments: list[str], kinds: dict[str, str], has_type_arguments: bool
    ) -> bool:
        if misfit(signature, arguments, self._language):
            return False
        if (
            has_type_arguments
            and not self._language.overloads
            and not self._generics(signature.line, signature.name)
        ):
            return False
        taken = (
            (kinds.get(text), kinds_of(one.type)) for one, text in given(signature, arguments, self._language)
        )
        return not any(kind and wanted and kind not in wanted for kind, wanted in taken)

    def _evident_kind(self, line: Line, argument: str) -> str:
        """Of a literal, of a parameter with a declared type, or of a constant."""
        if not argument.isidentifier():
            return literal_kind(argument)
        view = self._view
        function = next((one for one in view.around(*line) if one.label in CALLABLES), None)
        is_parameter = function and argument in function.parameters
        text = view.source_of(function) if function and is_parameter else "\n".join(view.index.lines(line[0]))
        bindings = re.findall(rf"(\w* ?)\b{argument}\b(: | =|[^()]*\) ?=>| of | in )([^,;)=\n]*)", text)
        if len(bindings) != 1:
            return ""
        keyword, sign, rest = bindings[0]
        if sign == ": " and (is_parameter or keyword in ("const ", "let ")):
            kinds = kinds_of(rest.strip())
            return min(kinds) if len(kinds) == 1 else ""
        return literal_kind(rest.strip()) if (keyword, sign) == ("const ", " =") else ""

    def _stands_in(self, successor: Signature, lost: Signature, arguments: list[str]) -> bool:
        """Whether it takes whatever the lost one took in these places, and then gives the same."""
        generics, bound = self._generics(successor.line, successor.name), dict[str, str]()
        if any(generics.values()) or misfit(successor, arguments, self._language) is None:
            return False
        wanted = [one.type for one, _ in given(successor, arguments, self._language)]
        rest = next((one.type.removesuffix("[]") for one in successor.parameters if one.collects), "")
        taken = list(given(lost, arguments, self._language))
        for (parameter, text), wide in zip(
            taken, itertools.chain(wanted, itertools.repeat(rest)), strict=False
        ):
            # Its parameters had their types from the overload.
            if wide != parameter.type and _UNTYPED_CALLBACK.match(text):
                return False
            if not self._takes(wide, parameter.type, set(generics), bound):
                return False
        if (
            len(taken) < len(arguments)
            or generics.keys() & {*_WORD.findall(successor.returns)} - bound.keys()
        ):
            return False
        new = self._expanded(_WORD.sub(lambda word: bound.get(word[0], word[0]), successor.returns))
        old = self._expanded(lost.returns)
        functions = _FUNCTION.fullmatch(new), _FUNCTION.fullmatch(old)
        if functions[0] and functions[1] and re.fullmatch(r"\.\.\.\w+:any\[\]", functions[0][1]):
            return functions[0][2] == functions[1][2]
        return new == old

    def _takes(self, wide: str, narrow: str, generics: set[str], bound: dict[str, str]) -> bool:
        """`bound` gets what the type parameters of `wide` stand for."""
        wide, narrow = self._expanded(wide), self._expanded(narrow)
        if wide in generics:
            return bound.setdefault(wide, narrow) == narrow
        functions = _FUNCTION.fullmatch(wide), _FUNCTION.fullmatch(narrow)
        if functions[0] and functions[1]:
            pairs = itertools.zip_longest(*(split(one[1], ",") for one in functions if one), fillvalue="")
            types = ([each.partition(":")[2] for each in pair] for pair in pairs)
            return all(one == "any" and other for one, other in types) and self._takes(
                functions[0][2], functions[1][2], generics, bound
            )
        if wide == "Function" and functions[1]:
            return True
        return generics.isdisjoint(_WORD.findall(wide)) and accepts(wide, narrow)

    def _expanded(self, written: str) -> str:
        """A generic alias of the same file, as what it stands for."""
        applied = _APPLIED.fullmatch(written)
        if not applied or (applied[1],) not in self._old.by_key:
            return written
        alias = self._old.by_key[applied[1],][0]
        names, parts = self._generics(alias.detail.line, alias.symbol.name), split(applied[2], ",")
        if alias.symbol.kind != "alias" or len(names) != len(parts):
            return written
        filled = dict(zip(names, parts, strict=True))
        text = re.sub(r" \B|\B ", "", alias.detail.declared_type)
        return _WORD.sub(lambda word: filled.get(word[0], word[0]), text)

    def _generics(self, line: int, name: str) -> dict[str, str]:
        """The type parameters that follow a name, with their constraints."""
        header = " ".join(self._old.lines[line - 1 : line + HEADER_LINES]).partition(name)[2]
        if not header.startswith("<"):
            return {}
        parameters = split(split(header[1:], ">")[0], ",")
        found = (re.match(r"\s*(?:const )?(\w+)(?:\s+extends (.*))?", one) for one in parameters)
        return {one[1]: one[2] or "" for one in found if one}
