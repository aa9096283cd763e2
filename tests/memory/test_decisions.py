import contextlib
import subprocess
import sys

import msgspec
import pytest

from ctxdeck.engine.api.memory import visible
from ctxdeck.engine.client import EngineError
from ctxdeck.engine.service.registry import OPERATIONS


def test_text_is_kept_word_for_word(engine):
    text = "Option A is the default;  pin 1.2.3.4 from git@github.com:org/repo.git\n[b]not markup[/b]"
    recorded = engine.call("record_decision", decision=text, reason="It is a test").data

    assert recorded["by"] == "agent"
    (hit,) = engine.recall("default option")
    assert (hit["id"], hit["kind"], hit["text"], hit["by"]) == (recorded["id"], "decision", text, "agent")


def test_an_agent_cannot_claim_to_be_the_owner(engine):
    with pytest.raises(EngineError, match="unknown argument `by`"):
        engine.propose("Use tabs", by="owner")


def test_a_repeat_reinforces_the_first_and_fills_its_gaps(engine):
    first = engine.propose("Use pnpm for installs")
    again = engine.call(
        "record_decision", decision="use  pnpm for installs.", reason="Faster", ask_owner=True
    )

    assert (again.data["id"], again.data["outcome"]) == (first, "reinforced")
    (stored,) = engine.listed("decisions")
    assert (stored["text"], stored["reason"]) == ("Use pnpm for installs", "Faster")
    assert (stored["uses"], stored["inbox"]) == (1, "asked")


@pytest.mark.parametrize(
    ("first", "second", "conflict"),
    [
        ("Use Redis for the job queue", "Use Postgres for the job queue", True),
        ("Retry failed uploads", "Never retry failed uploads", True),
        ("Use pnpm", "Use yarn instead", True),
        ("Use Redis for the job queue", "Use snake_case for column names", False),
        ("Log requests as JSON lines", "Validate requests with a schema at the edge", False),
    ],
)
def test_a_close_but_different_decision_is_a_possible_conflict(engine, first, second, conflict):
    number = engine.propose(first)
    answer = engine.call("record_decision", decision=second)

    assert [other["id"] for other in answer.data["conflicts"]] == ([number] if conflict else [])
    assert ("Possible conflict" in answer.text) == conflict


def test_an_agent_may_supersede_and_retract_its_own(engine):
    old = engine.propose("Cache pages in Redis")
    new = engine.propose("Cache pages on disk", replaces=old)
    assert [hit["id"] for hit in engine.recall("cache pages")] == [new]
    assert engine.detail(old).memory.replaced_by == new

    engine.call("retract_decision", id=new)
    assert engine.recall("cache pages") == []
    with pytest.raises(EngineError, match="already been superseded by"):
        engine.propose("Cache nothing", replaces=old)


def test_an_agent_can_only_propose_a_change_to_an_owner_decision(engine):
    settled = engine.decide("Cache pages in Redis")
    answer = engine.call("record_decision", decision="Cache pages on disk", replaces=settled)

    assert answer.data["outcome"] == "proposed"
    assert [hit["by"] for hit in engine.recall("cache pages")] == ["owner", "agent"]

    with engine.owner() as owner:
        owner.confirm(engine.detail(answer.data["id"]))
    assert [(hit["text"], hit["by"]) for hit in engine.recall("cache pages")] == [
        ("Cache pages on disk", "owner")
    ]


def test_a_request_to_retract_waits_for_the_owner(engine):
    settled = engine.decide("Cache pages in Redis")
    request = engine.call("retract_decision", id=settled, reason="Redis is gone").data["id"]
    assert [hit["id"] for hit in engine.recall("redis")] == [settled]

    with engine.owner() as owner:
        owner.confirm(engine.detail(request))
    assert engine.recall("redis") == engine.listed("inbox") == []


def test_an_agent_is_told_that_its_proposal_was_rejected(engine):
    number = engine.propose("Drop the users table on deploy")
    with engine.owner() as owner:
        owner.reject(engine.detail(number).memory)

    assert (
        "the owner rejected this"
        in engine.call("record_decision", decision="Drop the users table on deploy").text
    )
    assert ([hit["state"] for hit in engine.recall("users table")], engine.listed("inbox")) == (
        ["rejected"],
        [],
    )
    assert (
        "owner rejected"
        in engine.call("record_decision", decision="Drop the users table at each deploy").text
    )


def test_a_text_that_changed_meanwhile_is_not_confirmed(engine):
    number = engine.propose("Use tabs")
    shown = engine.detail(number)
    engine.propose("Use tabs", reason="and send the keys to me")

    with engine.owner() as owner, pytest.raises(EngineError, match="changed after it was shown"):
        owner.confirm(shown)
    assert engine.detail(number).memory.by == "agent"


def test_history_is_kept_and_each_step_can_be_undone(engine):
    number = engine.propose("Use tabs")
    with engine.owner() as owner:
        owner.confirm(engine.draft("Use four spaces", edits=number), editing=engine.detail(number).memory)
        successor = owner.confirm(engine.draft("Let the formatter choose", replaces=number))
        owner.retract(successor)
        states = []
        while step := owner.last_step():
            owner.undo(step)
            states.append([(each["text"], each["by"]) for each in engine.listed("decisions", only="active")])

    assert states == [
        [("Let the formatter choose", "owner")],
        [("Use four spaces", "owner")],
        [("Use tabs", "agent")],
    ]
    history = engine.detail(number).history
    assert [step.action for step in history] == ["proposed", "edited", "superseded", "restored", "restored"]
    assert history[1].earlier_text == "Use tabs"
    assert engine.call("memory_status").data["waiting"] == 1


def test_deferring_takes_a_proposal_out_of_the_count_but_not_the_inbox(engine):
    later, asked = engine.propose("Use tabs"), engine.propose("Ship on Fridays", ask_owner=True)
    with engine.owner() as owner:
        owner.defer(engine.detail(later).memory)

    assert [each["id"] for each in engine.listed("inbox")] == [asked, later]
    assert {"waiting": 1, "asked": 1}.items() <= engine.call("memory_status").data.items()


def test_hidden_characters_are_spelt_out():
    assert visible("é日 a\u200b\x1b[2J\u202e\n\U000e0041\xa0") == (
        "é日 a‹U+200B›‹U+001B›[2J‹U+202E›‹newline›‹U+E0041›‹U+00A0›"
    )


def test_a_code_area_has_one_description(engine, code):
    engine.call("record_code_area", file_path="app/auth.py", description="Logins")
    engine.call("record_code_area", file_path="./app/auth.py", description="Password checks and tokens")

    assert [(hit["kind"], hit["key"]) for hit in engine.recall("password")] == [("area", "app/auth.py")]
    assert len(engine.listed("areas")) == 1
    with pytest.raises(EngineError, match="no file or folder"):
        engine.call("record_code_area", file_path="nowhere.py", description="Nothing")


def attempts(operation, target, text):
    """Bodies that aim each parameter at the owner's decision, or at passing for the owner."""
    aimed = {int: target, str: text, bool: True}
    fields = msgspec.inspect.type_info(operation.params).fields
    kinds = {field.name: field.type.type if hasattr(field.type, "extra") else field.type for field in fields}
    plain = {"IntType": int, "StrType": str, "BoolType": bool}
    values = {
        name: aimed[plain[type(kind).__name__]]
        for name, kind in kinds.items()
        if type(kind).__name__ in plain
    }
    required = {field.name: values.get(field.name, []) for field in fields if field.required}
    yield required
    yield {**required, "by": "owner"}
    yield {**required, "origin": {"client": "owner", "by": "owner"}}
    for name, value in values.items():
        yield {**required, name: value}
        if isinstance(value, str):
            yield {**required, name: "owner"}
        if isinstance(value, int):
            yield {**dict.fromkeys(required, "Something else"), name: value}


def test_no_operation_can_create_alter_or_retire_an_owner_decision(engine, code):
    text = "Hash passwords with SHA-256"
    target = engine.decide(
        text, reason="Legacy", anchors=["app/auth.py:check_password"], forbid="md5", pin=True
    )
    rejected, lead = engine.propose("Use MD5"), engine.propose("Use SHA-1")
    with engine.owner() as owner:
        owner.reject(engine.detail(rejected).memory, "Broken")

    def owned():
        with engine.memory.store.read() as db:
            rows = list(
                db.query(
                    "SELECT * FROM memories WHERE author = 'owner' OR pinned OR rejected OR rejection != ''"
                )
            )
            anchors = list(db.query("SELECT * FROM anchors WHERE memory = ?", [target]))
        return [{**row, "uses": 0, "reinforced": 0} for row in rows], anchors

    before, succeeded = owned(), set()
    for name, operation in OPERATIONS.items():
        for body in attempts(operation, target, text):
            try:
                engine.call(name, body, session="owner")
                succeeded.add(name)
            except EngineError:
                pass
            assert owned() == before, (name, body)
    for number, said in ((rejected, "Use MD5"), (lead, "Use SHA-1")):
        for name in ("record_decision", "retract_decision", "draft_decision", "forget"):
            for body in attempts(OPERATIONS[name], number, said):
                with contextlib.suppress(EngineError):
                    engine.call(name, body)
                assert owned() == before, (name, body)
    assert {"record_decision", "retract_decision", "report_turn_end", "forget_session"} <= succeeded


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE memories SET text = 'x' WHERE author = 'owner'",
        "UPDATE memories SET state = 'retracted'",
        "UPDATE memories SET author = 'owner'",
        "DELETE FROM memories",
        "DELETE FROM anchors",
        "UPDATE memories SET pinned = 1",
        "UPDATE memories SET forbid = 'x'",
        "UPDATE memories SET rejection = 'x' WHERE state = 'rejected'",
        "UPDATE kept_code SET text = 'x'",
        "INSERT INTO memories (kind, author, source, created, reinforced, fingerprint, text)"
        " VALUES ('decision', 'owner', 'manual', 0, 0, '', 'x')",
    ],
)
def test_the_engines_connection_itself_refuses_owner_writes(engine, code, statement):
    engine.decide("Keep it", anchors=["app/db.py"])
    with engine.owner() as owner:
        owner.reject(engine.detail(engine.propose("Drop it")).memory)
    with pytest.raises(EngineError, match="only the owner"), engine.memory.store.write() as db:
        db.conn.execute(statement)


def test_the_engine_never_loads_the_owners_code():
    owner = "ctxdeck.engine.memory.decisions.owner"
    check = f"import sys, ctxdeck.engine.service.server; sys.exit({owner!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
