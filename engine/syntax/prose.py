"""Chunks for Markdown and reStructuredText: one a section, named by its path of headings."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxdeck.engine.syntax.lines import Lines
from ctxdeck.engine.syntax.model import Chunk

_ATX_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_SETEXT_RULE = re.compile(r" {0,3}(=+|-{2,})\s*")
_NOT_A_PARAGRAPH = re.compile(r"\s*([-*+>|<]|\d+[.)]\s)| {4}|\t")
_FENCE = re.compile(r"\s*(?:[-*+] +|\d+[.)] +)?(`{3,}(?!.*`)|~{3,})(.*)")
_ANCHOR = re.compile(r"\{ ?[#/][^{}]*\}$")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_RST_RULE = re.compile(r"""([-=~^"'`#*+.:_])\1+\s*""")
_RST_LABEL = re.compile(r"\.\. _[^:]+:\s*")
_MAX_TITLE_CHARS = 120
_INSIDE_FENCE_COST = 40


class _Heading(NamedTuple):
    start: int
    line: int
    level: int
    title: str


def markdown_chunks(lines: Lines) -> list[Chunk]:
    headings: list[_Heading] = []
    fenced: dict[int, int] = {}
    fence = ""
    in_comment = False
    for number in range(_after_front_matter(lines), lines.count + 1):
        line = lines.text[number]
        marker = _FENCE.match(line)
        if fence:
            fenced[number] = _INSIDE_FENCE_COST - lines.blank(number - 1) * 10
            if marker and marker[1].startswith(fence) and not marker[2].strip():
                fence = ""
        elif in_comment or line.startswith("<!--"):
            in_comment = "-->" not in line
        elif marker:
            fence = marker[1]
        elif atx := _ATX_HEADING.match(line):
            headings.append(_Heading(number, number, len(atx[1]), _markdown_title(atx[2])))
        elif _SETEXT_RULE.fullmatch(line) and number - 1 not in fenced and _is_lone_line(lines, number - 1):
            title = _markdown_title(lines.text[number - 1])
            headings.append(_Heading(number - 1, number - 1, 1 if "=" in line else 2, title))
    return _sections(lines, headings, fenced)


def rst_chunks(lines: Lines) -> list[Chunk]:
    return _sections(lines, list(_rst_headings(lines)), {})


def _after_front_matter(lines: Lines) -> int:
    if lines.count and lines.text[1].rstrip() == "---":
        for number in range(2, lines.count + 1):
            if lines.text[number].rstrip() in ("---", "..."):
                return number + 1
    return 1


def _is_lone_line(lines: Lines, number: int) -> bool:
    if number < 1 or lines.blank(number) or not lines.blank(number - 1):
        return False
    text = lines.text[number]
    return not (_NOT_A_PARAGRAPH.match(text) or _ATX_HEADING.match(text) or _SETEXT_RULE.fullmatch(text))


def _markdown_title(text: str) -> str:
    title = text[: 4 * _MAX_TITLE_CHARS].strip()
    unclosed = title.rstrip("#")
    if unclosed.endswith(" "):
        title = unclosed
    return _LINK.sub(r"\1", _ANCHOR.sub("", title)).strip()[:_MAX_TITLE_CHARS]


def _rst_headings(lines: Lines) -> Iterator[_Heading]:
    """A style of underline takes its level from the order in which the styles first appear."""
    levels: dict[tuple[str, bool], int] = {}
    text = lines.text
    taken = 0
    for number in range(2, lines.count + 1):
        if not _RST_RULE.fullmatch(text[number]):
            continue
        rule, title = text[number].rstrip(), text[number - 1].strip()
        overlined = number - 2 > taken and text[number - 2].rstrip() == rule
        if not title or number - 1 <= taken or len(rule) < min(len(title), 4) or _RST_RULE.fullmatch(title):
            continue
        if not overlined and (not lines.blank(number - 2) or text[number - 1][0].isspace()):
            continue
        start = number - 1 - overlined
        if start - 2 > taken and lines.blank(start - 1) and _RST_LABEL.fullmatch(text[start - 2]):
            start -= 2
        taken = number
        level = levels.setdefault((rule[0], overlined), len(levels) + 1)
        yield _Heading(start, number - 1, level, title[:_MAX_TITLE_CHARS])


def _sections(lines: Lines, headings: list[_Heading], cuts: dict[int, int]) -> list[Chunk]:
    ends = [heading.start - 1 for heading in headings] + [lines.count]
    chunks = [Chunk(first, last, "text") for first, last in lines.split(1, ends[0], cuts)]
    enclosing: list[tuple[_Heading, int]] = []
    for heading, end in zip(headings, ends[1:], strict=True):
        while enclosing and enclosing[-1][0].level >= heading.level:
            enclosing.pop()
        parent = enclosing[-1][1] if enclosing else -1
        enclosing.append((heading, len(chunks)))
        path = " > ".join(outer.title for outer, _ in enclosing)
        for part, (first, last) in enumerate(lines.split(heading.start, end, cuts)):
            chunks.append(Chunk(first, last, "section", path, part, heading.line, parent))
    return chunks
