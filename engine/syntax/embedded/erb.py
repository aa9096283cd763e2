"""The Ruby of an ERB template."""

import re

_PART = re.compile(r"<%(?![%#])[=-]*(.*?)(?:-?%>|\Z)|<%#.*?(?:%>|\Z)|<%%|\n", re.DOTALL)
# It would hide the tags that follow it on its line.
_LAST_COMMENT = re.compile(r"""(?:^[ \t]*#.*|[ \t]#[^"'\n]*)\Z""", re.MULTILINE)


def erb(path: str, text: str) -> str:
    return "".join(
        _LAST_COMMENT.sub("", part[1]) + ";" if part[1] else "\n" * part[0].count("\n")
        for part in _PART.finditer(text)
    )
