import json
import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxdeck.app.cli.group import cli
from ctxdeck.engine.agents.transcripts import find_transcripts
from ctxdeck.engine.local_memory import LocalMemory
from ctxdeck.engine.memory.transfer import dump_memory
from tests.memory.inprocess import InProcess
from tests.support.repos import Repo

START = datetime.now(UTC) - timedelta(hours=1)


def claude_rows(cwd):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 500, "output_tokens": 7}
    answer = {"role": "assistant", "id": "m1", "model": "model-c", "usage": usage}
    call = {"type": "tool_use", "id": "t1", "name": "Read", "input": {"file_path": f"{cwd}/app/db.py"}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": [{"type": "text", "text": "déjà"}]}
    rows = [
        {"type": "user", "isMeta": True, "message": {"role": "user", "content": "I prefer injected text"}},
        {"type": "user", "message": {"role": "user", "content": "We use Postgres. Why is the pool slow?"}},
        {"type": "assistant", "message": {**answer, "content": [{"type": "text", "text": "Looking."}]}},
        {"type": "assistant", "message": {**answer, "content": [call]}},
        {"type": "user", "message": {"role": "user", "content": [result]}},
        {"type": "system", "subtype": "compact_boundary"},
        {"type": "user", "isCompactSummary": True, "message": {"role": "user", "content": "So far"}},
        {"type": "assistant", "message": {**answer, "id": "m2", "content": "It is too small."}},
    ]
    return [{**row, "sessionId": "claude-1", "cwd": str(cwd)} for row in rows]


def pi_rows(cwd):
    call = {"type": "toolCall", "id": "c1", "name": "bash", "arguments": {"command": "rg -n pool app"}}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "Find the pool"}]},
        {"role": "assistant", "model": "model-p", "content": [call], "usage": {"input": 5, "cacheWrite": 9}},
        {
            "role": "toolResult",
            "toolCallId": "c1",
            "isError": True,
            "content": [{"type": "text", "text": "no"}],
        },
    ]
    header = {"type": "session", "version": 3, "id": "pi-1", "cwd": str(cwd)}
    return [header, *({"type": "message", "message": message} for message in messages)]


def save(client, cwd, rows, name="s", encoding="utf-8", ending="\n"):
    dashed = re.sub("[^A-Za-z0-9]", "-", str(cwd))
    folder = f".claude/projects/{dashed}" if client == "claude" else f".pi/agent/sessions/-{dashed}--"
    file = Path(os.environ["HOME"], folder, f"{name}.jsonl")
    file.parent.mkdir(parents=True, exist_ok=True)
    timed = ({**row, "timestamp": (START + timedelta(seconds=n)).isoformat()} for n, row in enumerate(rows))
    file.write_bytes("".join(json.dumps(row, ensure_ascii=False) + ending for row in timed).encode(encoding))
    return file


def run_import(repo, *arguments):
    return CliRunner().invoke(cli, ["import", *map(str, arguments), "--project", str(repo.root)])


@pytest.fixture(autouse=True)
def default_transcript_folders(monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "PI_CODING_AGENT_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_both_clients_transcripts_fill_the_timeline_once(engine, repo, encoding, ending):
    save("claude", repo.root, claude_rows(repo.root), encoding=encoding, ending=ending)
    save("pi", repo.root, pi_rows(repo.root), encoding=encoding, ending=ending)

    assert "Imported 2 sessions: 2 turns and 2 tool calls" in run_import(repo).output
    assert run_import(repo).output == "2 sessions had nothing new.\n"

    claude, pi = (engine.call("session_timeline", session_id=name).data for name in ("claude-1", "pi-1"))
    assert [turn["summary"] for turn in claude["turns"]] == [
        "We use Postgres. Why is the pool slow? → read app/db.py → It is too small."
    ]
    assert claude["session"]["usage"] == {"input": 20, "output": 14, "cache_read": 1000, "cache_write": 0}
    assert [event["kind"] for event in claude["events"]] == ["prompt", "tool", "compaction", "reply"]
    assert engine.call("session_event", id=claude["events"][1]["id"]).data["output"] == "déjà"
    assert {"client": "pi", "model": "model-p", "live": False}.items() <= pi["session"].items()
    assert {"query": "pool", "failed": True, "duration_ms": 1000}.items() <= pi["events"][1].items()
    assert [fact["text"] for fact in engine.listed("facts")] == ["We use Postgres."]
    assert engine.listed("profile") == []


def test_a_transcript_that_grew_is_continued(engine, repo):
    rows = claude_rows(repo.root)
    for length in (4, len(rows)):
        save("claude", repo.root, rows[:length])
        run_import(repo)

    (session,) = engine.call("list_sessions").data["sessions"]
    assert (session["turns"], session["calls"], session["usage"]["input"]) == (1, 1, 20)
    assert len([hit for hit in engine.recall("pool slow") if hit["kind"] == "turn"]) == 1


def test_live_forgotten_and_foreign_sessions_are_left_alone(engine, repo):
    neighbour = Path(f"{repo.root}-old")
    save("pi", neighbour, [{**row, "id": "foreign"} for row in pi_rows(neighbour)])
    save("claude", repo.root, claude_rows(repo.root))
    save("pi", repo.root, pi_rows(repo.root))
    engine.call("report_prompt", session="claude-1", prompt="Recorded live")
    run_import(repo)
    engine.call("forget_session", session_id="pi-1")
    run_import(repo)

    assert [(each["id"], each["calls"]) for each in engine.call("list_sessions").data["sessions"]] == [
        ("claude-1", 0)
    ]


def test_bad_lines_and_files_are_named_and_the_rest_is_read(repo):
    file = save("pi", repo.root, pi_rows(repo.root))
    file.write_bytes(file.read_bytes() + b'[1]\n{"type": "mess')
    file.with_name("binary.jsonl").write_bytes(bytes(range(256)))

    result = run_import(repo)
    assert result.exit_code == 0
    for piece in ("Imported 1 session", "Passed over 2 lines", "binary.jsonl: it is not text"):
        assert piece in result.output


KEYS = (
    "type message role content text id name input arguments usage timestamp cwd sessionId model tool_use_id"
    " toolCallId input_tokens command file_path subtype"
)
WORDS = "user assistant toolResult session compaction text tool_use toolCall tool_result Read bash 0001-01-01"
LEAVES = (
    st.sampled_from(WORDS.split())
    | st.text(st.characters(codec=None), max_size=8)
    | st.integers()
    | st.none()
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=6,
)


def mutated(value, draw):
    if draw(st.integers(0, 9)) == 0:
        return draw(VALUES)
    if isinstance(value, dict):
        return {key: mutated(item, draw) for key, item in value.items()}
    return [mutated(item, draw) for item in value] if isinstance(value, list) else value


def test_arbitrary_transcripts_never_raise(repo):
    with LocalMemory(str(repo.root)).importer() as importer:

        @settings(max_examples=60)
        @given(st.data(), st.binary(max_size=40), st.uuids())
        def check(data, noise, session):
            for client, rows in (("claude", claude_rows(repo.root)), ("pi", pi_rows(repo.root))):
                text = "\n".join(json.dumps(mutated(row, data.draw)) for row in rows)
                named = text.replace(f"{client}-1", str(session)).encode()
                save(client, repo.root, []).write_bytes(named + b"\n" + noise)
                save(client, repo.root, [], "noise").write_bytes(noise)
            importer.run(find_transcripts(repo.root))

        check()


def export(engine, file):
    dump = dump_memory(engine.memory.store, engine.memory.profile)
    file.write_bytes(msgspec.json.encode({"version": 1, "memory": dump}))
    return file


def test_an_export_restores_once_and_owner_decisions_wait_in_the_inbox(engine, code, tmp_path):
    old = engine.decide("Hash with MD5")
    engine.decide("Hash with bcrypt", replaces=old, anchors=["app/auth.py:check_password"])
    engine.call("report_prompt", session="s", prompt="I prefer tabs. Fix the hash.")
    engine.call("report_tool_call", session="s", tool="Edit", arguments={"path": "app/auth.py"}, output="ok")
    engine.call("report_turn_end", session="s", usage={"input": 9})
    file = export(engine, tmp_path / "export.json")

    with InProcess(Repo(tmp_path / "clone")) as clone:
        assert "for you to confirm: 1 decision" in run_import(clone.repo, file).output
        assert "Imported 0 memories, 0 profile facts and 0 sessions" in run_import(clone.repo, file).output

        (waiting,) = clone.listed("inbox")
        assert (waiting["text"], waiting["by"], waiting["source"]) == ("Hash with bcrypt", "agent", "import")
        assert waiting["anchors"][0]["symbol"] == "check_password"
        assert clone.listed("decisions", only="retired")[0]["replaced_by"] == waiting["id"]
        assert "by=owner" not in clone.call("bootstrap").text
        here, there = (each.call("session_timeline", session_id="s").data for each in (engine, clone))
        assert (here["turns"], here["files"], here["events"]) == (
            there["turns"],
            there["files"],
            there["events"],
        )
        with clone.owner() as owner:
            assert owner.last_step() is None


def test_pins_checks_and_reasons_survive_an_export(engine, code, tmp_path):
    engine.decide("No prints", reason="Parsed", forbid=r"print\(", pin=True)
    with engine.owner() as owner:
        owner.reject(engine.detail(engine.propose("Use SOAP")).memory, "It is 2026")

    with InProcess(Repo(tmp_path / "clone")) as clone:
        run_import(clone.repo, export(engine, tmp_path / "export.json"))
        assert (
            'an imported file says that this was rejected, because "It is 2026"'
            in clone.call("session_recall", topic="soap").text
        )
        clone.confirm_imported()
        fields = ("text", "by", "reason", "forbid", "pinned", "state", "rejection", "uid")
        here, there = (
            [[row[f] for f in fields] for row in each.listed("decisions")] for each in (engine, clone)
        )
        assert here == there


def test_a_later_export_continues_sessions_and_retires_only_what_is_not_the_owners(engine, tmp_path):
    lead, ours, dropped = (
        engine.propose("Cache in Redis"),
        engine.decide("Use npm"),
        engine.decide("Use tabs"),
    )
    reworded = engine.decide("Ship weekly")
    engine.call("report_prompt", session="s", prompt="The default branch is master.")
    first = export(engine, tmp_path / "first.json")
    engine.call("report_tool_call", session="s", tool="Edit", arguments={"path": "a.py"})
    engine.call("report_prompt", session="s", prompt="The default branch is main.")
    engine.call("report_turn_end", session="s", reply="Noted.")
    engine.propose("Cache on disk", replaces=lead)
    engine.decide("Use pnpm", replaces=engine.decide("Use yarn", replaces=ours))
    with engine.owner() as owner:
        owner.retract(engine.detail(dropped).memory)
        owner.confirm(engine.draft("Ship daily", edits=reworded), editing=engine.detail(reworded).memory)
    later = export(engine, tmp_path / "later.json")

    with InProcess(Repo(tmp_path / "clone")) as clone:

        def active(only, view="decisions"):
            return sorted(each["text"] for each in clone.listed(view, only=only))

        run_import(clone.repo, first)
        with clone.owner() as owner:
            owner.confirm_all(
                [clone.detail(each["id"]) for each in clone.listed("inbox") if each["inbox"] == "asked"]
            )
        assert "Added 2 turns" in run_import(clone.repo, later).output
        for file in (later, first):
            assert "Imported 0 memories" in run_import(clone.repo, file).output

        here, there = (each.call("session_timeline", session_id="s").data for each in (engine, clone))
        assert (here["turns"], here["events"]) == (there["turns"], there["events"])
        assert active("owner") == ["Ship weekly", "Use npm", "Use tabs"]
        assert active("agent") == ["Cache on disk", "Ship daily", "Use pnpm"]
        assert active("active", "facts") == ["The default branch is main."]
        clone.confirm_imported()
        assert active("active") == ["Cache on disk", "Ship daily", "Use pnpm"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# Decisions", "not JSON"),
        ("[]", "lacks the `version`"),
        ('{"version": 2, "memory": {}}', "newer ctxdeck"),
        ('{"version": 1, "memory": {"memories": [{"memory": {"id": 1}}]}}', "`kind` is required"),
    ],
)
def test_a_bad_export_is_refused_with_its_cause(repo, tmp_path, content, cause):
    (tmp_path / "bad.json").write_text(content)
    result = run_import(repo, tmp_path / "bad.json")
    assert result.exit_code == 1
    assert cause in result.output
