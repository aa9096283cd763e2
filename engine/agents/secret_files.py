"""Whether a tool call names a secret file, so that neither its arguments nor its output may be kept."""

import os
from collections.abc import Iterator

from ctxdeck.engine.agents import shell
from ctxdeck.engine.agents.directories import MAX_PATHS
from ctxdeck.engine.workspace.secrets import is_secret_file

# Whether a file is secret shows in the end of its path.
TELLING_CHARS = 300


def named_secret_file(paths: list[str], commands: list[shell.Command], cwd: str) -> str:
    named = [*paths, *(word for command in commands for word in _file_words(command, cwd))]
    return next((path for path in named if is_secret_file(path[-TELLING_CHARS:])), "")


def _file_words(command: shell.Command, cwd: str) -> Iterator[str]:
    """Of a program that we do not know, only words that name a file: `jq .key` names none."""
    yield from (*command.inputs, *command.outputs)
    if command.program in shell.READERS:
        yield from command.operands
    elif command.program in shell.SEARCHERS:
        pattern = command.pattern
        yield from (word for word in command.arguments if word != pattern)
    else:
        yield from (word for word in command.operands[:MAX_PATHS] if os.path.isfile(os.path.join(cwd, word)))
