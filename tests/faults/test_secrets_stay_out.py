"""A planted secret reaches no file of ours and no answer, whichever operation is asked."""

import json
import time

import pytest

from ctxdeck.engine.client import EngineError
from ctxdeck.engine.search.query import read_query
from ctxdeck.engine.workspace.secrets import redact_secrets
from tests.faults.support import files_holding
from tests.support.running import wait_until
from tests.support.searching import hits, lines_with, vectors_settled

# Its middle is a plain word, which the spelling dictionary would keep if it ever saw it.
WORD = "quixzorbly"
TOKEN = f"ghp_7Z{WORD.capitalize()}4Kd93LmQ82vB6nT1xW5cR0pY"
SETTINGS = f'''
"""Deploy with {TOKEN}."""
DEPLOY = "{TOKEN}"


def deploy(token="{TOKEN}"):
    # was {TOKEN}
    return upload("{TOKEN}")


def upload(token):
    return token
'''
NOT_ASKED = {"reset_index", "save_settings", "warmup", "forget_session"}


def every_answer(client):
    """Calls each operation with whichever of these arguments it takes, all aimed at the planted file."""
    chunk = hits(client, "deploy")[0]["id"]
    common = {
        **dict.fromkeys(("query", "pattern", "topic", "name", "function_name", "qualified_name"), "deploy"),
        **dict.fromkeys(("decision", "description", "prompt", "text"), "About `deploy` in deploy.py"),
        **dict.fromkeys(("paths", "anchors"), ("deploy.py",)),
        **dict.fromkeys(("path", "file_path"), "deploy.py"),
        "id": chunk,
        "symbols": [{"name": "deploy"}],
        "qualified_names": ["deploy"],
        "session_id": "s",
        "tool": "Read",
        "turns": [],
        "usage": {},
        "event": "start",
        "context": 5,
    }
    special = {
        "query_graph": {"query": "MATCH (n)-[e]-() RETURN properties(n), properties(e)"},
        "read_symbol": {"name": "deploy"},
        "resolve_symbol": {"name": "deploy"},
        "trace_path": {"function_name": "deploy", "mode": "data_flow", "include_evidence": True},
        "index_notice": {"since": 0, "wait": 0},
        **{name: {"id": 1} for name in ("session_event", "memory_detail", "retract_decision", "forget")},
    }
    answers = {}
    for operation in client.operations():
        name = operation["name"]
        taken = operation["parameters"].get("properties", {})
        arguments = special.get(name) or {key: value for key, value in common.items() if key in taken}
        if name not in NOT_ASKED:
            try:
                answer = client.call(name, arguments, session="s")
                answers[name] = answer.text + json.dumps(answer.data)
            except EngineError as error:
                assert error.status < 500, error.message
                answers[name] = error.message
    return answers


def leaks(client):
    answers = every_answer(client)
    assert sum("REDACTED" in answer for answer in answers.values()) >= 8
    return [name for name, answer in answers.items() if WORD in answer.lower()]


@pytest.fixture
def planted(repo):
    repo.write("deploy.py", "def deploy():\n    pass\n")
    repo.commit()
    repo.write("deploy.py", SETTINGS)
    repo.write(".env", f"TOKEN={WORD}\n")
    repo.write("AGENTS.md", f"Deploy with {TOKEN}\n")
    cell = {"cell_type": "code", "source": [f'deploy("{TOKEN}")'], "outputs": [{"text": WORD}]}
    repo.write("deploy.ipynb", json.dumps({"cells": [cell]}, indent=1))


def test_a_secret_is_in_no_answer_and_no_file_even_after_redaction_was_off(ollama, planted, client, home):
    assert leaks(client) == []
    vectors_settled(client)
    assert files_holding(home, WORD) == []
    assert WORD not in str(ollama.requests).lower()

    client.call("save_settings", values={"indexer.redact_secrets": False})
    assert TOKEN in client.call("read_symbol", name="deploy", session="s").text
    assert files_holding(home, WORD)
    client.call("save_settings", values={"indexer.redact_secrets": True})
    assert leaks(client) == []
    assert files_holding(home, WORD) == []


def test_redaction_that_is_switched_on_again_holds_while_indexing_is_off(planted, client, home, configure):
    configure("indexer.redact_secrets = false")
    client.call("reindex")
    client.stop()
    configure("indexer.auto_index = false")
    assert lines_with(client, TOKEN) == []
    assert files_holding(home, WORD) == []


def test_an_index_built_under_older_rules_is_deleted_unserved(planted, client, home, configure):
    configure("indexer.redact_secrets = false")
    client.call("reindex")
    client.stop()
    for marker in (*home.rglob("unredacted"), *home.rglob("redaction-*")):
        marker.unlink()
    configure("indexer.auto_index = false")
    assert lines_with(client, TOKEN) == []
    assert files_holding(home, WORD) == []


def test_a_file_that_becomes_ignored_leaves_no_trace(repo, client, home):
    repo.write("a.py", "def alpha():\n    pass\n")
    repo.write(
        "private.py", f'def {WORD}(plain="{WORD}"):\n    """{WORD}"""\n    alpha()\n' + f"# {WORD}\n" * 900
    )
    client.call("reindex")
    assert files_holding(home, WORD)
    repo.write(".gitignore", "private.py\n")
    assert lines_with(client, WORD) == []
    assert WORD not in client.call("trace_path", function_name="alpha").text
    wait_until(lambda: not files_holding(home, WORD), seconds=20)


PIECES = [
    *("a", "aB", "a1", "a_", "a.", "a/", "a:1", "a::", " ", "\n", "`", '"', "'a", "(", "<", "日本", "\u0301"),
    *("://", "://a:", "eyJaaaaaaaa.", "eyJ-", "sk-", "sk-ant-", "xoxb", "ghp_", "Bearer ", "Bearer a-"),
    *("token", "token=", "token = '", "token=a-", "secret_access_key ", "hooks.slack.com/services/T"),
    *("-----BEGIN PRIVATE KEY-----", "-----BEGIN PRIVATE KEY-----\nAbc: ", "how do i ", "where is "),
    *(
        "password=",
        'password="\\"',
        "password ",
        "<password>",
        'name="token" ',
        "login(",
        "key=a1B",
        "1a",
        "a_1a-",
    ),
    *(
        "curl -u a",
        "mysql -p",
        "@a",
        "a:b@",
        ".env:",
        ".env-1",
        "token,\n",
        "tokens:\n - ",
        "echo | sudo ",
        "{{",
    ),
    *("kind: Secret\ndata:\n", "Authorization: ", "--- a/.env\n", "secret is the ", "password=${"),
]


@pytest.mark.parametrize(("read", "size"), [(redact_secrets, 12_000), (read_query, 8_000)])
def test_repetitive_input_takes_time_in_proportion_to_its_size(read, size):
    def seconds(text):
        started = time.thread_time()
        read(text)
        return time.thread_time() - started

    def is_steep(opening, piece):
        small, large = (opening + piece * (chars // len(piece)) + "\0" for chars in (size // 8, size))
        return seconds(large) > 0.05 + 24 * seconds(small)

    openings = ("", "Bearer ") if read is redact_secrets else ("",)
    assert [(opening, piece) for opening in openings for piece in PIECES if is_steep(opening, piece)] == []


@pytest.mark.parametrize(
    "code",
    [
        '<assemblyIdentity name="Shop.Types" publicKeyToken="4f1a9c07be32d5e8" />',
        "postgres://first.host:5432,reader:pw@second.host/shop",
        "assert shown == 'http://reader:[hidden]@example.org/'",
    ],
)
def test_public_and_masked_values_are_left_alone(code):
    assert redact_secrets(code) == code
