"""The clipboard and the editor."""

import os
import shutil
import subprocess
from pathlib import Path

from textual.app import App, SuspendNotSupported

from ctxdeck.engine.system.commands import split_command
from ctxdeck.widgets.parts.link import Linked

COPY_SECONDS = 3
MAX_QUOTED_CHARS = 80
# With the variable that shows each one to have a display to talk to.
CLIPBOARD_COMMANDS = (
    ("PATH", "pbcopy"),
    ("WAYLAND_DISPLAY", "wl-copy"),
    ("DISPLAY", "xclip -selection clipboard"),
    ("DISPLAY", "xsel --clipboard --input"),
    ("TMUX", "tmux load-buffer -w -"),
)
LINE_ARGUMENTS = {
    **dict.fromkeys(("code", "code-insiders", "codium", "cursor", "windsurf"), ("--goto", "{path}:{line}")),
    "notepad": ("{path}",),
    "notepad++": ("-n{line}", "{path}"),
    **dict.fromkeys(("subl", "zed", "hx", "helix"), ("{path}:{line}",)),
    **dict.fromkeys(
        ("idea", "pycharm", "goland", "webstorm", "kate", "mate"), ("--line", "{line}", "{path}")
    ),
}
USUAL_LINE_ARGUMENTS = ("+{line}", "{path}")


def copy_text(node: Linked, text: str, name: str = "") -> None:
    """Through the terminal (OSC 52) and the system's own clipboard, as each fails where the other works."""
    text = text.encode(errors="replace").decode()
    node.app.copy_to_clipboard(text)
    node.perform(lambda: _copy_to_system(text))
    quoted = text if len(text) <= MAX_QUOTED_CHARS else f"{text[:MAX_QUOTED_CHARS]}…"
    node.app.notify(f"Copied {name or quoted}", timeout=2)


def _copy_to_system(text: str) -> None:
    for variable, command in CLIPBOARD_COMMANDS:
        arguments = command.split()
        if os.environ.get(variable) and shutil.which(arguments[0]):
            quiet = subprocess.DEVNULL
            try:
                subprocess.run(
                    arguments,
                    input=text.encode(),
                    stdout=quiet,
                    stderr=quiet,
                    timeout=COPY_SECONDS,
                    check=True,
                )
            except (OSError, subprocess.SubprocessError):
                continue
            return


def editor_command(editor: str, path: str, line: int) -> list[str]:
    """`path` is absolute, so it cannot be taken for an option."""
    command = split_command(editor)
    place = LINE_ARGUMENTS.get(Path(command[0]).stem.lower(), USUAL_LINE_ARGUMENTS)
    return [*command, *(argument.format(path=path, line=line) for argument in place)]


def edit_file(app: App[None], path: str, line: int = 1) -> None:
    """Hand the terminal to the user's editor until it ends."""
    if problem := _run_editor(app, path, line):
        app.notify(problem, title="Cannot open the editor", severity="warning")


def _run_editor(app: App[None], path: str, line: int) -> str:
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    if not editor:
        return "Set $EDITOR before you start ctxdeck, for example: export EDITOR=vim"
    try:
        command = editor_command(editor, path, line)
    except ValueError as error:
        return f"`{editor}` is not a command line: {error}."
    # In full, since Windows finds `code.cmd` by no other name.
    if not (program := shutil.which(command[0])):
        return f"`{command[0]}` was not found. Check $VISUAL and $EDITOR."
    try:
        with app.suspend():
            # An exception that left this block would leave the UI suspended.
            return _wait_for(program, command)
    except SuspendNotSupported:
        return "This terminal cannot be handed to another program."


def _wait_for(program: str, command: list[str]) -> str:
    try:
        status = subprocess.run([program, *command[1:]]).returncode
    except OSError as error:
        return f"`{command[0]}` did not start: {error.strerror}."
    except KeyboardInterrupt:
        return ""
    return f"`{command[0]}` ended with status {status}." if status else ""
