"""Secrets that are known by their own shape: private keys and vendors' tokens."""

import re
import string
from collections.abc import Iterator

from ctxdeck.engine.workspace.secrets.source import Finding, Source
from ctxdeck.engine.workspace.secrets.values import Strength, is_hex, strength

MAX_PREFIX_CHARS = 120
SHORTEST_RUN = 20
SHORTEST_BODY = 26
SHORTEST_HEX_BODY = 48

_KEY_BEGIN = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_END = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# Quotes, comment signs, and the line numbers and paths that tools put before each line.
_KEY_GAP = (
    r"(?:\n(?:[\w./-]{1,200}[:-])?\d{1,7}[:\t →-]|\n[\w./-]{1,200}:(?! )|\n[ ]*+\d{1,7}[\t→]|\n-(?!-)"
    r"""|[\s"'`+,#*>]|\\{1,2}[rn]?|//){0,60}+"""
)
_KEY_LINE = r"[A-Za-z0-9+/=]{16,}+"
_KEY_FIELD = r"[A-Z][\w-]{2,20}: [^\n\\]{1,80}+"
# Base64 must follow the opening line, so that code which only names the marker is left alone.
_PRIVATE_KEY = (
    rf"{_KEY_BEGIN}(?:{_KEY_GAP}{_KEY_FIELD}){{0,4}}(?:{_KEY_GAP}{_KEY_LINE})++"
    rf"(?:(?:{_KEY_GAP}[A-Za-z0-9+/=]{{1,15}}+){{0,2}}{_KEY_GAP}{_KEY_END})?"
)

# These prefixes are proof enough, even where the rest spells EXAMPLE.
_CERTAIN = (
    ("AWS_KEY", ("akia", "asia"), r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    (
        "AWS_KEY",
        ("access_key", "accesskey"),
        r"""(?i:secret_?access_?key)["']?\s{0,40}[:=]\s{0,40}["']?([A-Za-z0-9/+]{40})(?![\w(])""",
    ),
    ("GITHUB_TOKEN", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{30,}"),
    ("GITHUB_TOKEN", ("github_pat_",), r"github_pat_\w{22,}"),
    ("GITLAB_TOKEN", ("glpat-",), r"glpat-[\w-]{20,}(?:\.[\w.]{9,})?"),
    ("GOOGLE_KEY", ("aiza",), r"AIza[\w-]{35}"),
    ("SLACK_TOKEN", ("xox", "xapp-"), r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,}"),
    ("API_KEY", ("sk-",), r"\bsk-(?:(?:ant|proj|svcacct|or)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    ("STRIPE_KEY", ("k_live_",), r"[sr]k_live_[A-Za-z0-9]{16,}"),
    (
        "PACKAGE_TOKEN",
        ("npm_", "hf_", "pypi-a"),
        r"\b(?:npm_[A-Za-z0-9]{36}|hf_[A-Za-z0-9]{34}|pypi-Ag[\w-]{50,})",
    ),
    ("JWT", ("eyj",), r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"),
)
_KEY_CLUES = ("private key",)
CLUES = (*_KEY_CLUES, *(clue for _, clues, _ in _CERTAIN for clue in clues))

# Other tokens are found where a digit meets a letter in a long run, which is rare in names.
_CLASSES = bytes(
    ord("0" if chr(code).isdigit() else "a" if chr(code) in f"{string.ascii_lowercase}_-" else " ")
    for code in range(128)
).ljust(256)
_LONG_RUN = re.compile(rb"0a(?:(?<=[a0]{12})|(?=[a0]{10}))")
_RUN_END = re.compile(r"(?:[\w+/~-]|\.(?=[\w-])|(?<=\d):(?=AA))*+={0,2}", re.ASCII)
_RUN_START = re.compile(r"(?:[\w~-]|\.(?=[\w-])|:(?<=AA:)(?=\d))*+", re.ASCII)

_KNOWN = re.compile(
    r"""(?P<GITLAB_TOKEN>gl(?:dt|rt|ptt|cbt|ft|ffct|imt|oas|soat|agent)-[\w.-]{20,})
      | (?P<GOOGLE_KEY>GOCSPX-[\w-]{20,}|ya29\.[\w.-]{30,})
      | (?P<PACKAGE_TOKEN>rubygems_[0-9a-f]{48}|dckr_[a-z]{3}_[\w-]{20,})
      | (?P<PRIVATE_KEY>AGE-SECRET-KEY-1\w{50,}|LS0tLS1CRUdJTi[\w+/]{0,16}?(?:UFJJVkFURS|BSSVZBVEU|QUklWQVRF)[\w+/=]+)
      | (?P<TOKEN>(?:ATATT|AKCp|ABSK|EAA[A-Z]|sq0[a-z]{3}-|SG\.|SWMTKN-|dt0c01\.|sha256~|PMAK-)[\w.+/=-]{22,}
          | (?:SK|dapi|shp[a-z]{2}_|pul-|sbp_|sgp_|sntryu_|xkeysib-|key-)[0-9a-f]{32,}[\w-]*
          | [0-9a-f]{32}-us\d\d?\b | (?:bot)?\d{8,10}:AA[\w-]{33} | [\w~.]{3}\dQ~[\w~.-]{31,34}
          | [MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,} | \w{14}\.atlasv1\.[\w=-]{60,} | pat\w{14}\.[0-9a-f]{64})""",
    re.VERBOSE | re.ASCII,
)
# Most vendors now issue a short prefix, a separator and a long random body.
_PREFIXED = re.compile(
    r"(?P<prefix>(?:(?:[a-z][a-z0-9]{1,11}|[A-Z][A-Z0-9]{1,11})[-_.](?:[a-z0-9][-_.])?){1,4})(?P<body>[\w+/.=-]{16,})"
)
_CREDENTIAL_PREFIX = re.compile(
    r"(?i:key|tok|sec|api|auth|live|prod|(?<![a-z])(?:[a-z]?sk|[posa]?at|pw|rt|v\d)(?![a-z]))"
)
_PUBLIC_PREFIX = re.compile(
    r"(?i:(?:sha\d*|md5|h1|pk|pub\w*|id|msg|call|toolu|srvtoolu|chatcmpl|req|resp|rs|fc|ses|sess|session|thread"
    r"|boundary|www|data|xn|v\d+)[-_.])"
)
_INSIDE_OTHER = re.compile(r"(?:[/+#%]|(?:sha\d+|md5|hash|id)\W{1,4})$", re.IGNORECASE)
_ALONE = re.compile(r"(?=.*[a-z])(?=.*[A-Z])[\w+/-]{32,128}={0,2}")
_PUBLIC_BEFORE = re.compile(
    r"(?i:sha\d*|md5|hash|id|digest|checksum|integrity|pub\w*|key-?id|ssh-\w+)[^\w,]{1,4}$"
)
_TAKES_KEY = re.compile(
    r"""(?i:hmac|fernet|cipher|(?<![a-z])aes|(?:en|de)crypt|jwt)[\w.]*\(.*["'`]$"""
    r"|(?:infura\.io|alchemy\.com|alchemyapi\.io)/v\d/$"
)
_FILE_NAME = re.compile(r"\.[a-z0-9]{2,5}$")


def find(source: Source) -> Iterator[Finding]:
    text = source.text
    if source.places(_KEY_CLUES):
        yield from (Finding(*found.span(), "PRIVATE_KEY") for found in re.finditer(_PRIVATE_KEY, text))
    for label, clues, pattern in _CERTAIN:
        for found in source.matches(clues, pattern):
            yield Finding(*found.span(found.lastindex or 0), label)
    classes, end = source.lowered.translate(_CLASSES), 0
    while run := _LONG_RUN.search(classes, end):
        before = _RUN_START.match(text[max(end, run.start() - MAX_PREFIX_CHARS) : run.start()][::-1])
        after = _RUN_END.match(text, run.start())
        assert before and after
        start, end = run.start() - before.end(), after.end()
        if end - start < SHORTEST_RUN:
            continue
        if known := _KNOWN.match(text, start, end):
            yield Finding(*known.span(), known.lastgroup or "TOKEN")
        elif not _INSIDE_OTHER.search(text, max(0, start - 12), start) and _is_token(text[start:end]):
            yield Finding(start, end, "TOKEN")
        elif end - start >= SHORTEST_BODY and _is_bare_key(source, start, end):
            yield Finding(start, end)


def _is_bare_key(source: Source, start: int, end: int) -> bool:
    """With no prefix, what stands before it must tell. In a message it is enough that it stands alone."""
    run, before = source.text[start:end], source.before(start)[-100:]
    alone = not source.path and _ALONE.fullmatch(run) and before[-1:] in " \t\"'`" and not is_hex(run)
    if not (alone or _TAKES_KEY.search(before)) or _PUBLIC_PREFIX.match(run) or _PUBLIC_BEFORE.search(before):
        return False
    return strength(run) is Strength.KEY


def _is_token(run: str) -> bool:
    found = _PREFIXED.fullmatch(run)
    if not found or _PUBLIC_PREFIX.match(run) or _FILE_NAME.search(run[-6:]):
        return False
    body = found["body"]
    if strength(body) < Strength.KEY:
        return False
    if _CREDENTIAL_PREFIX.search(found["prefix"]):
        return True
    # Digests and ids have prefixes too, and are mostly hexadecimal or short.
    if not found["prefix"].endswith("_") and (is_hex(body) or "/" in body[:SHORTEST_BODY]):
        return False
    return len(body) >= (SHORTEST_HEX_BODY if is_hex(body) else SHORTEST_BODY)
