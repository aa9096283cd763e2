"""Jupyter notebooks as source text, with each cell's code on the lines where the JSON file holds it."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

INNER_BREAK = "\r"
"""Separates source lines that share one line of the file. Decoded text holds it nowhere else."""

_PYTHON = re.compile(r"i?python|pyspark|sage|cython")
_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[\[\]{}:]')


class NotANotebook(ValueError):
    pass


class Cell(msgspec.Struct, frozen=True, array_like=True):
    number: int
    kind: str
    start: int
    end: int


class Notebook(NamedTuple):
    text: str
    cells: list[Cell]
    kernel: str
    """The language of its code, in lower case. Empty for Python, and if it does not say."""


def read_notebook(text: str) -> Notebook:
    """Code stays as it is, other cells become comments, and every other line is blank."""
    kinds, kernel = _describe(text)
    lines = [""] * (text.count("\n") + 1)
    spans: dict[int, tuple[int, int]] = {}
    for number, line, source in _sources(text):
        kind = kinds[number - 1]
        pieces = re.split(
            r"\r\n|[\r\n]", source.encode(errors="replace").decode().replace("\0", "").rstrip("\r\n")
        )
        shown = INNER_BREAK.join(piece if kind == "code" else f"# {piece}".rstrip() for piece in pieces)
        lines[line - 1] += INNER_BREAK + shown if lines[line - 1] else shown
        spans[number] = (spans.get(number, (line, line))[0], line)
    cells = [Cell(number, kinds[number - 1], *span) for number, span in spans.items()]
    return Notebook("\n".join(lines), cells, kernel)


def _describe(text: str) -> tuple[list[str], str]:
    """The kind of each cell, and the kernel's language."""
    try:
        document = json.loads(text)
        sheets = document.get("worksheets", [document])
        kinds = [str(cell.get("cell_type", "code")) for sheet in sheets for cell in sheet["cells"]]
    except (ValueError, RecursionError) as error:
        raise NotANotebook(f"its JSON is broken ({error})") from None
    except (KeyError, TypeError, AttributeError):
        raise NotANotebook("it has no list of cells") from None
    for section, key in (("language_info", "name"), ("kernelspec", "language")):
        with contextlib.suppress(KeyError, TypeError, AttributeError):
            if language := document["metadata"][section][key].strip().lower():
                return kinds, "" if _PYTHON.match(language) else language
    return kinds, ""


def _sources(text: str) -> Iterator[tuple[int, int, str]]:
    """Cell number, file line and text of each source string. JSON parsers do not report positions."""
    keys: list[str] = []
    key = ""
    number, line, counted_to = 0, 1, 0
    for token, following in itertools.pairwise(_TOKEN.finditer(text)):
        mark = token[0][0]
        if mark in "[{":
            keys.append(key)
            key = ""
            number += mark == "{" and _inside_cell(keys) == []
        elif mark in "]}":
            keys.pop()
            key = ""
        elif mark == '"' and following[0] == ":":
            key = token[0][1:-1]
        elif mark == '"' and _inside_cell([*keys, key] if key else keys) in (["source"], ["input"]):
            line += text.count("\n", counted_to, token.start())
            counted_to = token.start()
            yield number, line, json.loads(token[0])


def _inside_cell(keys: list[str]) -> list[str] | None:
    """The keys below a cell's own object, in today's layout or that of version 3."""
    for above in (["", "cells", ""], ["", "worksheets", "", "cells", ""]):
        if keys[: len(above)] == above:
            return keys[len(above) :]
    return None
