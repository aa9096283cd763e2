"""Long paths are most of a list of symbols, so each is spelt out only once."""

import re

from ctxdeck.engine.graph.tools.view import View

MIN_SAVING_CHARS = 20

_LEADING_PATH = re.compile(r"^( *)([^\s:|][^:\n]*/)([^/:\n]+)(?=:\d)", re.MULTILINE)


def files_named(view: View, name: str) -> list[str]:
    return [
        path for (path,) in view.rows("SELECT file_path FROM nodes WHERE name = ? AND +label = 'File'", name)
    ]


def abbreviated(view: View, text: str) -> str:
    """After its first line, a file whose name no other has goes by that name. `path:line` may use it too."""
    spelt_out = set()

    def shorten(found: re.Match[str]) -> str:
        indent, folder, name = found.groups()
        if len(folder) < MIN_SAVING_CHARS:
            return found[0]
        if folder + name in spelt_out:
            return f"{indent}{name}"
        if files_named(view, name) == [folder + name]:
            spelt_out.add(folder + name)
        return found[0]

    return _LEADING_PATH.sub(shorten, text)
