import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdeck.engine.client import EngineError
from ctxdeck.engine.memory.privacy import Scrubber, redact_personal_data
from ctxdeck.engine.memory.store import expiry
from ctxdeck.engine.memory.store.expiry import DAY
from tests.memory.inprocess import files_holding

SECRET = "ghp_" + "a1B2c3D4e5" * 4


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("mail ana.b+x@corp.example.org.", "mail [REDACTED:EMAIL]."),
        ("at 52.168.1.20:5432", "at [REDACTED:IP]:5432"),
        ("the server is 8.8.4.4", "the server is [REDACTED:IP]"),
        ("from 2001:db8::8a2e:370:7334", "from [REDACTED:IP]"),
        ("allow 84.12.55.3/32 or use 52.1.3.100", "allow [REDACTED:IP]/32 or use [REDACTED:IP]"),
        ("ssn 123-45-6789", "ssn [REDACTED:SSN]"),
        ("call (415) 555-0132 or +44 20 7946 0958", "call [REDACTED:PHONE] or [REDACTED:PHONE]"),
        ("card 4111 1111 1111 1111", "card [REDACTED:CARD]"),
    ],
)
def test_personal_data_is_redacted(text, redacted):
    assert redact_personal_data(text) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "pin 1.2.3.4, v10.0.0.1, version 10.2.40.1 and lib==4.100.0.2",
        "git@github.com:org/repo.git, ssh://deploy@host.example/x and react@18.2.0",
        "Npgsql 4.1.3.100, AWSSDK.Core (3.7.100.14) and Chrome 96.0.45.1",
        "host 192.168.1.20, 10.0.0.0/8, 172.20.1.1, fd00::12:1, 52.94.0.0/22, 52.1.2.0-52.1.2.99, 2a00:14::1:0/112",
        "listen on 127.0.0.1, 0.0.0.0 or ::1 at 12:30:45",
        "4111 1111 1111 1112 fails the check; 1767225600000 is a time; 2026-12-25 a date",
        "std::vec::Vec, logo@2x.png, @@ -1,3 +1,4 @@",
    ],
)
def test_what_only_looks_personal_is_kept(text):
    assert redact_personal_data(text) == text


def test_texts_that_differ_only_in_what_was_removed_are_not_the_same(engine):
    settled = engine.decide("Alerts go to a@example.org")
    again, other = (
        engine.call("record_decision", decision=f"Alerts go to {address}")
        for address in ("a@example.org", "b@example.com")
    )

    assert (again.data["id"], other.data["outcome"], other.data["memory"]["by"]) == (
        settled,
        "recorded",
        "agent",
    )
    assert "Removed before storing: 1 email address" in other.text
    assert engine.draft(f"Deploy with {SECRET}").warnings == ["Removed before storing: 1 secret."]
    engine.decide("Alerts go to c@example.org")
    assert len(engine.listed("decisions", only="active")) == 3


def test_personal_data_can_be_kept_but_secrets_cannot(engine, configure):
    configure("[memory]\nredact_pii = false")
    number = engine.propose(f"Mail ana@corp.example with {SECRET}")
    assert engine.detail(number).memory.text == "Mail ana@corp.example with [REDACTED:GITHUB_TOKEN]"


@given(st.text(st.characters(codec=None)), st.integers(8, 200))
def test_any_text_can_be_scrubbed_and_stored(text, limit):
    Scrubber(True).capped(text, limit).encode()


def test_a_planted_secret_reaches_no_state_file(engine, code, home):
    text = f"We use the token {SECRET} for deploys."
    code.write(".env", "PLAIN=only-in-the-env-file\n")
    for operation, body in (
        ("report_session_start", {"client": text, "model": text}),
        ("report_prompt", {"prompt": f"I use {SECRET} daily. {text}"}),
        ("record_decision", {"decision": text, "reason": text, "anchors": [SECRET]}),
        ("record_code_area", {"file_path": "app", "description": text}),
        ("session_recall", {"topic": text}),
        ("report_tool_call", {"tool": "Bash", "arguments": {"command": f"grep {SECRET}"}, "output": text}),
        (
            "report_tool_call",
            {"tool": "x", "arguments": {"a": [{text: text}]}, "output": "." * 11_990 + text * 200},
        ),
        (
            "report_tool_call",
            {"tool": "Read", "arguments": {"path": ".env"}, "output": "only-in-the-env-file"},
        ),
        (
            "report_tool_call",
            {"tool": "Bash", "arguments": {"command": "cat .env"}, "output": "only-in-the-env-file"},
        ),
        ("report_compaction", {"summary": text}),
        ("report_turn_end", {"reply": f"I decided to use {SECRET} for deploys."}),
    ):
        assert SECRET not in engine.call(operation, body, session="s").text
    with pytest.raises(EngineError):
        engine.call("session_event", id=SECRET, session="s")
    engine.recall("deploys", session=SECRET)
    engine.memory.store.back_up()

    assert "memory.1.db" in files_holding(home, "for deploys")
    for planted in (SECRET[4:24], SECRET[4:24].lower(), "only-in-the-env-file"):
        assert files_holding(home, planted) == []


def test_payloads_are_capped_and_expire_but_decisions_do_not(engine):
    engine.propose("Keep me")
    engine.used("s", "Bash", output="start " + "x " * 50_000 + "end")
    output = engine.call("session_event", id=1).data["output"]
    assert len(output) < 17_000
    assert output.startswith("start") and output.endswith("end") and "characters not kept" in output

    expiry.expire(engine.memory.store, 14, time.time() + 15 * DAY)

    assert "memory.payload_days" in engine.call("session_event", id=1).text
    assert len(engine.recall("keep")) == 1


def test_no_payload_is_stored_when_they_are_switched_off(engine, configure, home):
    configure("[memory]\npayload_days = 0")
    engine.used("s", "Bash", output="a distinctive output")
    assert files_holding(home, "distinctive") == []


def test_forgetting_leaves_no_copy_anywhere(engine, home):
    engine.event("s", "prompt", text="My name is Zebulon.")
    number = engine.propose("Codename is quokkaberry", reason="Marketing had said marmoset", session="s")
    with engine.owner() as owner:
        owner.confirm(
            engine.draft("Codename is wombatfruit", edits=number), editing=engine.detail(number).memory
        )
    engine.recall("codename name", session="s")
    engine.event("s", "turn_end")
    engine.memory.store.back_up()
    engine.memory.profile.back_up()
    kept = engine.propose("Keep this one")

    with pytest.raises(EngineError, match="alone can forget"):
        engine.call("forget", id=number)
    with engine.owner() as owner:
        owner.forget(engine.detail(number).memory)
    engine.call("forget", id=engine.listed("profile")[0]["id"], scope="profile")

    for word in ("ebulon", "quokka", "marmoset", "wombat"):
        assert files_holding(home, word) == []
    assert [each["id"] for each in engine.listed("decisions")] == [kept]
    assert engine.call("report_prompt", session="s", prompt="My name is Zebulon.").data["captured"] == 0


def test_forgetting_spares_what_only_shares_a_word_or_a_file(engine, home):
    number = engine.propose(
        "The codename for the coming winter release is to be aardvark", reason="performance"
    )
    for prompt in ("Improve performance", "Rename the okapi module"):
        engine.event("s", "prompt", text=prompt)
        engine.used("s", "Edit", arguments={"path": "app/db.py"})
        engine.recall("codename", session="s")
        engine.event("s", "turn_end")

    engine.call("forget", id=number)
    engine.call("forget", id=engine.recall("okapi")[0]["id"])

    assert [hit["text"] for hit in engine.recall("db.py")] == ["Improve performance → edited app/db.py"]
    assert files_holding(home, "aardvark") == files_holding(home, "okapi") == []


def test_a_session_can_be_forgotten(engine, home):
    engine.event("private", "prompt", text="Look into the pangolin matter")
    engine.event("private", "turn_end")
    engine.call("forget_session", session_id="priv")

    assert engine.call("list_sessions").data["total"] == 0
    assert files_holding(home, "pangolin") == []
