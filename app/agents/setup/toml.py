"""Editing TOML in place, and refusing any edit that would change the meaning of the rest."""

import functools
import operator
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

from ctxdeck.app.agents.setup.jsonc import Keys


class TomlDocument:
    """Raises ValueError, with the line, for text that is not TOML."""

    def __init__(self, text: str) -> None:
        self.text = text
        tomllib.loads(text)

    @property
    def value(self) -> Any:
        return tomllib.loads(self.text)

    def put(self, keys: Keys, value: Any) -> None:
        wanted = self.value
        functools.reduce(lambda table, key: table.setdefault(key, {}), keys[:-1], wanted)[keys[-1]] = value
        self._adopt(self._ways_to_put(keys, value), [wanted])

    def append(self, keys: Keys, item: Any) -> None:
        self.put(keys, [*_at(self.value, keys), item])

    def delete(self, keys: Keys) -> None:
        wanted, without_parent = self.value, self.value
        del _at(wanted, keys[:-1])[keys[-1]]
        # A table that was only implied by our header goes with it.
        is_emptied = keys[:-1] and not _at(wanted, keys[:-1])
        if is_emptied:
            del _at(without_parent, keys[:-2])[keys[-2]]
        self._adopt(self._ways_to_delete(keys), [wanted, without_parent] if is_emptied else [wanted])

    def _ways_to_put(self, keys: Keys, value: Any) -> Iterator[str]:
        import tomlkit

        if isinstance(value, dict):
            # At the end, since tomlkit may put a header where it captures the keys that follow.
            yield self.text + ("\n" if self.text else "") + f"{_header(keys)}\n{tomlkit.dumps(value)}"
        document = tomlkit.parse(self.text)
        _at(document, keys[:-1])[keys[-1]] = value
        yield document.as_string()

    def _ways_to_delete(self, keys: Keys) -> Iterator[str]:
        import tomlkit

        # Key by key, since tomlkit would also take the comments that stand before the next table.
        document = tomlkit.parse(self.text)
        if isinstance(table := _at(document, keys), dict):
            for name in list(table):
                del table[name]
            yield re.sub(rf"(?m)^\n?{re.escape(_header(keys))}\n", "", document.as_string())
        del _at(document, keys[:-1])[keys[-1]]
        yield document.as_string()

    def _adopt(self, drafts: Iterable[str], meanings: list[Any]) -> None:
        for draft in drafts:
            try:
                if tomllib.loads(draft) in meanings:
                    self.text = draft
                    return
            except tomllib.TOMLDecodeError:
                continue
        raise ValueError("its layout cannot be edited safely")


def _at(data: Any, keys: Keys) -> Any:
    return functools.reduce(operator.getitem, keys, data)


def _header(keys: Keys) -> str:
    return f"[{'.'.join(map(str, keys))}]"
