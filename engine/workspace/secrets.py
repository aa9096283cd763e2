"""Secret files, which are never read, and secret values, which are redacted with line numbers intact."""

import re
from collections.abc import Callable
from dataclasses import dataclass

_SECRET_FILE = re.compile(
    r"""(?:^|/)(?:
        \.env(?:rc|[.\-_][^/]*)? | [^/]+\.env
      | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup|tfvars)
      | id_(?:rsa|dsa|ecdsa|ed25519)(?:[-_][\w-]+)?(?:\.(?:pub|bak|old))?
      | \.?(?:credentials|secrets?)\.(?:json|ya?ml|toml|ini|xml|properties|csv|txt)
      | (?:service[-_]?account|client_secret)[^/]*\.json
      | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg)
      | \.aws/(?:credentials|config) | \.docker/config\.json | \.kube/config
      | kubeconfig | \.ssh/.* | \.gnupg/.*
    )$""",
    re.VERBOSE | re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"example|sample|dummy|placeholder|change.?me|your|redacted|fake|test|xxxx|\*\*\*|\.\.\.|[<{$%]|^pass(word)?$",
    re.IGNORECASE,
)

# As in `user:[hidden]@host`, and in the list of hosts `one:5432,user:pw@two`.
_MASK_OR_PORT = re.compile(r"\[[A-Za-z]+\]$|\d{1,5},[^:]+:")
_NAME = re.compile(r"(?:[A-Za-z]+\d{0,3}[-_.:/])+[A-Za-z]+\d{0,3}")


def is_secret_file(path: str) -> bool:
    return _SECRET_FILE.search(path) is not None


def _looks_random(value: str) -> bool:
    """Tells a generated credential from a name, a path or a word that happens to be assigned to `token`."""
    if _PLACEHOLDER.search(value) or "://" in value or len(set(value)) < 6 or _NAME.fullmatch(value):
        return False
    letters_and_digits = len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", value))
    case_changes = len(re.findall(r"[a-z][A-Z]", value))
    return letters_and_digits >= 3 or (len(value) >= 20 and case_changes > len(value) / 5)


def _is_real_password(value: str) -> bool:
    return not (_PLACEHOLDER.search(value) or _MASK_OR_PORT.match(value))


@dataclass(frozen=True)
class _Rule:
    label: str
    clues: tuple[re.Pattern[bytes], ...]
    """Lower-case text without which the pattern cannot match. It is found fastest if it opens with a rare letter."""
    pattern: re.Pattern[str]
    """Its last group that matched, if it has groups, is the secret."""
    confirm: Callable[[str], bool] | None = None
    spans_lines: bool = False


def _clues(patterns: str) -> tuple[re.Pattern[bytes], ...]:
    return tuple(re.compile(clue.encode()) for clue in patterns.split())


def _vendor(label: str, clues: str, pattern: str, *, spans_lines: bool = False) -> _Rule:
    return _Rule(label, _clues(clues), re.compile(pattern), spans_lines=spans_lines)


_KEY_BEGIN = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_END = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_GAP = r"""(?:[\s"'`+,#*>]|\\[rn]?|//){0,60}+"""
_KEY_LINE = r"[A-Za-z0-9+/=]{16,}+"
_KEY_FIELD = r"[A-Z][\w-]{2,20}: [^\n\\]{1,80}+"
# Base64 must follow the opening line, so that code which only names the marker is left alone.
_PRIVATE_KEY = (
    rf"{_KEY_BEGIN}(?:{_KEY_GAP}{_KEY_FIELD}){{0,4}}(?:{_KEY_GAP}{_KEY_LINE})++"
    rf"(?:(?:{_KEY_GAP}[A-Za-z0-9+/=]{{1,15}}+){{0,2}}{_KEY_GAP}{_KEY_END})?"
)
_ASSIGNED = (
    r"(?i:secret|token(?<!publickeytoken)|passw(?:or)?d|api[_-]?key|access[_-]?key|private[_-]?key)[\w-]{0,20}+"
    r"""["']?\]?(?::[ ]?\w{1,10}[ ]?(?==))?[ \t]*+(?::=|=>|[:=])[ \t]*+"""
    r"""(?:[a-z]?["'`]([^\s"'`\\]{8,500})["'`]|([A-Za-z0-9+/=_-]{16,500}+)(?![^\s&"']))"""
)
_ASSIGNED_CLUES = r"cret passw ke(?:n(?<=token)|y(?:(?<=[ise]key)|(?<=[ise][_-]key)))"
_AWS_SECRET = r"""(?i:secret_?access_?key)["']?\s*[:=]\s*["']?([A-Za-z0-9/+]{40})(?![\w(])"""
# A vendor's prefix is proof enough, even where the rest spells EXAMPLE.
_RULES = (
    _vendor("PRIVATE_KEY", r"vate\skey", _PRIVATE_KEY, spans_lines=True),
    _vendor("AWS_KEY", "ia(?<=a[ks]ia)", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    _vendor("AWS_KEY", "key(?:(?<=access_key)|(?<=accesskey))", _AWS_SECRET, spans_lines=True),
    _vendor("GITHUB_TOKEN", "gh[pousr]_", r"gh[pousr]_[A-Za-z0-9]{30,}"),
    _vendor("GITHUB_TOKEN", "github_pat_", r"github_pat_\w{22,}"),
    _vendor("GITLAB_TOKEN", "glpat-", r"glpat-[\w-]{20,}"),
    _vendor("SLACK_TOKEN", "x(?:ox|app-)", r"(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{10,}"),
    _vendor("SLACK_WEBHOOK", "ks[.]slack", r"hooks\.slack\.com/services/(T\w+/B\w+/\w{16,})"),
    _vendor("STRIPE_KEY", "k_live_", r"[sr]k_live_[A-Za-z0-9]{16,}"),
    _vendor("API_KEY", "k-", r"\bsk-(?:(?:ant|proj|svcacct|or)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    _vendor("GOOGLE_KEY", "za(?<=aiza)", r"AIza[\w-]{35}"),
    _vendor(
        "PACKAGE_TOKEN", "npm_ pypi-a hf_", r"\b(?:npm_[A-Za-z0-9]{36}|hf_[A-Za-z0-9]{34}|pypi-Ag[\w-]{50,})"
    ),
    _vendor("JWT", "yj", r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"),
    _Rule(
        "PASSWORD",
        _clues("://"),
        re.compile(r"://[^\s/:@\"']{0,100}:([^\s/@\"']{4,200})@"),
        _is_real_password,
    ),
    _Rule("TOKEN", _clues("bearer"), re.compile(r"[Bb]earer ([\w.~+/=-]{20,})"), _looks_random),
    _Rule("SECRET", _clues(_ASSIGNED_CLUES), re.compile(_ASSIGNED), _looks_random),
)


def redact_secrets(text: str) -> str:
    """Replace each secret value with `[REDACTED:LABEL]`. The number of lines does not change."""
    lowered = _lowered(text)
    for rule in _RULES:
        if stretches := _suspect_stretches(rule, lowered):
            redacted = _apply_within(rule, text, stretches)
            if redacted != text:
                text, lowered = redacted, _lowered(redacted)
    return text


def _lowered(text: str) -> bytes:
    """One byte for each character, so that positions agree. Bytes are also quicker to search."""
    return text.encode("ascii", errors="replace").lower()


def _suspect_stretches(rule: _Rule, lowered: bytes) -> list[tuple[int, int]]:
    """The lines that hold one of the rule's clues, in order."""
    lines = set()
    for clue in rule.clues:
        end = 0
        while found := clue.search(lowered, end):
            if rule.spans_lines:
                return [(0, len(lowered))]
            end = lowered.find(b"\n", found.end()) + 1 or len(lowered)
            lines.add((lowered.rfind(b"\n", 0, found.start()) + 1, end))
    return sorted(lines)


def _apply_within(rule: _Rule, text: str, stretches: list[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in stretches:
        pieces += [text[done:start], _apply(rule, text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])


def _apply(rule: _Rule, text: str) -> str:
    def replace(found: re.Match[str]) -> str:
        group = found.lastindex or 0
        if rule.confirm and not rule.confirm(found[group]):
            return found[0]
        mark = f"[REDACTED:{rule.label}]" + "\n" * found[group].count("\n")
        return text[found.start() : found.start(group)] + mark + text[found.end(group) : found.end()]

    return rule.pattern.sub(replace, text)
