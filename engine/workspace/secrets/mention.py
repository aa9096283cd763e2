"""One mention of a secret's name in a text, and the test of a value against it."""

import re

from ctxdeck.engine.workspace.secrets.literals import OPENING, Literal, is_expression, read_literal
from ctxdeck.engine.workspace.secrets.names import LEAST_STRENGTH, Kind
from ctxdeck.engine.workspace.secrets.source import Finding, Source, Syntax
from ctxdeck.engine.workspace.secrets.values import KEY_ALPHABET, Strength, strength

SHORTEST_PHRASE = 12
SHORTEST_KEY_WITH_SIGNS = 32

# A label such as `Contraseña`, or the name of a field, a variable or a file.
_LABEL = re.compile(r"(?i:pass|pwd|secret)|^[A-Z][^A-Z]+$|^[A-Z_]+$|^[-*&]|[./:]")
_VARIABLE = re.compile(r"""\w{1,11}$|[\w$&*]+(?:[.(\[<?]|::|->)[\w.()\[\]'"]*$""")
_JOINED_STRING = re.compile(r"""["'`]\s{0,80}+[+.\\]?\s{0,80}+(?=[a-z]?["'`])""")
_WRAPPED_LINE = re.compile(r"\r?\n[ \t]*+(?=[\w+/=-]++[ \t]*+(?:\r?\n|$))")


class Mention:
    def __init__(self, source: Source, start: int, end: int, kind: Kind) -> None:
        self.source, self.text = source, source.text
        self.start, self.end, self.kind = start, end, kind
        self.name = self.text[start:end]
        self.before = source.before(start)
        self.syntax = source.syntax_at(start)

    def secret_at(
        self, at: int, quoted: Strength, bare: Strength | None = None, *, owns_line: bool = False
    ) -> list[Finding]:
        """The value here, if it is as strong as a `quoted` or a `bare` one must be."""
        least = quoted if OPENING.match(self.text, at) else bare
        if least is None or (literal := read_literal(self.text, at, owns_line=owns_line)) is None:
            return []
        if self.holds(literal.value, least) and (literal.quoted or self._is_literal(literal)):
            return self.whole(at, owns_line=owns_line)
        return []

    def holds(self, value: str, least: Strength) -> bool:
        found = strength(value)
        if found < max(least, LEAST_STRENGTH[self.kind]) or (
            found is Strength.WORDS and _LABEL.search(value)
        ):
            return False
        if found is Strength.WORDS and "secret" in self.name.lower():
            return len(value) >= SHORTEST_PHRASE
        if self.kind is Kind.HINT and len(value) < SHORTEST_KEY_WITH_SIGNS:
            return KEY_ALPHABET.fullmatch(value) is not None
        return True

    def whole(self, at: int, *, owns_line: bool = False) -> list[Finding]:
        """The value however long it is, and the strings or lines in which it goes on."""
        text, found = self.text, []
        literal = read_literal(text, at, owns_line=owns_line, limit=len(text))
        literal = literal or read_literal(text, at, owns_line=owns_line)
        while literal:
            found.append(Finding(literal.start, literal.end))
            joint = (_JOINED_STRING if literal.quoted else _WRAPPED_LINE).match(text, literal.end)
            literal = read_literal(text, joint.end(), limit=len(text)) if joint else None
            if literal and (strength(literal.value) < Strength.RANDOM or "=" in literal.value.rstrip("=")):
                break
        return found

    def _is_literal(self, bare: Literal) -> bool:
        """In code, a bare value is one only inside a string of several lines, and so must not read as code."""
        return not (is_expression(bare.value) or (self.syntax is Syntax.CODE and _VARIABLE.match(bare.value)))
