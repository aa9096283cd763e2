"""Redacting what memory stored under older rules, once, down to the free pages, the log and the backups.

A decision is only flagged. It is served redacted, and stays as it is until the owner erases its secret.
"""

import contextlib
import functools
import json
import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ahocorasick_rs import AhoCorasick

from ctxdeck.engine.api.text import counted
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.sessions.recorder import WITHHELD
from ctxdeck.engine.memory.store.backups import Backups
from ctxdeck.engine.storage.database import transaction
from ctxdeck.engine.storage.sqlite import Connection, connect, is_damage, sqlite3
from ctxdeck.engine.system.locks import locked
from ctxdeck.engine.workspace.secrets import RULES_VERSION, find_secrets, redact_secrets
from ctxdeck.engine.workspace.secrets.files import redact_settings, secret_files_in
from ctxdeck.engine.workspace.secrets.values import Strength, strength

log = logging.getLogger(__name__)

BATCH = 500
OPENING_CHARS = 6

_TEXTS = {
    "sessions": ("title",),
    "turns": ("prompt", "summary"),
    "events": ("summary", "query"),
    "payloads": ("arguments", "output"),
    "history": ("before",),
    "versions": ("text",),
    "kept_code": ("text",),
}
_IS_NEW = "SELECT NOT EXISTS (SELECT 1 FROM sessions UNION ALL SELECT 1 FROM sqlite_sequence WHERE seq)"
_JSON_COLUMNS = ("arguments", "before")
_ARGUMENT = re.compile(r'"(command|cmd|file_path|path)": "((?:[^"\\]|\\.)*+)')
_MAY_HIDE_SOURCES = re.compile(r"\b(?:e?grep|rg|find|xargs|env|printenv|for)\b|[*?]")


def scrub_if_due(path: Path, backups: Backups, migrate: Callable[[Path], None]) -> None:
    """The file is marked last, so an attempt that is cut short is made again at the next opening."""
    with _opened(path) as db:
        if not _is_due(db):
            return
        if not backups.existing() and db.value(_IS_NEW):
            db.run("PRAGMA synchronous = NORMAL")
            _mark_scrubbed(db)
            return
        _scrub(db, backups.set_aside())
        try:
            with locked(f"{path}.backup-lock"):
                for backup in backups.existing():
                    _scrub_backup(backup, migrate)
            _finish(db)
        except sqlite3.OperationalError as error:
            log.warning("Old secrets may be left in the free pages or the backups of %s: %s", path, error)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Connection]:
    with contextlib.closing(connect(str(path))) as db:
        db.run("PRAGMA secure_delete = ON")
        yield db


def _is_due(db: Connection) -> bool:
    return bool(db.value("SELECT version < ? FROM redaction", RULES_VERSION))


def _finish(db: Connection) -> None:
    db.run("VACUUM")
    if not db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        _mark_scrubbed(db)


def _mark_scrubbed(db: Connection) -> None:
    with transaction(db):
        db.run("UPDATE redaction SET version = ?", RULES_VERSION)


def _scrub_backup(backup: Path, migrate: Callable[[Path], None]) -> None:
    """In place, since the older copies hold what the newest may have lost. Its time says when it was made."""
    made = backup.stat().st_mtime
    try:
        migrate(backup)
        with _opened(backup) as db:
            if _is_due(db):
                _scrub(db, [])
                _finish(db)
            db.run("PRAGMA journal_mode = DELETE")
        os.utime(backup, (made, made))
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        backup.unlink()


def _scrub(db: Connection, damaged: list[Path]) -> None:
    with transaction(db):
        redactor = _Redactor()
        changed = _withhold_secret_files(db) | _rewrite(db, redactor.by_rule)
        flagged = _flag_decisions(db, redactor)
        if redactor.secrets:
            changed |= _rewrite(db, redactor.known_values())
        if changed or flagged:
            # The word index may keep a removed word in its older segments.
            db.run("INSERT INTO words (words) VALUES ('rebuild')")
            db.run("INSERT INTO notices VALUES (?, ?)", time.time(), _notice(changed, flagged, damaged))


class _Redactor:
    """The rules first. Then the values that they found go from wherever else they stand, whole or cut short."""

    def __init__(self) -> None:
        self.secrets: set[str] = set()
        self.by_rule = functools.lru_cache(1000)(self._by_rule)

    def _by_rule(self, text: str) -> str:
        # A summary may end in the middle of a secret.
        spaced = text.replace("…", " …")
        values = {spaced[start:end] for start, end, _ in find_secrets(spaced)}
        self.secrets.update(value for value in values if strength(value) >= Strength.MIXED)
        return redact_secrets(spaced).replace(" …", "…") if values else text

    def known_values(self) -> Callable[[str], str]:
        by_opening: dict[str, list[str]] = {}
        for secret in self.secrets:
            by_opening.setdefault(secret[:OPENING_CHARS], []).append(secret)
        search = AhoCorasick(list(by_opening))

        def redact(text: str) -> str:
            for opening in set(search.find_matches_as_strings(text)):
                for secret in by_opening[opening]:
                    text = _without_value(text, secret)
            return text

        return redact


def _without_value(text: str, secret: str) -> str:
    cut_short = re.findall(rf"{re.escape(secret[:OPENING_CHARS])}[^\s…]*+(?=…)", text)
    for part in (secret, *(f"{part}…" for part in cut_short if secret.startswith(part))):
        text = text.replace(part, "[REDACTED:SECRET]")
    return text


def _rewrite(db: Connection, redact: Callable[[str], str]) -> set[tuple[str, int]]:
    """Returns the rows that changed."""
    changed = set()
    for table, columns in _TEXTS.items():
        for column in columns:
            for row, text in _rows(db, table, column):
                if (safe := _in_json(text, redact) if column in _JSON_COLUMNS else redact(text)) != text:
                    db.run(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", safe, row)
                    changed.add((table, row))
    for memory in records.select(db, "kind != 'decision'"):
        if (safe_texts := (redact(memory.text), redact(memory.reason))) != (memory.text, memory.reason):
            records.update(db, memory, text=safe_texts[0], reason=safe_texts[1])
            changed.add(("memories", memory.id))
    return changed


def _rows(db: Connection, table: str, column: str) -> Iterator[tuple[int, str]]:
    query = (
        f"SELECT rowid, {column} FROM {table} WHERE rowid > ? AND {column} != '' ORDER BY rowid LIMIT {BATCH}"
    )
    rows = [(0, "")]
    while rows := db.run(query, rows[-1][0]).fetchall():
        yield from rows


def _in_json(text: str, redact: Callable[[str], str]) -> str:
    """String by string too, since escapes hide lines from the rules. A long one was cut, and so is no JSON."""

    def strings(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: strings(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(strings, value))
        return redact(value) if isinstance(value, str) else value

    with contextlib.suppress(ValueError):
        if (safe := strings(parsed := json.loads(text))) != parsed:
            text = json.dumps(safe, ensure_ascii=False)
    return text


def _withhold_secret_files(db: Connection) -> set[tuple[str, int]]:
    """By the call alone, since the files that it read may be gone."""
    changed = set()
    for row, arguments in _rows(db, "payloads", "arguments"):
        output = db.value("SELECT output FROM payloads WHERE event = ?", row)
        given = dict(_ARGUMENT.findall(arguments))
        command = given.get("command") or given.get("cmd", "")
        path = given.get("file_path") or given.get("path")
        if secret_files_in(command):
            safe = ("", WITHHELD)
        else:
            shown = redact_settings(output) if _MAY_HIDE_SOURCES.search(command) else output
            safe = (redact_secrets(arguments), redact_secrets(shown, path) if path else shown)
        if safe != (arguments, output):
            db.run("UPDATE payloads SET arguments = ?, output = ? WHERE event = ?", *safe, row)
            changed.add(("payloads", row))
    return changed


def _flag_decisions(db: Connection, redactor: _Redactor) -> int:
    flagged = [
        decision.id
        for decision in records.select(db, "kind = 'decision'")
        if any(
            redactor.by_rule(text) != text != redact_secrets(text)
            for text in (decision.text, decision.reason)
        )
    ]
    for number in flagged:
        records.flag_secret(db, number)
    return len(flagged)


def _notice(changed: set[tuple[str, int]], flagged: int, damaged: list[Path]) -> str:
    entries = counted(len(changed), "entry", "entries")
    sentences = [f"Secrets that an earlier release had stored were redacted in {entries}."] if changed else []
    if flagged:
        sentences.append(
            f"A secret is still stored in {counted(flagged, 'decision')}, and hidden when shown. "
            "The owner can erase it in the inbox of the Memory pane."
        )
    if damaged:
        sentences.append(
            f"A damaged file that was set aside may still hold some: {', '.join(map(str, damaged))}."
        )
    return " ".join(sentences)
