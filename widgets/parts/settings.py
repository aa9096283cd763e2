"""Showing and changing settings."""

import json
import tomllib
from collections.abc import Callable, Mapping
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec

from ctxdeck.engine.api.settings import SettingInForce, Settings, SettingsResult
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.dialogs import Confirm, Option, Picker, Prompt
from ctxdeck.widgets.parts.link import Failed
from ctxdeck.widgets.parts.pane import Pane
from ctxdeck.widgets.parts.text import one_line

GUARDS = {
    "indexer.redact_secrets": "Secrets in source files will be indexed and served to agents as they are.",
    "memory.redact_pii": "Personal data will be remembered as it is.",
    "context_files.working_dir_only": "Instruction files from outside the project will be sent to agents.",
}


def shown_value(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def save_settings(pane: Pane, values: Mapping[str, Any], failed: Failed | None = None) -> None:
    """Write to the user's settings file, and warn when something else overrides what was written."""

    def saved(result: SettingsResult) -> None:
        entries = [entry for entry in result.entries if entry.key in values]
        if beaten := [entry for entry in entries if entry.source in ("project", "environment")]:
            winner = result.project_file if beaten[0].source == "project" else "the environment"
            pane.notify(f"Saved, but {winner} overrides {beaten[0].key}.", severity="warning")
        else:
            pane.notify(
                "Saved " + ", ".join(f"{entry.key} = {shown_value(entry.value)}" for entry in entries)
            )

    pane.send("save_settings", {"values": dict(values)}, SettingsResult, saved, failed)


def change_setting(pane: Pane, entry: SettingInForce) -> None:
    """A switch flips, a choice opens a list, and anything else opens a text box."""

    def save(value: object) -> None:
        save_settings(pane, {entry.key: value})

    kind = _type_of(entry.key)
    if entry.value is True and entry.key in GUARDS:
        pane.open_dialog(Confirm(f"Turn off {entry.key}?", GUARDS[entry.key]), lambda _: save(False))
    elif kind is bool:
        save(not entry.value)
    elif get_origin(kind) is Literal:
        options = [Option(value, one_line(value)) for value in get_args(kind)]
        pane.open_dialog(Picker(entry.key, options, start=get_args(kind).index(entry.value)), save)
    else:
        _prompt(pane, entry, _as_typed(entry.value), str if kind is str else _from_toml)


def _prompt(pane: Pane, entry: SettingInForce, text: str, value_of: Callable[[str], Any]) -> None:
    """A value that is refused comes back to be mended."""

    def save(typed: str) -> None:
        def refused(error: EngineError) -> None:
            pane.complain(error)
            _prompt(pane, entry, typed, value_of)

        save_settings(pane, {entry.key: value_of(typed)}, refused)

    pane.open_dialog(Prompt(entry.key, entry.description, text), save)


def _type_of(key: str) -> Any:
    section, name = key.split(".")
    return get_type_hints(get_type_hints(Settings)[section])[name]


def _as_typed(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {json.dumps(each)}" for key, each in value.items()) + "}"
    return shown_value(value)


def _from_toml(text: str) -> Any:
    """What is not TOML goes as text, so that the engine's error can say what the setting takes."""
    try:
        return msgspec.to_builtins(tomllib.loads(f"value = {text}")["value"])
    except (ValueError, RecursionError):
        return text
