"""The columns of the Index pane's three lists."""

from textual.content import Content

from ctxdeck.engine.api.index import FileEntry
from ctxdeck.engine.api.settings import SettingInForce
from ctxdeck.engine.api.text import byte_size
from ctxdeck.widgets.parts.settings import shown_value
from ctxdeck.widgets.parts.table import Column
from ctxdeck.widgets.parts.text import ACCENT, MUTED, one_line, path_text

FILE_COLUMNS: list[Column[FileEntry]] = [
    Column("Path", lambda file: path_text(file.path), align="path"),
    Column("Language", lambda file: one_line(file.language, MUTED), 10, hide_below=56),
    Column("Chunks", lambda file: f"{file.chunks:,}", 6, "right"),
    Column("Lines", lambda file: one_line(f"{file.lines:,}", MUTED), 6, "right", hide_below=70),
    Column("Size", lambda file: one_line(byte_size(file.size), MUTED), 8, "right", hide_below=90),
]
SKIPPED_COLUMNS: list[Column[FileEntry]] = [
    Column("Path", lambda file: path_text(file.path), align="path"),
    Column("Reason", lambda file: one_line(file.reason, MUTED)),
]


def _value(entry: SettingInForce) -> Content:
    return one_line(shown_value(entry.value), "" if entry.source == "default" else f"bold {ACCENT}")


SETTING_COLUMNS: list[Column[SettingInForce]] = [
    Column("Setting", lambda entry: entry.key, 32),
    Column("Value", _value),
    Column("From", lambda entry: one_line(entry.source, MUTED), 11, hide_below=62),
]


def settings_matching(entries: list[SettingInForce], words: str) -> list[SettingInForce]:
    wanted = words.lower().split()
    return [
        entry
        for entry in entries
        if all(word in f"{entry.key} {entry.source} {entry.description}".lower() for word in wanted)
    ]
