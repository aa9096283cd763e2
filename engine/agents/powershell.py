"""PowerShell's command lines, reworded as the POSIX ones that enter, read, search and write the same paths."""

import os
import re
import shlex

_PROGRAMS = {
    "cd": "set-location sl cd chdir",
    "pushd": "push-location",
    "popd": "pop-location",
    "pwd": "get-location gl",
    "cat": "get-content gc type cat",
    "grep": "select-string sls",
    "ls": "get-childitem gci dir ls",
    "tee": "set-content add-content out-file tee-object",
}
_POSIX_NAME = {name: program for program, names in _PROGRAMS.items() for name in names.split()}
# Parameters that take a value. As in PowerShell, the start of a name will do.
_PATHS = ("path", "literalpath", "filepath", "include", "filter")
_PARTS = ("totalcount", "head", "first", "tail", "last")
_OTHERS = ("pattern", "encoding", "exclude", "context", "depth", "value", "erroraction", "ea", "inputobject")

_CMDLET = re.compile(
    r"(?:^|[;|&(={])[ \t]*(?:[a-z]{3,7}-(?:Location|Content|ChildItem|String|Object|File)|gci|sls|gc)(?![^\s;|)])",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTES = re.compile(r"""'[^']*'|"[^"]*\"""")
_BARE_WINDOWS_PATH = re.compile(r"[\w.:]\\[\w.]")
_TOKEN = re.compile(
    r"""(?P<blank>(?:[ \t\r,]|`\r?\n)++|\#[^\n]*+)
      | (?P<redirect>[\d*]?>>?(?:&\d)?)
      | (?P<operator>&&|\|\||[;|()\n{}&])
      | (?P<document>@(['"])\r?\n.*?(?:\n\5@|\Z))
      | (?P<word>(?:'(?:''|[^'])*+'?|"(?:`.|""|[^"])*+"?|`.?|[^ \t\r\n,;|&(){}>])++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'((?:''|[^'])*+)'?|"((?:`.|""|[^"])*+)"?|`(.)""", re.DOTALL)


def is_powershell(line: str) -> bool:
    """Clients do not say. A bare backslash tells only on Windows, where git-bash would swallow it."""
    bare = _QUOTES.sub("''", line)
    return "<<" not in bare and bool(
        _CMDLET.search(bare) or (os.sep == "\\" and _BARE_WINDOWS_PATH.search(bare))
    )


def as_posix(line: str) -> str:
    reworded: list[str] = []
    words: list[str] = []
    redirects: list[str] = []
    is_target = False
    for token in _TOKEN.finditer(f"{line}\n"):
        if token.lastgroup == "redirect":
            is_target = "&" not in token[0]
        elif token.lastgroup == "operator":
            operator = ";" if token[0] in "{}&" else token[0]
            reworded += [*_command(words), *redirects, operator]
            words, redirects, is_target = [], [], False
        elif is_target and token.lastgroup == "word":
            redirects += [">", _requoted(token[0], is_path=True)]
            is_target = False
        elif token.lastgroup != "blank":
            words.append(token[0] if token.lastgroup == "word" else "''")
    return " ".join([*reworded, *_command(words)])


def _command(words: list[str]) -> list[str]:
    if words[1:2] == ["="]:
        # What goes into a variable is not shown.
        return [*_command(words[2:]), "|", "true"]
    if not words:
        return []
    name = _unquoted(words[0]).replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
    if name not in _POSIX_NAME:
        return [shlex.quote(name), *map(_requoted, words[1:])]
    program = _POSIX_NAME[name]
    given = _parameters(words[1:])
    if program == "grep" and not given["pattern"]:
        given["pattern"], given[""] = given[""][:1], given[""][1:]
    paths = [*given[""][: 1 if program == "tee" else None], *(path for key in _PATHS for path in given[key])]
    if program == "cat" and any(given[key] for key in _PARTS):
        program = "head"
    return [
        program,
        *map(_requoted, given["pattern"][:1]),
        *(_requoted(path, is_path=True) for path in paths),
    ]


def _parameters(words: list[str]) -> dict[str, list[str]]:
    """Values by parameter. The positional ones have no name."""
    given: dict[str, list[str]] = {name: [] for name in ("", *_PATHS, *_PARTS, *_OTHERS)}
    key = ""
    for word in words:
        if word[:1] == "-" and word[1:2].isalpha():
            start, _, word = word[1:].partition(":")
            key = next((name for name in given if name.startswith(start.lower())), "")
        if word:
            given[key].append(word)
            key = ""
    return given


def _unquoted(word: str) -> str:
    def inside(found: re.Match[str]) -> str:
        if found[2]:
            return re.sub(r'[`"](.)', r"\1", found[2])
        return (found[1] or "").replace("''", "'") or found[3] or ""

    return _QUOTED.sub(inside, word)


def _requoted(word: str, *, is_path: bool = False) -> str:
    text = _unquoted(word).replace("\\", "/") if is_path else _unquoted(word)
    if "$" in word and not word.startswith("'"):
        # It stays something that only the shell can work out.
        return '"' + re.sub(r'(["\\`])', r"\\\1", text) + '"'
    return shlex.quote(text)
