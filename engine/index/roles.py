"""Telling code from tests, examples and documentation by the conventions of their paths."""

import re

from ctxdeck.engine.index.records import Role
from ctxdeck.engine.syntax.languages import LANGUAGES, PLAIN_TEXT

_TEST = re.compile(
    r"(?:^|/)(?i:tests?|specs?|__tests?__|__mocks__|__snapshots__|testdata|fixtures?|e2e|[\w.-]+[-_.]tests?)/"
    r"|(?:^|/)(?:\w+Test|[\w.]+\.Tests?\.[\w.]+)/"
    r"|(?:^|/)(?:(?:test|spec)[-_][^/]*|conftest|tests?)\.\w+$"
    r"|[-_.](?:test|tests|spec|test-d|unittest)\.\w+$"
    r"|\.(?:e2e|unit|integration|cy|e2e-spec)\.[cm]?[jt]sx?$"
    r"|[a-z0-9](?:Tests?|TestCase|IT)\.\w+$"
)
_EXAMPLE = re.compile(
    r"(?:^|/)_?(?:examples?|samples?|demos?|bench(?:es|marks?)?|playground|snippets|docs?_src)/",
    re.IGNORECASE,
)
# In Java and Kotlin the folders below a source root are package names, and `example` is a common one.
_PACKAGE_FOLDERS = re.compile(r"(?<=/)(?:com|org|net|io)/.*/")
_DOCS_FOLDER = re.compile(r"(?:^|/)(?:docs?|documentation[\w-]*|website|man)/", re.IGNORECASE)
_CHANGELOG = re.compile(
    r"(?:^|/)(?:change[-_]?log|changes|history|news|release[-_]?notes|releases)\b", re.IGNORECASE
)
_VENDORED = re.compile(
    r"(?:^|/)(?:_?vendor(?:ed)?|third[-_]?party|node_modules|dist|generated)/|\.pb\.\w+$|_pb2\.pyi?$|\.generated\.\w+$"
)


def role_of(path: str, language: str) -> Role:
    if _VENDORED.search(path):
        return Role.VENDORED
    if _TEST.search(path):
        return Role.TEST
    content = LANGUAGES[language].content if language else "code"
    if content == "prose":
        if _CHANGELOG.search(path):
            return Role.CHANGELOG
        return Role.DOCS if _is_document(path, language) else Role.DATA
    if _EXAMPLE.search(_PACKAGE_FOLDERS.sub("", path)):
        return Role.EXAMPLE
    if _DOCS_FOLDER.search(path):
        return Role.DOCS
    return Role.DATA if content == "data" else Role.CODE


def _is_document(path: str, language: str) -> bool:
    name = path.rpartition("/")[2]
    return (
        language != PLAIN_TEXT
        or name.endswith(".txt")
        or name.isupper()
        or _DOCS_FOLDER.search(path) is not None
    )
