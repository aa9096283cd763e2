"""Changing the user's settings file, keeping its comments and order."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.locations import unwritable_state
from ctxdeck.engine.system.files import replace
from ctxdeck.engine.workspace.settings import KEYS, check_value, plain_name, read_settings_text, user_file


def save_settings(values: Mapping[str, Any]) -> None:
    import tomlkit

    path = user_file()
    document = tomlkit.parse(read_settings_text(path))
    for key, value in values.items():
        if key not in KEYS:
            raise bad_argument(f"`{key}` is not a setting.{did_you_mean(key, KEYS)}")
        section, name = key.split(".")
        table = document.setdefault(_as_spelt(section, document), tomlkit.table())
        table[_as_spelt(name, table)] = check_value(key, value, "the request")
    try:
        write_atomically(path, tomlkit.dumps(document).encode())
    except OSError as error:
        raise unwritable_state(str(path), error) from None


def _as_spelt(name: str, table: Mapping[str, Any]) -> str:
    return next((spelt for spelt in table if plain_name(spelt) == name), name)


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old content or the new. A link, as dotfile managers make, stays a link."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
        if target.exists():
            os.chmod(draft, target.stat().st_mode)
        replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)
