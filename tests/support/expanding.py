"""The lines that compacted output stands for, by which its losslessness is checked."""

from ctxdeck.engine.context.notation import (
    _UNDER_HEADING,
    GAP,
    VERBATIM,
    expand_line,
    is_path,
    is_under_heading,
)


def expand(text: str) -> str:
    """The lines that compacted text stands for."""
    lines = text.split("\n")
    original: list[str] = []
    heading = ""
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if heading and _is_member(line):
            original.append(heading + (line if line[0] == ":" else _separator(line) + line))
        elif heading and line == GAP:
            original.append(line)
        elif is_path(line) and _is_member(following):
            heading = line
        else:
            heading = ""
            original += expand_line(line)
    return "\n".join(original)


def _is_member(line: str) -> bool:
    return is_under_heading(line) and not line.endswith(VERBATIM)


def _separator(member: str) -> str:
    found = _UNDER_HEADING.match(member)
    return found[0][-1] if found else ""
