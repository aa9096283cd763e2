"""What ctxdeck adds to an agent's files, and how each addition is merged in and taken out again."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctxdeck.app.agents.setup.jsonc import JsonDocument, Keys
from ctxdeck.app.agents.setup.toml import TomlDocument

MARK = "Written by `ctxdeck setup`"
_OUR_HOOK = re.compile(r"""(?:^|[/\s'"])ctxdeck(?:\.app\.main|\.exe)?['"]?\s+hook\b""")


Document = JsonDocument | TomlDocument


@dataclass(frozen=True)
class Table:
    """A table that is ours by its name. Keys that the user adds to it are kept."""

    keys: Keys
    values: dict[str, Any]

    def find(self, data: Any) -> list[Keys]:
        return [self.keys] if lookup(data, self.keys) is not None else []

    def add(self, document: Document) -> None:
        present = _expect(document.value, self.keys, dict)
        if present is None:
            document.put(self.keys, self.values)
            return
        for name, value in self.values.items():
            if present.get(name) != value:
                document.put((*self.keys, name), value)

    def remove(self, document: Document, original: Any) -> None:
        earlier = lookup(original, self.keys)
        if self.find(document.value) and earlier is None:
            _delete_with_empty_parents(document, self.keys, original)
        elif self.find(document.value) and earlier != lookup(document.value, self.keys):
            document.put(self.keys, earlier)


@dataclass(frozen=True)
class Item:
    """One item of a list that others share: a permission, or a group that holds our hook."""

    keys: Keys
    value: Any

    def find(self, data: Any) -> list[Keys]:
        items = lookup(data, self.keys)
        found: list[Keys] = []
        for at, item in enumerate(items if isinstance(items, list) else ()):
            hooks = item.get("hooks") if isinstance(item, dict) else None
            ours = (
                [n for n, hook in enumerate(hooks) if _is_our_hook(hook)] if isinstance(hooks, list) else []
            )
            if item == self.value or (hooks and len(ours) == len(hooks)):
                found.append((*self.keys, at))
            else:
                found += [(*self.keys, at, "hooks", n) for n in ours]
        return found

    def add(self, document: Document) -> None:
        found = self.find(document.value)
        if _expect(document.value, self.keys, list) is None:
            document.put(self.keys, [self.value])
        elif not found:
            document.append(self.keys, self.value)
        for keys in found:
            wanted = self.value if len(keys) == len(self.keys) + 1 else self.value["hooks"][0]
            if lookup(document.value, keys) != wanted:
                document.put(keys, wanted)

    def remove(self, document: Document, original: Any) -> None:
        if not self.find(original):
            for keys in reversed(self.find(document.value)):
                _delete_with_empty_parents(document, keys, original)


@dataclass(frozen=True)
class SharedFile:
    """A settings file that is the user's. Its methods raise ValueError if it cannot be understood."""

    path: Path
    entries: tuple[Table | Item, ...]

    def with_ours(self, text: str | None) -> str:
        document = self._open(text)
        for entry in self.entries:
            entry.add(document)
        return document.text

    def without_ours(self, text: str, original: str | None) -> str | None:
        """`original` is the file as setup first found it: what it held then is not ours to remove."""
        document, before = self._open(text), self._open(original).value
        for entry in self.entries:
            entry.remove(document, before)
        emptied = document.text != text and document.text.strip() in ("", "{}")
        return None if emptied and original is None else document.text

    def holds_ours(self, text: str) -> bool:
        data = self.parsed(text)
        return any(entry.find(data) for entry in self.entries)

    def parsed(self, text: str) -> Any:
        return self._open(text).value

    def _open(self, text: str | None) -> Document:
        return TomlDocument(text or "") if self.path.suffix == ".toml" else JsonDocument(text or "")


@dataclass(frozen=True)
class OwnFile:
    """A file that is wholly ours, which `MARK` in its text shows."""

    path: Path
    text: str
    hook: str = ""
    """The command that its hooks run, if it holds any."""

    def with_ours(self, text: str | None) -> str:
        if text and not self.holds_ours(text):
            raise ValueError("somebody else wrote it")
        return self.text

    def without_ours(self, text: str, original: str | None) -> str | None:
        return None if self.holds_ours(text) else text

    def holds_ours(self, text: str) -> bool:
        return MARK in text


def lookup(data: Any, keys: Keys) -> Any:
    for key in keys:
        if isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        elif isinstance(data, dict):
            data = data.get(key)
        else:
            return None
    return data


def _expect(data: Any, keys: Keys, kind: type) -> Any:
    """The value at `keys`, if any. Refuses a file in which it, or something above it, has another shape."""
    for depth in range(len(keys) + 1):
        wanted = kind if depth == len(keys) else dict
        if not isinstance(data, wanted):
            name = ".".join(map(str, keys[:depth]))
            raise ValueError(
                f"{f'`{name}`' if name else 'it'} is not a {'list' if wanted is list else 'table'}"
            )
        if depth < len(keys):
            if not isinstance(data, dict) or keys[depth] not in data:
                return None
            data = data[keys[depth]]
    return data


def _is_our_hook(hook: Any) -> bool:
    return isinstance(hook, dict) and bool(_OUR_HOOK.search(str(hook.get("command"))))


def _delete_with_empty_parents(document: Document, keys: Keys, original: Any) -> None:
    document.delete(keys)
    parent = keys[:-1]
    if parent and lookup(document.value, parent) in ({}, []) and lookup(original, parent) is None:
        _delete_with_empty_parents(document, parent, original)
