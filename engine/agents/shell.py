"""Just enough of the shell's grammar to tell what a command line runs, and where. It never fails.

`shlex` does not serve: it loses which words were quoted and stops at an unclosed quote.
"""

import os
import re
from dataclasses import dataclass, field, replace

from ctxdeck.engine.agents import powershell

MAX_COMMAND_CHARS = 100_000
MAX_NESTED_SHELLS = 3

SEARCHERS = frozenset({"grep", "egrep", "fgrep", "rg", "ag", "ack", "ugrep", "git grep"})
LISTERS = frozenset({"ls", "find", "fd", "fdfind", "tree", "git ls-files"})
READERS = frozenset({"cat", "bat", "batcat", "head", "tail", "sed", "nl", "less", "more", "tac", "awk"})
LOOKERS = SEARCHERS | LISTERS | READERS

_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
_PREFIXES = frozenset(
    {"{", "}", "!", "if", "then", "else", "elif", "while", "until", "do"}
    | {"builtin", "command", "env", "exec", "nice", "nohup", "sudo", "time", "timeout", "xargs"}
)
_PREFIX_ARGUMENT = re.compile(r"\w+=.*|-.*|\d+[smh]?", re.DOTALL)
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
_VALUED_OPTIONS = {"-A", "-B", "-C", "-m", "-g", "-t", "-T", "-f", "--glob", "--type", "--include"}
_TOKEN = re.compile(
    r"""(?P<blank>(?:[ \t\r]|\\\n)++|\#[^\n]*+)
      | (?P<redirect>\d?(?:<<<|<<-?|[<>]&|>>|[<>])|&>>?)
      | (?P<operator>&&|\|\||\|&|[;&|()\n])
      | (?P<word>(?:'[^']*+'?|"(?:\\.|[^"\\])*+"?|`[^`]*+`?|\$\((?:[^()]|\([^()]*+\))*+\)?
                   |\\.?|[^ \t\r\n;&|()<>])++)""",
    re.VERBOSE | re.DOTALL,
)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.{1,1000})$", re.MULTILINE)
_QUOTED = re.compile(r"""'([^']*+)'?|"((?:\\.|[^"\\])*+)"?|\\(.)""", re.DOTALL)
_SINGLE_QUOTED = re.compile(r"'[^']*'|\\.")


@dataclass(frozen=True)
class Command:
    """One simple command."""

    program: str
    """Its base name. For git, with the subcommand: `git diff`."""
    arguments: tuple[str, ...]
    computed: bool
    """The shell would expand a variable or a substitution in it."""
    piped: bool
    """It reads the output of the one before."""
    subshells: tuple[int, ...]
    """The parentheses around it, each with a number of its own."""
    inputs: tuple[str, ...]
    """What `<` names."""
    outputs: tuple[str, ...]
    """What `>` and its like name."""

    @property
    def operands(self) -> list[str]:
        return [word for word in self.arguments if word == "-" or not word.startswith("-")]

    @property
    def pattern(self) -> str:
        """What one of the `SEARCHERS` looks for."""
        pairs = zip(["", *self.arguments], self.arguments, strict=False)
        return next((word for last, word in pairs if word[:1] != "-" and last not in _VALUED_OPTIONS), "")


@dataclass
class _Raw:
    """A command as it was typed, and the operator that ends it."""

    words: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    operator: str = ""


def parse(line: str, depth: int = 0, *, is_powershell: bool = False) -> list[Command]:
    line = line[:MAX_COMMAND_CHARS]
    if is_powershell or powershell.is_powershell(line):
        line = powershell.as_posix(line)
    commands: list[Command] = []
    subshells: tuple[int, ...] = ()
    piped = False
    for number, raw in enumerate(_split(line)):
        if command := _command(raw, piped, subshells):
            commands += _unwrapped(command, number, depth)
        if raw.words or raw.operator not in ("\n", "("):
            piped = raw.operator in ("|", "|&")
        if raw.operator == "(":
            subshells = (*subshells[:MAX_NESTED_SHELLS], number)
        elif raw.operator == ")":
            subshells = subshells[:-1]
    return commands


def sources(line: str) -> list[Command]:
    """The commands whose output starts a pipeline, leaving out those that only move or label."""
    return [c for c in parse(line) if not c.piped and c.program not in ("cd", "pushd", "popd", "true", "")]


def only_runs(line: str, programs: frozenset[str]) -> bool:
    found = sources(line)
    return bool(found) and all(command.program in programs for command in found)


def patched_files(patch: str) -> list[str]:
    """The files that an `apply_patch` changes, whether it came as a command or as a tool's argument."""
    return _PATCHED_FILE.findall(patch)


def _split(line: str) -> list[_Raw]:
    """Here-documents are left out."""
    found = [_Raw()]
    delimiters: list[str] = []
    redirect, position = "", 0
    while token := _TOKEN.match(line, position):
        position = token.end()
        if token.lastgroup == "redirect":
            redirect = token[0]
        elif token.lastgroup == "word":
            if redirect in ("<<", "<<-"):
                delimiters.append(_unquoted(token[0]))
            elif redirect == "<":
                found[-1].inputs.append(_unquoted(token[0]))
            elif redirect.endswith(">"):
                found[-1].outputs.append(_unquoted(token[0]))
            elif not redirect:
                found[-1].words.append(token[0])
            redirect = ""
        elif token.lastgroup == "operator":
            found[-1].operator, redirect = token[0], ""
            found.append(_Raw())
            while token[0] == "\n" and delimiters:
                position = _after_document(line, position, delimiters.pop(0))
    return found


def _after_document(line: str, position: int, delimiter: str) -> int:
    end = re.compile(rf"^\t*{re.escape(delimiter)}$", re.MULTILINE).search(line, position)
    return end.end() if end else len(line)


def _unquoted(word: str) -> str:
    def inside(found: re.Match[str]) -> str:
        return re.sub(r'\\([\\"$`])', r"\1", found[2]) if found[2] else found[1] or found[3] or ""

    return _QUOTED.sub(inside, word)


def _command(raw: _Raw, piped: bool, subshells: tuple[int, ...]) -> Command | None:
    words = [_unquoted(word) for word in raw.words]
    start = 0
    while start < len(words) and (words[start] in _PREFIXES or _PREFIX_ARGUMENT.fullmatch(words[start])):
        start += 1
    if start == len(words):
        return None
    program, arguments = os.path.basename(words[start]).removesuffix(".exe"), words[start + 1 :]
    if program == "git":
        at = 0
        while at < len(arguments) and arguments[at].startswith("-"):
            at += 2 if arguments[at] in _GIT_OPTIONS_WITH_VALUE else 1
        program, arguments = " ".join(["git", *arguments[at : at + 1]]), arguments[at + 1 :]
    computed = any(re.search(r"[$`]", _SINGLE_QUOTED.sub("", word)) for word in raw.words[start:])
    # What xargs starts reads files, not the pipe.
    piped = piped and "xargs" not in words[:start]
    return Command(
        program, tuple(arguments), computed, piped, subshells, tuple(raw.inputs), tuple(raw.outputs)
    )


def _unwrapped(command: Command, number: int, depth: int) -> list[Command]:
    """`bash -lc SCRIPT` is its script, in a subshell."""
    is_powershell = command.program in ("powershell", "pwsh")
    flag = "(?i)-c(ommand)?" if is_powershell else "-[a-z]*c"
    at = next((at for at, word in enumerate(command.arguments) if re.fullmatch(flag, word)), None)
    if not (is_powershell or command.program in _SHELLS) or at is None or depth >= MAX_NESTED_SHELLS:
        return [command]
    scripts = [" ".join(command.arguments[at + 1 :])] if is_powershell else command.operands[:1]
    return [
        replace(inner, subshells=(*command.subshells, number, *inner.subshells))
        for script in scripts
        for inner in parse(script, depth + 1, is_powershell=is_powershell)
    ]
