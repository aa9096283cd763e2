"""Reading the literal value that starts at a position."""

import re
from dataclasses import dataclass

from ctxdeck.engine.workspace.secrets.values import JUDGED_CHARS, reads_as_name

OPENING = re.compile(r"""(?:[bfruLNE]{1,2}|[@$]|r\#+|u8)?(?P<quote>"{3}|'{3}|\\{0,3}["']|`|&quot;|[“‘])""")

_CLOSING = {"“": "”", "‘": "’"}
_WHOLE_WORD = re.compile(r"(?:\$?\{\{.{0,100}?\}\}|\$\(\w+ |<[\w ]{1,40}>|\S)++")
_WORD_IN_TEXT = re.compile(
    r"""(?:\$?\{\{.{0,100}?\}\}|\$\(\w+\ |<[\w\ ]{1,40}>
         |(?!\\[nr"']|</[A-Za-z]{2}|&(?:amp|quot);
            |[;&,](?:[A-Z]?[a-z_.]{2,20}+){1,3}(?:\ \w{1,20})?=|\]\]>)[^\s"'`，。])++""",
    re.VERBOSE,
)
_METHOD_CALL = re.compile(r"\.[a-z_]{3,}\(.*[)\]][,;]?$")
_MEMBER = re.compile(r"[a-z]{4}|[A-Z_]{5}")
_EXPRESSION = re.compile(r"[&*!]?(\$?[A-Za-z_]\w*)(?:(?:\??\.|->|::)[A-Za-z_][\w.]*)*+(?P<call>[(\[<].*)?")


@dataclass(frozen=True)
class Literal:
    start: int
    end: int
    quoted: bool
    value: str
    """Its opening, if it is long."""


def read_literal(text: str, at: int, *, owns_line: bool = False, limit: int = JUDGED_CHARS) -> Literal | None:
    """A bare value that `owns_line`, as in an INI file, ends only at white space."""
    if opening := OPENING.match(text, at):
        start, quote = opening.end(), opening["quote"]
        end = _closing(text, start, _CLOSING.get(quote, quote), limit)
        return None if end is None else Literal(start, end, True, text[start:end])
    word = (_WHOLE_WORD if owns_line else _WORD_IN_TEXT).match(text, at, at + limit)
    if word is None:
        return None
    value = word[0] if owns_line else _without_punctuation(word[0])
    return Literal(at, at + len(value), False, value)


def is_expression(value: str) -> bool:
    """Whether a bare value reads as code, such as `self.pw1` or `b64(x)`."""
    found = _EXPRESSION.fullmatch(value.rstrip(",;"))
    if found and _METHOD_CALL.search(value):
        return True
    if found is None or not reads_as_name(found[1]):
        return False
    if call := found["call"]:
        return (
            call[-1] in "([)]>"
            or "()" in call
            or (len(found[1]) > 3 and found[1][1:].islower() and found[1].isalpha())
        )
    members = re.split(r"\W+", found[0])
    return (
        len(found[1]) > 2
        and len(members) > 1
        and all(reads_as_name(each) and not each[-3:].isdigit() for each in members)
        and _MEMBER.search(found[0]) is not None
    )


def _closing(text: str, start: int, quote: str, limit: int) -> int | None:
    """None if the line ends first: then the quote closed an earlier string, or is an apostrophe."""
    stop = min(len(text), start + limit)
    end = text.find(quote, start, stop)
    while end > start and text[end - 1] == "\\" and text[end - 2] != "\\":
        if (later := text.find(quote, end + 1, stop)) < 0 or "\n" in text[end:later]:
            break
        end = later
    if end < 0 and stop == len(text):
        return None
    end = stop if end < 0 else end
    return end if quote in ('"""', "'''") or text.find("\n", start, end) < 0 else None


def _without_punctuation(word: str) -> str:
    """What ends the sentence or the list around it."""
    while word and (word[-1] in ".,;:" or (word[-1] in ")]}" and "([{"[")]}".index(word[-1])] not in word)):
        word = word[:-1]
    return word
