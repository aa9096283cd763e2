"""What ranking knows about a file whatever the query, worked out when it is first a candidate."""

import functools
import re
from dataclasses import dataclass

from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.records import FileRecord, Role
from ctxdeck.engine.index.terms import joined, parts_of, stem, telling_name, term_hash, words_of
from ctxdeck.engine.syntax.languages import LANGUAGES

_DECLARATIONS = re.compile(r"\.(?:h|hpp|hh|pyi|d\.[cm]?ts)$|(?:^|/)(?:package-info|module-info)\.java$")
_ERA = re.compile(r"(?:^|/)_?(?:legacy|deprecated|compat|old|obsolete|v(\d{1,3}))/", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Traits:
    name_parts: tuple[tuple[str, str], ...]
    """Each word of the file's name, with its term."""
    name_term: str
    name_hash: int
    declares: bool
    era: str
    """The folder that marks it as old or as one version, if any."""
    version: int
    """The number in a folder such as `v2`, or 0."""


@functools.lru_cache(20_000)
def traits_of(path: str) -> Traits:
    parts = [part for word in words_of(telling_name(path)) for part in parts_of(word)]
    era = _ERA.search(path)
    return Traits(
        tuple((part, stem(part)) for part in parts),
        joined(parts),
        term_hash(joined(parts)),
        _DECLARATIONS.search(path) is not None,
        era[0].strip("/_").lower() if era else "",
        int(era[1] or 0) if era else 0,
    )


@functools.lru_cache(4096)
def inline_tests(contents: Contents, record: FileRecord) -> list[range]:
    """The lines of the modules in which a file keeps its own tests."""
    opening = LANGUAGES[record.language].test_module
    text = "\n".join(contents.lines(record.path)) if opening else ""
    modules = re.finditer(rf"(?m)^{opening}(?s:.*?)(?:^\}}|\Z)", text) if opening else ()
    return [
        range(text.count("\n", 0, one.start()) + 1, text.count("\n", 0, one.end()) + 2) for one in modules
    ]


def role_at(contents: Contents, path: str, line: int) -> int:
    """The file's, unless the line is among the tests that some languages keep beside the code."""
    record = contents.records[path]
    return Role.TEST if any(line in lines for lines in inline_tests(contents, record)) else record.role


def is_comment(contents: Contents, path: str, line: int) -> bool:
    return any(first <= line <= last for first, last in contents.outline(path).comments)
