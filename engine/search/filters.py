"""Narrowing a search to some files."""

import re
from collections.abc import Callable

from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.workspace.project import Project

_WILDCARD = re.compile(r"[*?\[{]")
_CHOICES = re.compile(r"\{([^{}]*,[^{}]*)\}")
MAX_CHOICES = 64
MAX_WILDCARDS = 8


def path_matcher(project: Project, pattern: str) -> Callable[[str], bool]:
    """A file, a folder, or a glob as in `.gitignore`, with `{a,b}` too. A bare name matches at any depth."""
    relative = project.relative(pattern.strip())
    if not relative:
        return lambda path: True
    # Brackets are common in real folder names, so what exists is taken literally.
    if (project.root / relative).exists():
        return lambda path: path == relative or path.startswith(f"{relative}/")
    if not _WILDCARD.search(relative):
        return lambda path: f"/{relative}/" in f"/{path}/"
    from pathspec import GitIgnoreSpec

    if len(re.findall(r"\*+", relative)) > MAX_WILDCARDS:
        raise bad_argument(f"A glob may hold at most {MAX_WILDCARDS} wildcards.")
    try:
        return GitIgnoreSpec.from_lines(_expanded(relative)).match_file
    except (ValueError, re.error) as error:
        raise bad_argument(f"`{pattern}` is not a valid glob: {error}.") from None


def _expanded(pattern: str) -> list[str]:
    patterns = [pattern]
    while _CHOICES.search(patterns[0]):
        patterns = [
            one[: found.start()] + choice + one[found.end() :]
            for one in patterns
            if (found := _CHOICES.search(one))
            for choice in found[1].split(",")
        ]
        if len(patterns) > MAX_CHOICES:
            raise bad_argument(f"A glob may expand to at most {MAX_CHOICES} patterns.")
    return patterns
