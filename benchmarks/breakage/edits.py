"""The edits. A definition is a dict of its path and name, and the byte offsets `at` (its name), `start` and `end`."""

import contextlib
import re

from ctxdeck.engine.index.records import Role
from ctxdeck.engine.index.roles import role_of

SUFFIX = "Renamed"
HARMLESS_SHARE = 4


def draw_edits(root, definitions, count, random):
    definitions = [one for one in definitions if role_of(one["path"], "") == Role.CODE]
    chosen = random.sample(definitions, count + count // HARMLESS_SHARE)
    kinds = [random.choice((rename, delete)) for _ in range(count)]
    kinds += [random.choice((rename_everywhere, comment)) for _ in chosen[count:]]
    return [
        {**one, "kind": kind.__name__, "texts": kind(root, one)}
        for kind, one in zip(kinds, chosen, strict=True)
    ]


def draw_typos(root, definitions, count, random):
    """Each doubles a letter of a defined name, at a place where that is not defined. It may be in a comment."""
    names, defined = {one["name"] for one in definitions}, {(one["path"], one["at"]) for one in definitions}
    places = [
        (path, word)
        for path in sorted({one["path"] for one in definitions})
        for word in re.finditer(rb"\w{4,}", (root / path).read_bytes())
        if word[0].decode() in names and (path, word.start()) not in defined
    ]
    edits = []
    for path, word in random.sample(places, count):
        at = random.randrange(word.start() + 1, word.end())
        texts = _replaced(root, path, at, at, chr(word.string[at]))
        edits.append({"path": path, "owner": "", "name": word[0].decode(), "kind": "typo", "texts": texts})
    return edits


def rename(root, one):
    end = one["at"] + len(one["name"].encode())
    return _replaced(root, one["path"], end, end, SUFFIX)


def delete(root, one):
    return _replaced(root, one["path"], one["start"], one["end"], "pass" * one["path"].endswith(".py"))


def comment(root, one):
    start = (root / one["path"]).read_bytes().rfind(b"\n", 0, one["start"]) + 1
    mark = "#" if one["path"].endswith(".py") else "//"
    return _replaced(root, one["path"], start, start, f"{mark} About {one['name']}.\n")


def rename_everywhere(root, one):
    """As a search and replace does it. That may hit another package's name, and then it counts as breaking."""
    word, texts = re.compile(rf"\b{re.escape(one['name'])}\b"), {}
    for file in root.rglob(f"*.{one['path'].rpartition('.')[2]}*"):
        text = file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
        if word.search(text):
            texts[file.relative_to(root).as_posix()] = word.sub(lambda found: found[0] + SUFFIX, text)
    return texts


def _replaced(root, path, start, end, text):
    content = (root / path).read_bytes()
    return {path: (content[:start] + text.encode() + content[end:]).decode()}


@contextlib.contextmanager
def applied(root, edit):
    originals = {path: (root / path).read_bytes() for path in edit["texts"]}
    try:
        for path, text in edit["texts"].items():
            (root / path).write_bytes(text.encode())
        yield
    finally:
        for path, content in originals.items():
            (root / path).write_bytes(content)
