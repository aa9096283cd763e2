"""How much a value looks like a secret, whatever it is called."""

import functools
import itertools
import re
from enum import IntEnum
from urllib.parse import unquote

JUDGED_CHARS = 160
SHORTEST = 6
SHORTEST_RANDOM = 8
SHORTEST_KEY = 16
# Of a random string's characters, fewer than this share spell words.
WORD_SHARE = 0.5
KEY_ALPHABET = re.compile(r"[\w+/=.~:-]+")


class Strength(IntEnum):
    NONE = 0
    """A placeholder, a reference, a path, a pattern or a sentence."""
    WORDS = 1
    """Such as `swordfish` and `correct-horse-battery`."""
    SIMPLE = 2
    """A word and a number, such as `hunter22`. Many names look the same."""
    MIXED = 3
    """What a person makes up to pass a password rule, such as `Summer2024!`."""
    RANDOM = 4
    KEY = 5
    """Random and long."""


# Each letter and those that commonly follow it: 97.5% of the pairs in the words of source code and its docs.
_FOLLOWERS = """
    a:bcdfgiklmnprstuvwxy b:aceilorstuy c:acehiklorstuy d:abdeilorsuy e:abcdefghilmnopqrstvwxy f:aefilortuy
    g:aeghilnorsu h:aeiortu i:abcdefgklmnoprstvxz j:aeosu k:aeios l:adeilostuvy m:abeilmopsu
    n:acdefgiklnopstuvy o:abcdefgiklmnoprstuvwx p:adehiloprstuy q:u r:acdefgiklmnorstuvy s:acefhiklmnopstuwy
    t:abcdefhilmnoprstuwy u:abcdefgilmnoprst v:aeio w:aehinors x:ceipt y:eilmnopst z:ae
"""
_COMMON_PAIRS = {(entry[0], after) for entry in _FOLLOWERS.split() for after in entry[2:]}
_ACRONYMS = frozenset({"http", "https", "html", "xml", "jwt", "aws", "sql", "pwd", "cfg", "ctx", "uuid"})
_SHORT_WORDS = frozenset({"as", "at", "by", "db", "id", "in", "is", "my", "of", "on", "or", "to"})
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SEPARATOR = re.compile(r"[-_./: ]")
_SEGMENT = r"(?:(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})\d{0,4}|[a-z]\d{1,2}[a-z]|\d{1,4}[a-z]?|\d{6,14})"
_NAME = re.compile(rf"[-_./~\[]*+{_SEGMENT}(?:[-_./:]++{_SEGMENT})+[/\]]?")
_HEX = re.compile(r"(?:0x)?[0-9a-f-]+|(?:0x)?[0-9A-F-]+")
_REFERENCE = re.compile(
    r"\$?\{\{.*?\}\}|\{%.*?%\}|<[%?].*?[%?]>|\[REDACTED:\w+\]|[$#%]\{[\w.]+(?:[:|(\[ ][^{}]*)?\}|%\(\w+\)[sdr]"
    r"|\$\(\w+ .*|\\\([\w.]+\)"
)
# These also occur by chance in a generated password, so what they enclose must read as a name.
_LIKELY_REFERENCE = re.compile(
    r"(?<![A-Za-z0-9$])\$(?:env:)?([\w.]+)|\{([\w.\[\]'\"()!:]*)\}|\$\((\w+)\)|%(\w+)%|<([\w .-]+)>|^@([\w.]+)@?$"
)
_ELSEWHERE = re.compile(
    r"[a-z][a-z0-9+.-]{1,20}://|(?:arn|urn|vault|file|env|classpath|secrets?|ssm|data|sha\d+):|ENC[(\[]|\{cipher\}"
    r"|\$ANSIBLE_VAULT|@Microsoft\.|projects/[\w-]+/|[A-Za-z]:\\|\.\.?/|~/|![A-Z][a-z]+ |!(?:vault|secret|env)\b"
    r"|/(?:etc|run|var|home|usr|opt|tmp|mnt|dev|Users)/|ssh-(?:rsa|ed25519)|-----BEGIN"
)
# Regular expressions, format strings, markup, JSON, routes, versions and images that are pinned by digest.
_STRUCTURED = re.compile(
    r"""\[\^?(?:a-z|A-Z|0-9)|\\[dwsS][+*{]|\(\?[:=!P]|%[sd]\W+%[sd]|^%[A-Za-z]\W%[A-Za-z]|</[a-z]+>|<(?:span|div|br)"""
    r"""|^[\[{]+\\?"\w+\\?":|^/:\w+/|^(?:/[a-z0-9_-]+){3}|^\[[0-9a-f:]+\]|^xn--|\w\.[a-z]{1,4}:\d+\)?$|(?:^|[@^~=])v?\d+\.\d+\.\d|\*{4}|[\x00-\x08\x0e-\x1f]|^[a-z][\w.]{2,}:[a-z][\w-]+:"""
    r"|^[\w./:-]+@sha(?:256|512):[0-9a-f]{12}"
)
_ESCAPED = re.compile(r"(?:[\w.~+/-]*+%[0-9A-F]{2})++[\w.~+/-]*+")
_PLACEHOLDER = re.compile(
    r"example|sample|dummy|placeholder|change.?(?:me|it|this)|replace|your|redacted|fake|mock|hidden|invalid|wrong"
    r"|(?<![a-z])(?:test|todo|insert|here$)|xxxx|\*\*\*|\.\.\.|…",
    re.IGNORECASE,
)
_STAND_IN_LIST = """
    a abc access admin another api app auth bad bar baz boolean bytes client confirm current database db def dev
    default empty env false foo foobar include is key keyword long my mysql name new nil no none not null number
    of old omit optional origin other pass passphrase passwd password postgres pw pwd random redis required root
    s same secret secrets secure some str string strong super supersecret the this token top true undefined unset
    user username value very yes
"""
_STAND_INS = frozenset(_STAND_IN_LIST.split())
_GLUED_STAND_INS = re.compile(f"(?:{'|'.join(sorted(_STAND_INS, key=len, reverse=True))}){{1,3}}")


@functools.lru_cache(4096)
def _strength(value: str) -> Strength:
    if _ELSEWHERE.match(value) or _STRUCTURED.search(value):
        return Strength.NONE
    if _ESCAPED.fullmatch(value) and (plain := unquote(value, errors="ignore")).isprintable():
        value = plain if len(plain) >= SHORTEST else ""
    if _GLUED_STAND_INS.fullmatch(re.sub(r"[\W_]", "", value.replace("@", "a"))):
        return Strength.NONE
    literal = _LIKELY_REFERENCE.sub(_unless_name, _REFERENCE.sub("", value))
    # Some generators draw spaces too.
    if literal.count(" ") <= len(literal) // 16 * (len(re.findall(r"[^\w ]", literal)) > 9) and _is_random(
        literal
    ):
        if len(literal) >= SHORTEST_KEY and (literal == value or re.search(r"\d", literal)):
            return Strength.KEY
        if literal == value and not _PLACEHOLDER.search(value):
            return Strength.RANDOM
    if literal != value or _PLACEHOLDER.search(value) or len(set(value)) < 4 or _is_stand_in(value):
        return Strength.NONE
    return _chosen_strength(value)


def strength(value: str) -> Strength:
    return _strength(value[:JUDGED_CHARS].strip()) if len(value) >= SHORTEST else Strength.NONE


def is_hex(value: str) -> bool:
    """As commit ids, digests and UUIDs are."""
    return _HEX.fullmatch(value) is not None


def reads_as_name(text: str) -> bool:
    return len(text) < SHORTEST_RANDOM or not _is_random(text)


def _unless_name(found: re.Match[str]) -> str:
    """A short name counts only if it is the whole value or stands apart."""
    name = found[found.lastindex or 0]
    around = found.string[found.start() - 1 : found.start()] + found.string[found.end() : found.end() + 1]
    if len(name) < SHORTEST_RANDOM and not re.fullmatch(r"[-_./:@ ]*", around):
        return "" if len(name) > 3 and _is_word(name) else found[0]
    return "" if reads_as_name(name) else found[0]


def _is_word(part: str) -> bool:
    letters = part.lower()
    rare = sum(pair not in _COMMON_PAIRS for pair in itertools.pairwise(letters))
    return letters in _ACRONYMS or (len(part) >= 3 and rare <= min(2, len(part) // 5))


def _is_counting(value: str) -> bool:
    """As in `abcdef123456` and `aaaaaaaa`."""
    steps = sum(0 <= ord(second) - ord(first) <= 1 for first, second in itertools.pairwise(value.lower()))
    return steps >= 0.62 * len(value)


def _is_random(value: str) -> bool:
    if len(value) < SHORTEST_RANDOM or len(set(value)) < 6 or not value.isascii() or _is_counting(value):
        return False
    if len(value) >= SHORTEST_KEY and is_hex(value):
        return not value.replace("-", "").isdigit()
    if _NAME.fullmatch(value):
        return False
    parts = _PART.findall(value)
    if sum(map(len, parts)) < 0.4 * len(value) or not any(map(str.isalpha, parts)):
        return False
    words = [part for part in parts if part.isalpha() and _is_word(part)]
    in_words = sum(map(len, words))
    # Words turn up by chance too, but among many scraps.
    scraps = sum(part.lower() not in _SHORT_WORDS for part in parts) - len(words)
    if (
        scraps >= 4
        and scraps > 1.5 * len(words)
        and in_words < 0.75 * len(value)
        and not _SEPARATOR.search(value)
    ):
        return True
    # A word with a number and a sign after it is what people choose.
    ending = len(value) - len(value.rstrip("0123456789!@#$%&*?=")) if in_words > 3 else 0
    judged = len(value) - ending - len(_SEPARATOR.findall(value))
    return in_words < WORD_SHARE * judged or judged - in_words >= 24 + in_words / 3


def _is_stand_in(value: str) -> bool:
    """Such as `password123` and `my-secret`. `Password123!` is as bad, but is in real use."""
    if re.search(r"[!@#$%&*]|[A-Z][a-z]+\d\d", value):
        return False
    parts = _PART.findall(value)
    if any(part.isdigit() and not "1234567890".startswith(part) and len(part) > 1 for part in parts):
        return False
    words = [part.lower() for part in parts if part.isalpha()]
    return _is_counting(value) or all(_GLUED_STAND_INS.fullmatch(word) for word in words)


def _chosen_strength(value: str) -> Strength:
    digits = len(re.findall(r"\d", value))
    if " " in value:
        words = value.split()
        if len(words) < 4 or not all(word.isalpha() and word.islower() for word in words):
            return Strength.NONE
        # A wallet's seed has twelve words or more, none of them short.
        if len(words) >= 12 and min(map(len, words)) > 2:
            return Strength.SIMPLE
        return Strength.WORDS if _STAND_INS.isdisjoint(words) else Strength.NONE
    if re.fullmatch(r"[\w.:-]*(?:\(.*\)|\[.*\])|[\w.]+#[a-z]\w+", value) or re.fullmatch(
        r"[^@]+@[\w-]+\.[a-z.]+", value
    ):
        return Strength.NONE
    signs = re.search(r"[!@#$%^&*+?~]", value) is not None
    cased = value != value.lower() and value != value.upper()
    if (signs and (digits or cased)) or (cased and digits > 3) or (cased and re.search(r"\d[a-z]", value)):
        return Strength.MIXED if len(value) >= SHORTEST_RANDOM else Strength.SIMPLE
    return Strength.SIMPLE if digits or signs else Strength.WORDS
