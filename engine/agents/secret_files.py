"""Whether a tool call shows a secret file, so that neither its arguments nor its output may be kept."""

import glob
import itertools
import os
import re
from collections.abc import Iterator

from ctxdeck.engine.agents import shell
from ctxdeck.engine.agents.directories import MAX_PATHS
from ctxdeck.engine.workspace.secrets.files import is_secret_file, secret_files_in

# Whether a file is secret shows in the end of its path.
TELLING_CHARS = 300
MAX_EXPANDED = 2000

# What reads a file from inside another command's arguments: over ssh, in a container, from `find`, in a script.
_READS = re.compile(
    rf"(?:^|[\s;&|(])(?:{'|'.join(shell.READERS | shell.SEARCHERS)}|source|base64|strings|xxd)\s"
    r"|open\(|[Rr]ead\w*[(\s]|dotenv|Get-Content"
)
_SHOWS_HISTORY = ("git show", "git cat-file", "git blame", "git annotate", "git diff", "git log")
_WITHOUT_NAMES = re.compile(r"-[A-Za-z]*[hI][A-Za-z]*|--no-filename")
_ENVIRONMENT = re.compile(r"(?:^|[\s;&|(])(?:env|printenv|set|export(?: -p)?)\s*(?:$|[;&|)])")


def named_secret_file(paths: list[str], commands: list[shell.Command], cwd: str) -> str:
    named = itertools.chain(paths, *(_file_words(command, cwd) for command in commands))
    for word in itertools.islice(named, MAX_EXPANDED):
        if is_secret_file(word[-TELLING_CHARS:]):
            return word
    # A link is named like any other file.
    return next((path for path in paths[:MAX_PATHS] if is_secret_file(os.path.realpath(path))), "")


def hides_its_sources(line: str, commands: list[shell.Command]) -> bool:
    """Whether it may print the environment, or lines of files that neither it nor its output names."""
    return bool(_ENVIRONMENT.search(line[: shell.MAX_COMMAND_CHARS]) or "xargs" in line) or any(
        (command.program in shell.READERS and command.computed)
        or (command.program in shell.SEARCHERS and any(map(_WITHOUT_NAMES.fullmatch, command.arguments)))
        or (command.program in ("find", "fd") and _READS.search(" ".join(command.arguments)))
        or (command.program in ("cut", "sed", "awk") and command.piped)
        for command in commands
    )


def _file_words(command: shell.Command, cwd: str) -> Iterator[str]:
    """Of a program that we do not know, only words that name a file: `jq .key` names none."""
    yield from (*command.inputs, *command.outputs)
    operands = command.operands[:MAX_PATHS]
    if command.program in shell.SEARCHERS:
        # With several files each line is printed after its file's name, and so is redacted by itself.
        words = [word for word in command.arguments[:MAX_PATHS] if word != command.pattern]
        yield from (word for word in words if not word.startswith(("-", "!")))
        matches = [path for word in words for path in _expanded(word, cwd)]
        yield from matches if len(matches) == 1 else ()
    elif command.program in shell.READERS or command.program == "for":
        for word in operands:
            yield from (word, *secret_files_in(word), *_expanded(word, cwd))
    elif command.program in _SHOWS_HISTORY:
        yield from (path for word in operands for path in secret_files_in(word) if " " not in word)
    elif _READS.search(arguments := " ".join(command.arguments)) and command.program != "git commit":
        yield from secret_files_in(arguments)
    else:
        yield from (word for word in operands if os.path.isfile(os.path.join(cwd, word)))


def _expanded(word: str, cwd: str) -> list[str]:
    """As the shell expands it, but with a limit, since a pattern such as `/*/*/*/*` takes long."""
    if not re.search(r"[*?\[]", word) or "\0" in word or len(re.findall(r"[*?][^/]*/", word)) > 2:
        return []
    return list(itertools.islice(glob.iglob(os.path.expanduser(word), root_dir=cwd), MAX_EXPANDED))
