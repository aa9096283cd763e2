"""Values that only stand near a secret's name, and so must look more like a secret themselves."""

import itertools
import re

from ctxdeck.engine.workspace.secrets.literals import OPENING, is_expression, read_literal
from ctxdeck.engine.workspace.secrets.mention import Mention
from ctxdeck.engine.workspace.secrets.names import Kind, takes_credentials
from ctxdeck.engine.workspace.secrets.source import Finding, Syntax
from ctxdeck.engine.workspace.secrets.values import KEY_ALPHABET, Strength, is_hex, strength

STATEMENT_CHARS = 240
LATER_STRINGS = 4
LATER_WORDS = 12

_LEAST_IN_STATEMENT = {
    Kind.PASSWORD: Strength.MIXED,
    Kind.SECRET: Strength.MIXED,
    Kind.TOKEN: Strength.RANDOM,
    Kind.HINT: Strength.KEY,
}
# Words and names seldom mix digits, capitals and signs like this. Generated and made-up secrets nearly always do.
_ODD = re.compile(
    r"[0-9A-Z](?:(?<=\d)[A-Za-z!#$@]|(?<=[A-Za-z_-]\d)|(?<=[#%^*+][A-Z])"
    r"|(?<=[a-z][A-Z])(?:[a-z]?[A-Z]|[^\w\s]{1,2}\w))"
)
_LINE_GOES_ON = re.compile(
    r"""(?<=[{(:|>=\\-])\r?\n|\r?\n\s{0,80}+(?:\S{0,12}?[Vv]al|\?|\|\||["'][^\n:]{0,80}+\n)"""
)
_STATEMENT = re.compile(r"(?:[(,=\[{+:?|>]\s{0,80}\n|\n(?=\s{0,80}(?:\?\?|\?:|\|\||\.))|[^\n])*+")
_CALLED = re.compile(r"(?<![Ll]og)(?:\.load|!)? ?[(:=]")
_OTHER_NAME = re.compile(r"""(?<![\w-])(?!(?i:default|value|fallback|else))[\w-]+["']?\s*(?:=>|[:=])\s*$""")
_OTHER_FIELD = re.compile(r"""["'](?!(?i:default|value))[\w-]{1,60}["'](?::|\s?=>)""")

_ARTICLE = re.compile(r" (?:as|is|for) (?:the|my|our|its|a) (?:\w{1,20} ){0,3}$")
_VALUE_FIRST = re.compile(rf"""(?<![^\s"'`])([^\s"'`]{{6,200}}+)["'`]?{_ARTICLE.pattern}""")
# A line that ends in a colon introduces the next.
_SENTENCE = re.compile(r"[ :,?](?:[^\n]*+(?<![:\r])|[^\n]*+(?:(?<=:)|(?<=:\r))\s*+[^\n]*+|[^\n]*+)")
# After a bracket, or after the user in `user:password`.
_WORD = re.compile(r"(?:\(|[a-z]{2,20}:(?=\S{6}))?(\S++)")
_NOT_PROSE = re.compile(r"=[^=]|\]\(|://|</")


def may_be_near(text: str, at: int) -> bool:
    """A quick test of the line, and of the next ones if it goes on, that spares most names the slower ones."""
    end = text.find("\n", at, at + STATEMENT_CHARS)
    if end < 0 or _LINE_GOES_ON.match(text, end - (text[end - 1] == "\r")):
        end = at + STATEMENT_CHARS
    return _ODD.search(text, at, end) is not None


def nearby_secrets(mention: Mention) -> list[Finding]:
    in_file, near = bool(mention.source.path), may_be_near(mention.text, mention.end)
    found = _in_statement(mention) if near or mention.text.startswith("(", mention.end) else []
    if mention.syntax is Syntax.CODE or (in_file and (mention.kind is Kind.CALL or mention.name == "pass")):
        return found
    return [*found, *_said_before(mention), *(_said_after(mention) if near or not in_file else ())]


def _in_statement(mention: Mention) -> list[Finding]:
    """Defaults, wrappers and arguments: `env("TOKEN") or "value"`, `Secret("value")`, `login(user, "value")`."""
    text, found = mention.text, []
    statement = _STATEMENT.match(text, mention.end, mention.end + STATEMENT_CHARS)
    if not statement or (mention.kind is Kind.CALL and not _CALLED.match(text, mention.end)):
        return []
    at = mention.end + text.startswith(("'", '"', "`"), mention.end)
    for _ in range(LATER_STRINGS):
        opening = OPENING.search(text, at, statement.end())
        if not (opening and (literal := read_literal(text, opening.start()))):
            break
        if _OTHER_FIELD.match(text, opening.start()):
            break
        between = text[at : opening.start()]
        if _is_strong_argument(mention, literal.value, between) and not _OTHER_NAME.search(between[-40:]):
            found += mention.whole(opening.start())
        at = literal.end + 1
    return found


def _is_strong_argument(mention: Mention, value: str, between: str) -> bool:
    if "," in between and takes_credentials(mention.name):
        return strength(value) >= Strength.MIXED
    if mention.kind is Kind.CALL or (mention.kind is Kind.HINT and not KEY_ALPHABET.fullmatch(value)):
        return False
    unusual = mention.kind is Kind.TOKEN and not KEY_ALPHABET.fullmatch(value)
    return strength(value) >= (Strength.KEY if unusual else _LEAST_IN_STATEMENT[mention.kind])


def _said_before(mention: Mention) -> list[Finding]:
    """As in "use value as the token"."""
    found = _VALUE_FIRST.search(mention.before) if _ARTICLE.search(mention.before[-70:]) else None
    if not (found and mention.holds(found[1], Strength.MIXED)):
        return []
    start = mention.start - len(found[0])
    return [Finding(start, start + len(found[1]))]


def _said_after(mention: Mention) -> list[Finding]:
    """As in "the password for staging is value"."""
    sentence = _SENTENCE.match(mention.text, mention.end, mention.end + STATEMENT_CHARS)
    words = _WORD.finditer(mention.text, *sentence.span()) if sentence else ()
    last = ""
    for word in itertools.islice(words, LATER_WORDS):
        if _ODD.search(word[1]) and not _NOT_PROSE.search(word[0]):
            literal = read_literal(mention.text, word.start(1))
            introduced = last in ("is", "to", "was") or last.endswith(":")
            if literal and _is_strong_word(mention, literal.value, introduced=introduced):
                return mention.whole(word.start(1))
        last = word[0]
    return []


def _is_strong_word(mention: Mention, value: str, *, introduced: bool) -> bool:
    if not introduced and (is_hex(value) or mention.name.lower() == "pass"):
        return False
    # What is typed to an agent is more often a secret than what is published as documentation.
    likely = not mention.source.path or (introduced and mention.kind is Kind.PASSWORD)
    if likely and (mention.kind is not Kind.HINT or takes_credentials(mention.name)):
        return strength(value) >= Strength.MIXED and not is_expression(value)
    return (
        bool(KEY_ALPHABET.fullmatch(value)) and strength(value) is Strength.KEY and not is_expression(value)
    )
