"""What a name says about the value under it."""

import functools
import re
from enum import Enum, auto

from ctxdeck.engine.workspace.secrets.values import Strength


class Kind(Enum):
    PASSWORD = auto()
    SECRET = auto()
    TOKEN = auto()
    """Lexers have tokens too."""
    HINT = auto()
    """Such as `key` and `salt`, which mostly name something harmless."""
    CALL = auto()
    """A function that takes credentials by position, such as `login`."""


LEAST_STRENGTH = {
    Kind.PASSWORD: Strength.WORDS,
    Kind.SECRET: Strength.SIMPLE,
    Kind.TOKEN: Strength.MIXED,
    Kind.HINT: Strength.KEY,
    Kind.CALL: Strength.MIXED,
}

OTHER_LANGUAGES = re.compile(
    "密码|密碼|密钥|パスワード|비밀번호|[Пп]ароль|[Cc]ontraseña|[Ss]enha|[Kk]ennwort|[Ww]achtwoord"
)

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_KINDS = (
    (
        Kind.PASSWORD,
        r"\w*(?:passw(?:or)?d|passwort|passphrase|passcode|pwd|pswd?)|(?:\w+ )?(?:pass phrase|pass word|pw|psk)"
        r"|(?:(?!(?:first|second|last|next|render|shadow|single|multi|one|two|low|high|proxy|fastcgi) )\w+ )?"
        r"(?:db|store|key|require|ssh|smtp|root|admin|user|bind|srcstore|deststore)?pass|(?:\w+ )?(?:root|bind|db)pw"
        r"|masterauth|de passe"
        r"|(?:\w+ )?secret ?key|(?:jwt|session|cookie|client|app|signing|webhook) ?secret",
    ),
    (
        Kind.SECRET,
        r"\w*secret|pepper|mnemonic|(?:seed|recovery) phrase|(?:encryption|signing|master|crypt|hmac|aes|shared) ?key",
    ),
    (
        Kind.TOKEN,
        r"\w*token|\w*(?:api|access|account|private|priv|auth|app|application|client|consumer|license|licence"
        r"|subscription|service|session|admin|deploy|write|webhook|jwt) ?key",
    ),
    (Kind.HINT, r"\w*(?:key|salt|credential|cred|auth|authorization)|(?:\w+ )?pat"),
)
_KIND_PATTERNS = tuple((kind, re.compile(rf"(?:\w+ )?(?:{words})s?")) for kind, words in _KINDS)
_CALL = re.compile(
    r"(?:\w+ )*(?:\w*auth|authenticat\w+|log(?: ?in)?|sign(?: ?in)?|\w*credentials?"
    r"|\w*connect(?:ion)?|creds|fi begin|key ?store)(?: async)?"
)
# These come after the word that tells, as in `SECRET_KEY_BASE`.
_QUALIFIER = re.compile(
    r"base|value|val|data|str|string|text|plain|plaintext|raw|bytes|b|hex|encoded|prod|production|staging|dev"
    r"|live|old|new|default|fallback|override|v|confirm|confirmation"
)
# A name that ends in one of these is about a secret, and does not hold one.
_ABOUT = re.compile(
    r"(?:id|uuid|guid|name|label|type|kind|url|uri|endpoint|path|file|dir|arn|ref|hash|digest|sha|checksum"
    r"|fingerprint|thumbprint|pattern|regex|re|format|char|alphabet|charset|field|version|prefix|algorithm|address"
    r"|class|hasher|error|message|length)s?"
)
_HARMLESS = re.compile(
    r"\b(?:pub|public|publishable|site|cache|primary|foreign|partition|sort|row|idempotency|object|storage item"
    r"|\w*socket|host|gpg|pgp|project|translation|page|next|continuation|cancellation|csrf|xsrf) ?(?:key|token)"
)


@functools.lru_cache(4096)
def kind_of(name: str) -> Kind | None:
    if OTHER_LANGUAGES.search(name):
        return Kind.PASSWORD
    words = [word.lower() for word in _WORD.findall(name)]
    while len(words) > 1 and _QUALIFIER.fullmatch(words[-1]):
        words.pop()
    if not words or _ABOUT.fullmatch(words[-1]) or _HARMLESS.search(" ".join(words)):
        return None
    if kind := _kind_of_ending(words):
        return kind
    if _CALL.fullmatch(" ".join(words[-2:])):
        return Kind.CALL
    # As in `PASSWORD_FOR_REPLICA`.
    earlier = {_kind_of_ending(words[:end]) for end in range(1, len(words))}
    return (
        Kind.TOKEN
        if earlier & {Kind.PASSWORD, Kind.SECRET, Kind.TOKEN}
        else Kind.HINT
        if Kind.HINT in earlier
        else None
    )


def takes_credentials(name: str) -> bool:
    return _CALL.fullmatch(" ".join(_WORD.findall(name)[-2:]).lower()) is not None


def _kind_of_ending(words: list[str]) -> Kind | None:
    ending = " ".join(words[-2:])
    return next((kind for kind, pattern in _KIND_PATTERNS if pattern.fullmatch(ending)), None)
