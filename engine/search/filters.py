"""Narrowing a search to some files."""

import os
import re
from collections.abc import Callable

import numpy as np

from ctxdeck.engine.api.search import FileKind
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.postings import Mask
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.syntax.languages import ALIASES, LANGUAGES, PLAIN_TEXT, language_of
from ctxdeck.engine.workspace.project import Project

_WILDCARD = re.compile(r"[*?\[{]")
_CHOICES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_ROLES = {
    "code": (Role.CODE, Role.EXAMPLE, Role.VENDORED),
    "tests": (Role.TEST,),
    "docs": (Role.DOCS, Role.CHANGELOG),
}
MAX_CHOICES = 64
MAX_WILDCARDS = 8


def allowed_files(index: Index, path: str, language: str, kind: FileKind | None) -> Mask:
    """By file slot."""
    corpus = index.contents.corpus
    allowed: Mask = corpus.files["alive"].copy()
    if kind:
        allowed &= np.isin(corpus.files["role"], _ROLES[kind])
    if path:
        matches = path_matcher(index.project, path)
        allowed &= np.array([matches(record.path) for record in corpus.records], np.bool_)
    if language:
        wanted = _languages(language, {record.language for record in corpus.records if record.indexed})
        allowed &= np.array([record.language in wanted for record in corpus.records], np.bool_)
    return allowed


def _languages(given: str, indexed: set[str]) -> set[str]:
    """A language goes by its name or by its files' ending."""
    name = given.strip().lower().lstrip(".")
    name = ALIASES.get(name, name)
    if name not in indexed and (by_ending := language_of(f"file.{name}")) != PLAIN_TEXT:
        name = by_ending
    elif name not in indexed and indexed:
        known = ", ".join(sorted(indexed))
        raise bad_argument(f"No file is in `{given[:40]}`.{did_you_mean(name, indexed)} Indexed: {known}.")
    return {name, *(row.name for row in LANGUAGES.values() if row.variant_of == name)}


def path_matcher(project: Project, pattern: str) -> Callable[[str], bool]:
    """A file, a folder, or a glob as in `.gitignore`, with `{a,b}` too. A bare name matches at any depth."""
    relative = project.relative(pattern.strip())
    if not relative:
        return lambda path: True
    # Brackets are common in real folder names, so what exists is taken literally.
    if os.path.exists(project.root / relative):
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
