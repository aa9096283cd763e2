"""Credentials in URLs and in HTTP headers."""

import base64
import re
from collections.abc import Iterator
from urllib.parse import unquote

from ctxdeck.engine.workspace.secrets.source import Finding, Source
from ctxdeck.engine.workspace.secrets.values import Strength, strength

# Unescaped signs are common in a password, so it runs to the last `@` before the host.
_LOGIN = r"""[^\s/:"'`\[]{0,100}+:(?!\d{1,5}[/,?]|/|\S{1,40}?(?:@|%40)[a-z.:\d-]{1,60},)([^\s"'`]{4,200}?)"""
_HOST = r"""(?=[\w$%{\[/(<-][^\s@/"'`]{0,200}+(?!@))"""
_BEFORE_HOST: tuple[tuple[tuple[str, ...], str], ...] = (
    (("://",), rf"://{_LOGIN}@{_HOST}|://([\w.~-]{{16,300}}+)(?::[\w-]{{0,20}})?@"),
    # Go's MySQL driver and Oracle have no scheme.
    (("@tcp(", "@unix("), rf"(?<![\w-])(?=\w){_LOGIN}@(?:tcp|unix)\("),
    (("thin:", "sqlplus "), r"(?:thin:|sqlplus (?:-\w+ )?)\w{1,40}/([^\s@]{4,200})@"),
)
_EXAMPLE_HOST = re.compile(r"@(?:(?:www\.)?example\.|(?:host|foo|\w)\b(?![.-]))")

_WEBHOOK = (
    r"hooks\.slack\.com/(?:workflows|triggers)|discord(?:app)?\.com/api/webhooks"
    r"|webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch"
)
_RULES = (
    ("SLACK_WEBHOOK", Strength.NONE, ("hooks.slack",), r"hooks\.slack\.com/services/(T\w+/B\w+/\w{16,})"),
    ("TOKEN", Strength.KEY, ("hooks.", "webhook"), rf"(?:{_WEBHOOK})/([\w/@-]{{16,}}+)"),
    (
        "TOKEN",
        Strength.KEY,
        ("sig=", "signature=", "code="),
        r"[?&;](?i:sig|[\w-]{0,10}signature|code)=([\w%+/=-]{20,}+)",
    ),
    ("TOKEN", Strength.RANDOM, ("bearer ",), r"(?i:bearer) ([\w.~+/=|:-]{12,}+)"),
    (
        "TOKEN",
        Strength.RANDOM,
        ("authorization",),
        r"(?i:authorization)\W{1,8}(?!Basic)[A-Za-z][\w-]{2,20} ([\w.~+/=|:-]{12,}+)(?!\()",
    ),
    (
        "TOKEN",
        Strength.KEY,
        ("cookie",),
        r"""(?i:sess(?:ion)?_?(?:id)?|sid|jwt|remember\w{0,20})=([^\s;"'`\\]{16,}+)""",
    ),
)
_BASIC = (("basic ",), r"(?i:basic) ([A-Za-z0-9+/]{12,}+)={0,2}")
CLUES = (
    *(clue for clues, _ in (*_BEFORE_HOST, _BASIC) for clue in clues),
    *(clue for _, _, clues, _ in _RULES for clue in clues),
)


def find(source: Source) -> Iterator[Finding]:
    for clues, pattern in _BEFORE_HOST:
        for found in source.matches(clues, pattern):
            group = found.lastindex or 0
            is_example = _EXAMPLE_HOST.match(source.text, found.end() - 1)
            # The second group is a token in the user's place.
            least = Strength.KEY if group == 2 else Strength.MIXED if is_example else Strength.WORDS
            if strength(unquote(found[group])) >= least:
                yield Finding(*found.span(group), "PASSWORD")
    for label, least, clues, pattern in _RULES:
        for found in source.matches(clues, pattern):
            if strength(found[1]) >= least:
                yield Finding(*found.span(1), label)
    for found in source.matches(*_BASIC):
        if _is_basic_secret(found[1]):
            yield Finding(found.start(1), found.end(), "TOKEN")


def _is_basic_secret(encoded: str) -> bool:
    """An API key often stands in the user's place."""
    decoded = base64.b64decode(encoded[: len(encoded) - (len(encoded) % 4 == 1)] + "==").decode("latin-1")
    user, colon, password = decoded.partition(":")
    if not (colon and decoded.isascii() and decoded.isprintable()):
        return strength(encoded) is Strength.KEY
    return strength(password) >= Strength.WORDS or strength(user) >= Strength.RANDOM
