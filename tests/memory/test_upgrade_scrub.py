"""A file of the first format, with secrets that its rules let through."""

import contextlib
import json
import os
import shutil
import time
from pathlib import Path

import pytest

from ctxdeck.engine.memory.words import index_words
from ctxdeck.engine.storage.sqlite import connect
from tests.memory.inprocess import InProcess, files_holding
from tests.tui.driver import running

FIRST_FORMAT = Path(__file__).parent / "fixtures" / "memory-1.db"
PASSWORD, DECIDED, IN_FILE, FREED = "n3Yw8" + "tB5cJ7d", "k8Xq2" + "mP9vL4z", "quixzorbly", "freedpage"
PROMPT = f"Run it with export DB_PASSWORD={PASSWORD} please"
READING = [
    ("session_recall", {"topic": "staging"}),
    ("bootstrap", {}),
    ("export_all", {}),
    ("export_decisions", {}),
]
DAY_AGO = int(time.time()) - 86_400


def add_memory(db, kind, text, author="agent", state="active"):
    row = {
        "kind": kind,
        "text": text,
        "author": author,
        "state": state,
        "source": "manual",
        "fingerprint": text[:9],
    }
    number = db["memories"].insert({**row, "created": DAY_AGO, "reinforced": DAY_AGO}).last_pk
    index_words(db, number, text)


def plant(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(FIRST_FORMAT, path)
    with contextlib.closing(connect(str(path))) as db:
        run = db.conn.execute
        run("PRAGMA secure_delete = OFF")
        if is_profile := path.name == "profile.db":
            run("DELETE FROM _sqlite_migrations WHERE migration_set = 'savings'")
        run("UPDATE sessions SET title = ?", [f'Try "{PASSWORD[:9]}…'])
        run("UPDATE turns SET prompt = ?, summary = ?", [PROMPT, f"{PROMPT} → {PASSWORD} worked"])
        calls = [
            ({"command": "git show HEAD:.env"}, IN_FILE),
            ({"command": "grep -rn A ."}, f"./.env:1:A={IN_FILE}\n./a.py:1:A kept"),
            ({"file_path": "a.yml", "content": f"a: 1\npassword: {PASSWORD}\n"}, ""),
        ]
        for arguments, output in calls:
            event = run(
                "INSERT INTO events SELECT NULL, max(id), 0, 'tool', 'Bash', ?, '', 0, 0, 0, NULL, 0 FROM turns",
                [PROMPT],
            ).lastrowid
            run(
                "INSERT INTO payloads VALUES (?, ?, 1, ?, ?)",
                [event, time.time(), json.dumps(arguments), output],
            )
        add_memory(db, "fact", f"Our database password is {PASSWORD}")
        for author, state in (("owner", "active"), ("agent", "superseded")) if not is_profile else ():
            add_memory(db, "decision", f"Staging keeps POSTGRES_PASSWORD: {DECIDED}", author, state)
        run("INSERT INTO notices VALUES (0, ?)", [FREED * 5000])
        run("DELETE FROM notices")
        db.conn.commit()
    os.utime(path, (DAY_AGO, DAY_AGO))


@pytest.fixture
def upgraded(code, home):
    with InProcess(code) as engine:
        folder = engine.engine.project.shared_dir
        for path in (folder / "memory.db", folder / "backups/memory.2.db", folder / "backups/memory.3.db"):
            plant(path)
        plant(home / "profile.db")
        assert all(len(files_holding(home, text)) == 4 for text in (PASSWORD, IN_FILE, FREED))
        yield engine


def test_stored_secrets_go_at_the_first_opening_and_all_else_stays(upgraded, home):
    opening = upgraded.call("bootstrap", session="next").text

    assert "DB_PASSWORD=[REDACTED:SECRET] please" in opening
    for text in (PASSWORD[:8], PASSWORD.lower(), IN_FILE, FREED):
        assert files_holding(home, text) == []
    assert "memory.db" in files_holding(home, "./a.py:1:A kept")
    assert upgraded.recall("digests")[0]["text"] == "Compare digests, never passwords"
    assert upgraded.memory.store.backups.existing()[-1].stat().st_mtime == DAY_AGO
    (notice,) = upgraded.call("memory_status").data["notices"]
    assert "2 decisions" in notice


def test_a_decision_is_flagged_and_hidden_and_changes_only_when_the_owner_says(upgraded, home):
    flagged = [each for each in upgraded.listed("inbox") if each["secret"]]
    answers = [upgraded.call(name, params) for name, params in READING]

    assert [each["text"] for each in flagged] == ["Staging keeps POSTGRES_PASSWORD: [REDACTED:SECRET]"] * 2
    assert all(DECIDED not in answer.text + json.dumps(answer.data) for answer in answers)
    assert "memory.db" in files_holding(home, DECIDED)

    with upgraded.owner() as owner:
        erased = [owner.erase_secret(upgraded.detail(each["id"]).memory) for each in flagged]

    assert all(erased)
    assert files_holding(home, DECIDED) == files_holding(home, DECIDED.lower()) == []
    assert not any(each["secret"] for each in upgraded.listed("inbox"))
    now = [upgraded.detail(each["id"]).memory for each in flagged]
    assert {(each.by, each.state) for each in now} == {("owner", "active"), ("agent", "superseded")}


async def test_the_secret_is_erased_by_a_yes_in_the_memory_pane(upgraded, home):
    async with running(upgraded, start="memory") as ui:
        await ui.sees("△ secret")
        await ui.press("down", "enter")
        await ui.sees("Erase the secret from", "POSTGRES_PASSWORD: [REDACTED:SECRET]")
        await ui.press("escape")
        assert sum(each["secret"] for each in upgraded.listed("inbox")) == 2
        await ui.press("enter", "y")
        await ui.is_told("The secret is erased")
    assert sum(each["secret"] for each in upgraded.listed("inbox")) == 1
