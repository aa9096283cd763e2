"""Files that hold nothing but secrets, and their lines where another text quotes them."""

import re
from collections.abc import Iterator

from ctxdeck.engine.workspace.secrets.source import Finding, Source, Syntax

LABEL = "SECRET_FILE"
MARK = f"[REDACTED:{LABEL}]"

_SECRET_FILE = re.compile(
    r"""(?:^|/)(?:
        \.env(?:rc|[.\-_][^/]*)? | [^/]+\.env | \.dev\.vars
      | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup|tfvars|tfvars\.json)
      | id_(?:rsa|dsa|ecdsa|ed25519)(?:[-_][\w-]+)?(?:\.(?:pub|bak|old))?
      | \.?(?:credentials|secrets?)\.(?:json|ya?ml|toml|ini|xml|properties|csv|txt)
      | (?:service[-_]?account|client_secret)[^/]*\.json
      | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|vault-token|my\.cnf)
      | \.aws/(?:credentials|config) | \.docker/config\.json | \.kube/config
      | kubeconfig | \.ssh/.* | \.gnupg/.*
    )$""",
    re.VERBOSE | re.IGNORECASE,
)
CLUES = (
    *(".env", ".dev.vars", ".pem", ".key", ".p8", ".ppk", ".tfstate", ".tfvars", "id_rsa", "id_dsa", "id_e"),
    *(
        "credentials",
        "secret.",
        "secrets.",
        "client_secret",
        "account",
        "netrc",
        ".npmrc",
        ".pypirc",
        ".pgpass",
    ),
    *(
        ".htpasswd",
        ".docker",
        ".s3cfg",
        ".vault-",
        ".my.cnf",
        ".aws/",
        ".kube/",
        "kubeconfig",
        ".ssh/",
        ".gnupg/",
    ),
)
_PATH = r"""[^\s:"'<>]{1,300}"""
_SETTING = r"""(?=[^\s:]|\s+["'\w-]+\s?[:=])"""
# `path:12:text` and `path-12-text` from grep, with a revision before them from git. Without numbers, `path:text`.
_MATCHED_LINE = (
    re.compile(rf"(?:{_PATH}:)??(?P<path>{_PATH}?)(?P<sign>[:-])\d{{1,9}}(?P=sign)(?:\d{{1,9}}:)?(?! ?$)"),
    re.compile(rf"(?P<path>{_PATH}):{_SETTING}"),
    re.compile(rf"{_PATH}:(?P<path>{_PATH}):{_SETTING}"),
    re.compile(rf"(?P<path>{_PATH}?)-(?=[A-Z_][A-Z0-9_]*=|export |#)"),
)
_DIFF = re.compile(
    r"""(?:diff --(?:git|cc) |diff -\w+ |Index: |--- |\+\+\+ |\*\*\* \w+ File: )(?P<paths>.{1,600})"""
)
_DIFF_LINE = re.compile(r"[-+ ]")
_DIFF_HEADER = re.compile(
    r"@@|\\ No newline|index |(?:new|deleted) file|(?:old|new) mode|similarity|rename |={9}|(?:---|\+\+\+) \S|\r?$"
)
_HUNK = re.compile(r"@@+ [-+\d, ]{1,80}@@+ ")
# What `head`, `tail` and loops in the shell put between files, and the tag around an attached file.
_BANNER = re.compile(
    rf"""(?:==>|={{2,}}|-{{2,}}|\#{{2,}}) ?(?P<path>{_PATH}?):? ?(?:<==|={{2,}}|-{{2,}}|\#{{2,}})\s*$"""
    rf"""|<file (?:name|path)="(?P<attached>[^"]{{1,300}})">"""
)
_NUMBERED = re.compile(r"\s*(?:Line )?\d{1,9}[:-]|--$")
_LINE = re.compile(r"^.*$", re.MULTILINE)
_PATH_IN_COMMAND = re.compile(r"[\w./~*-]{1,300}")
_MEMBER = re.compile(r"\b(?:process|meta|os|Deno|Rails|request|self)\.env\b")
_ANY_SETTING = re.compile(
    r"^((?:\d{1,9}[:-])?(?:export |declare -x )?[\w./:@-]{1,200}+=)[^\r\n]+", re.MULTILINE
)


def is_secret_file(path: str) -> bool:
    return _SECRET_FILE.search(path) is not None


def secret_files_in(command: str) -> list[str]:
    """Those that a command's words may name, as in `HEAD:.env`, `*.pem` and `open('.env')`."""
    words = (word.replace("*", "") for word in _PATH_IN_COMMAND.findall(command) if not _MEMBER.search(word))
    return [word for word in words if is_secret_file(word)]


def redact_settings(output: str) -> str:
    """For output that may hold lines of `.env` with nothing to tell which: every `NAME=value` loses its value."""
    return _ANY_SETTING.sub(rf"\1{MARK}", output)


def find(source: Source) -> Iterator[Finding]:
    """Lines that a search, a diff or a run of several files attributes to a secret file."""
    quotes_files = not source.path or source.path.endswith((".diff", ".patch", ".log"))
    if source.syntax is not Syntax.TEXT or not quotes_files or not (clued := dict(source.lines(CLUES))):
        return
    section = ""
    for found in _LINE.finditer(source.text):
        if not section and found.start() not in clued:
            continue
        line = found[0].rstrip("\r")
        section, kept = _read(line, section)
        if kept is not None and (rest := line[kept:].strip()) and rest != MARK:
            yield Finding(found.start() + kept, found.start() + len(line), LABEL)


def _read(line: str, section: str) -> tuple[str, int | None]:
    """The kind of a secret file's section that goes on after this line, and where the file's text starts in it."""
    if banner := _BANNER.match(line):
        return "banner" if is_secret_file(banner["path"] or banner["attached"] or "") else "", None
    if diff := _DIFF.match(line):
        named = any(is_secret_file(path.strip('"')) for path in diff["paths"].split())
        # Of the two names of a file that is renamed, added or deleted, one is enough.
        return "diff" if named or (
            section == "diff" and line.startswith(("+++", "--- /dev/null"))
        ) else "", None
    if section == "banner":
        return ("", None) if line.startswith("</file>") else (section, 0)
    if section == "diff":
        if _DIFF_HEADER.match(line):
            return section, hunk.end() if (hunk := _HUNK.match(line)) else None
        if _DIFF_LINE.match(line):
            return section, 1
    if section == "heading" and (number := _NUMBERED.match(line)):
        return section, number.end()
    for pattern in _MATCHED_LINE:
        if (match := pattern.match(line)) and is_secret_file(match["path"]):
            return "", match.end()
    return "heading" if " " not in line and is_secret_file(line[-300:].rstrip(":")) else "", None
