"""Reading the user's settings, the project's and the environment's, in that order."""

import os
import threading
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import inspect

from ctxdeck.engine.api.settings import SettingInForce, Settings
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.api.validation import InvalidValue, convert
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.locations import state_home
from ctxdeck.engine.workspace.decoding import decode
from ctxdeck.engine.workspace.stamps import Stamp, stamp_of

Origin = Literal["user", "project", "environment"]

PROJECT_FILE = ".ctxdeck.toml"
MAX_SETTINGS_BYTES = 1_000_000
ENVIRONMENT = {
    "CTXDECK_EMBED_BACKEND": "embedding.backend",
    "CTXDECK_OLLAMA_URL": "compression.ollama_url",
    "CTXDECK_RECALL_DISPLAY_CAP": "memory.recall_display_cap",
}
# A cloned repository may tune ranking, ignores and display. Anything that downloads, connects, stores or
# guards is left out, and so is every new key until it is added here.
PROJECT_KEYS = frozenset(
    {
        *(f"retrieval.{name}" for name in Settings().retrieval.__struct_fields__),
        *("compression.level", "compression.query_aware", "guidance.enabled", "tools.set"),
        *("indexer.ignore", "indexer.chunking", "indexer.chunk_budget_chars", "indexer.context_headers"),
        *(
            "context_files.hide_contents",
            "memory.recall_display_cap",
            "memory.half_life_days",
            "memory.decisions_file",
            "pricing.model",
        ),
    }
    - {"retrieval.rerank", "retrieval.rerank_model", "retrieval.weights"}
)


def _declared_keys() -> dict[str, inspect.Metadata]:
    keys = {}
    for section in msgspec.structs.fields(Settings):
        for setting in msgspec.structs.fields(section.type):
            described = inspect.type_info(setting.type)
            assert isinstance(described, inspect.Metadata), "every setting has a description"
            keys[f"{section.name}.{setting.name}"] = described
    return keys


KEYS = _declared_keys()


def user_file() -> Path:
    return Path(state_home(), "config.toml")


@dataclass(frozen=True)
class LoadedSettings:
    settings: Settings = field(default_factory=Settings)
    origins: dict[str, Origin] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    def entries(self) -> list[SettingInForce]:
        values = _flat(msgspec.to_builtins(self.settings))
        return [
            SettingInForce(
                key,
                values[key],
                self.origins.get(key, "default"),
                (about.extra_json_schema or {})["description"],
            )
            for key, about in KEYS.items()
        ]


def load_settings(root: Path | None) -> LoadedSettings:
    """A wrong value is an error. An unknown key is only a warning: it may be a newer release's."""
    layers: list[tuple[Origin, str, dict[str, Any]]] = [("user", str(user_file()), _read(user_file()))]
    if root is not None:
        layers.append(("project", str(root / PROJECT_FILE), _read_project_file(root)))
    for variable, key in ENVIRONMENT.items():
        if given := os.environ.get(variable, "").strip():
            layers.append(("environment", variable, {key: given}))

    values: dict[str, Any] = {}
    origins: dict[str, Origin] = {}
    warnings = []
    for origin, where, layer in layers:
        for key, value in layer.items():
            if key not in KEYS:
                warnings.append(f"{where}: `{key}` is not a setting.{did_you_mean(key, KEYS)}")
            elif origin == "project" and key not in PROJECT_KEYS:
                warnings.append(f"{where}: `{key}` is ignored, since only {user_file()} may set it.")
            else:
                checked = check_value(key, value, where)
                # Ignore patterns add up. The user's come last, so that a project cannot negate them.
                values[key] = [*checked, *values.get(key, ())] if key == "indexer.ignore" else checked
                origins[key] = origin
    return LoadedSettings(convert(_nested(values), Settings), origins, tuple(warnings))


def check_value(key: str, value: Any, where: str) -> Any:
    expected = KEYS[key].type
    if isinstance(value, str):
        if isinstance(expected, inspect.LiteralType | inspect.BoolType):
            value = value.strip().lower()
        elif isinstance(expected, inspect.CollectionType):
            value = [value]
        else:
            value = value.strip()
    try:
        return _flat(msgspec.to_builtins(convert(_nested({key: value}), Settings)))[key]
    except InvalidValue as error:
        raise _broken(where, str(error)) from None


def read_settings_text(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        if path.stat().st_size > MAX_SETTINGS_BYTES:
            raise _broken(path, "it is over 1 MB.")
        text = decode(path.read_bytes())
    except OSError as error:
        raise _broken(path, f"{error.strerror}.") from None
    if text is None:
        raise _broken(path, "it is not a text file.")
    return text


def plain_name(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_")


def _read(path: Path) -> dict[str, Any]:
    try:
        return _flat(tomllib.loads(read_settings_text(path)))
    except (ValueError, RecursionError) as error:
        raise _broken(path, f"it is not valid TOML: {error}.") from None


def _flat(document: dict[str, Any]) -> dict[str, Any]:
    flat = {}
    for section, table in document.items():
        if isinstance(table, dict):
            flat.update({f"{plain_name(section)}.{plain_name(name)}": value for name, value in table.items()})
        else:
            flat[plain_name(section)] = table
    return flat


def _read_project_file(root: Path) -> dict[str, Any]:
    path = root / PROJECT_FILE
    if not Path(os.path.realpath(path)).is_relative_to(root):
        raise _broken(path, "it is a link that leaves the project.")
    return _read(path)


def _nested(values: dict[str, Any]) -> dict[str, dict[str, Any]]:
    sections: dict[str, dict[str, Any]] = {}
    for key, value in values.items():
        section, name = key.split(".")
        sections.setdefault(section, {})[name] = value
    return sections


def _broken(where: object, cause: str) -> EngineError:
    return EngineError("bad_settings", f"Cannot use the settings in {where}: {cause}", 409)


class LiveSettings:
    """The settings in force, read again whenever one of their files changes."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._paths = (str(user_file()), str(root / PROJECT_FILE))
        self._stamps: list[Stamp] = []
        self._reading = threading.Lock()
        self.loaded = LoadedSettings()
        """The last good reading."""

    def refresh(self) -> LoadedSettings:
        """Raises for as long as a file is broken: going on with defaults could index what was ignored."""
        stamps = [stamp_of(path, follow_links=True) for path in self._paths]
        if stamps != self._stamps:
            # Or an older reading could end up under the newer stamps, and stay.
            with self._reading:
                self.loaded = load_settings(self._root)
                self._stamps = stamps
        return self.loaded
