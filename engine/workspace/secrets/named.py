"""Literal values under a secret's name."""

import re
from collections.abc import Iterator

from ctxdeck.engine.workspace.secrets.bindings import bound_secret, is_plainly_bound
from ctxdeck.engine.workspace.secrets.mention import Mention
from ctxdeck.engine.workspace.secrets.names import OTHER_LANGUAGES, Kind, kind_of
from ctxdeck.engine.workspace.secrets.nearby import may_be_near, nearby_secrets
from ctxdeck.engine.workspace.secrets.source import Finding, Source, Syntax

MAX_NAME_CHARS = 80

# Under the first, a value may be plain words.
_PASSWORD_CLUES = ("pass", "pw", "psw", "psk", "secret", "phrase", "mnemonic")
_CALL_CLUES = ("login", "log_in", "log in", "signin", "sign_in", "sign in", "sign(", "wifi.begin", "auth")
_KEY_CLUES = ("key", "token", "cred", "salt", "pepper", "_pat", "connect(", "connection(")
CLUES = (*_PASSWORD_CLUES, *_CALL_CLUES, *_KEY_CLUES)

_OTHER_WORD = re.compile(rb"pass(?:\r?\n|ed|ing|es|thr)|author(?!iz)|keyword|keyerr|credit|_pat[a-z]")
_NAME_END = re.compile(r"(?:\w|-(?=\w)|(?<=wifi)\.){0,60}+", re.ASCII | re.IGNORECASE)
_NAME_START = re.compile(r"[\w.-]*", re.ASCII)
_FIRST_OF_TWO = re.compile(r"(?i:api|secret|access|private|licen[sc]e|encryption|signing|master|account) $")
# Where the value may be one that `may_be_near` takes for a word.
_STRING_FOLLOWS = re.compile(
    r"""[^\n"'`]{0,80}+["'`][^\n]{0,80}?(?<=["'`])[^\s"'`]{3}[^\n"'`]{3}|.{0,80}[{(=]\r?\n"""
)
_VALUE_FOLLOWS = re.compile(r"""[\w-]{0,40}+(?:["'*\]]{0,3}[ \t]*+[:=>,<({]| ["']\S{3}|["'] \S{4})""")
_LETTERS_FOLLOW = re.compile(r"""\w{0,30}+["']? ?[:=] ?["']?[A-Za-z]{16}""")


def find(source: Source) -> Iterator[Finding]:
    text, done = source.text, 0
    for at in sorted(_promising_places(source)):
        if at < done:
            continue
        start, done = _name_around(text, at)
        if (kind := kind_of(text[start:done])) and not text.endswith("[REDACTED:", 0, start):
            for finding in _secrets_of(Mention(source, start, done, kind)):
                done = max(done, finding.end)
                yield finding


def _secrets_of(mention: Mention) -> list[Finding]:
    if mention.kind is not Kind.CALL and ((found := bound_secret(mention)) or is_plainly_bound(mention)):
        return found
    return nearby_secrets(mention)


def _promising_places(source: Source) -> Iterator[int]:
    text, every = source.text, source.syntax is Syntax.CONFIG or not source.path
    plain = _STRING_FOLLOWS if source.syntax is Syntax.CODE else _VALUE_FOLLOWS
    for clues, follows in (((*_PASSWORD_CLUES, *_CALL_CLUES), plain), (_KEY_CLUES, _LETTERS_FOLLOW)):
        for at in source.places(clues):
            if not _OTHER_WORD.match(source.lowered, at) and (
                every or follows.match(text, at) or may_be_near(text, at)
            ):
                yield at
    if every:
        yield from map(re.Match.start, OTHER_LANGUAGES.finditer(text))


def _name_around(text: str, at: int) -> tuple[int, int]:
    if foreign := OTHER_LANGUAGES.match(text, at):
        return foreign.span()
    before = _NAME_START.match(text[max(0, at - MAX_NAME_CHARS) : at][::-1])
    after = _NAME_END.match(text, at)
    assert before and after
    start, end = at - len(before[0].rstrip("-.")), after.end()
    first = (
        _FIRST_OF_TWO.search(text, max(0, start - 12), start) if text[start:end].lower() == "key" else None
    )
    return first.start() if first else start, end
