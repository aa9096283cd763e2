"""Whether a call that still fits a function can have depended on an overload that went."""

import re
from collections.abc import Sequence

from ctxdeck.engine.graph.changes.fitting import accepts, given, kinds_of, literal_kind, misfit
from ctxdeck.engine.graph.tools.accounting import Line
from ctxdeck.engine.graph.tools.nodes import CALLABLES
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.model import Signature

_TYPE_PARAMETER = re.compile(r"\b(?:[A-Z]\d?|T[A-Z]\w*)\b")
_UNTYPED_CALLBACK = re.compile(r"(?:async )?(?:\w+ ?=>|(?:function ?\w*)?\([^:()]*[\w}\]] ?[,)])")


class LostOverloads:
    def __init__(
        self, view: View, lost: Sequence[Signature], kept: Sequence[Signature], language: Language
    ) -> None:
        self._view = view
        self._lost = lost
        self._kept = kept
        self._language = language

    def may_matter(self, line: Line, arguments: list[str]) -> bool:
        kinds = {text: self._evident_kind(line, text) for text in arguments}
        lost, kept = (
            [one for one in signatures if self._may_take(one, arguments, kinds)]
            for signatures in (self._lost, self._kept)
        )
        # Where overloads have bodies of their own, other code runs now.
        if self._language.overloads or f"{self._lost[0].name}<" in self._view.source_line(*line):
            return bool(lost)
        # In Python the implementation is the last of them, and no checker looks at it.
        declared = [one for one in kept if one.is_declaration or one is not self._kept[-1]]
        # A checker need not choose the next one in order, so all that may take the call must give the same.
        return not all(
            any(self._stands_in(one, old, arguments) for one in declared)
            and all(one.returns == old.returns for one in kept)
            for old in lost
        )

    def _may_take(self, signature: Signature, arguments: list[str], kinds: dict[str, str]) -> bool:
        taken = given(signature, arguments, self._language)
        pairs = ((kinds.get(text), kinds_of(one.type)) for one, text in taken)
        is_refused = any(kind and wanted and kind not in wanted for kind, wanted in pairs)
        return not is_refused and not misfit(signature, arguments, self._language)

    def _stands_in(self, kept: Signature, lost: Signature, arguments: list[str]) -> bool:
        """Whether it takes whatever the lost one took in these places."""
        new, old = (list(given(one, arguments, self._language)) for one in (kept, lost))
        # Type parameters that are spelt the same may have other constraints.
        if _TYPE_PARAMETER.search(" ".join([lost.returns, *(one.type for one, _ in old)])):
            return False
        return len(new) == len(old) == len(arguments) and all(
            wide.type == narrow.type
            or (accepts(wide.type, narrow.type) and not _UNTYPED_CALLBACK.match(text))
            for (wide, text), (narrow, _) in zip(new, old, strict=True)
        )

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
