from tests.memory.inprocess import files_holding

PROMPT = 'Look into the "pangolin" matter\nbefore the board hears of it'


def turn(engine, session, prompt, reply="Done."):
    engine.event(session, "prompt", text=prompt)
    engine.used(session, "Bash", output=f"output of {session}")
    engine.event(session, "turn_end", text=reply)


def test_no_other_session_keeps_a_copy(engine, home):
    turn(engine, "private", PROMPT)
    engine.call("report_session_start", session="private/helper", parent="private")
    turn(engine, "private/helper", "Find the pangolin")
    engine.call("report_session_start", session="fork", parent="private", fork=True)
    turn(engine, "fork", PROMPT)
    turn(engine, "fork", "Rename the okapi module")
    turn(engine, "private", "pangolin?")

    opening = engine.call("bootstrap", session="later").text
    assert "pangolin" in opening
    engine.event("later", "prompt", text=f"{opening}\nTidy the imports")
    engine.recall("board matter", session="later")
    for operation, params in (
        ("session_timeline", {"session_id": "private"}),
        ("list_sessions", {}),
        ("session_event", {"id": 1}),
        ("session_event", {"id": 2}),
    ):
        engine.call(operation, params, session="later")
    recalled = engine.call("session_recall", topic="pangolin").text
    shell = {"tool": "Bash", "arguments": {"command": "ctxdeck recall board"}, "output": recalled}
    engine.call("report_tool_call", shell, session="later")
    engine.event("later", "turn_end", text=f"You asked: {' '.join(PROMPT.split())}.\nTidied.")
    engine.memory.store.back_up()

    assert engine.call("forget_session", session_id="private").text == "Forgotten for good."

    assert files_holding(home, "pangolin") == files_holding(home, "output of private") == []
    for kept in ("Tidy the imports", "Tidied.", "okapi", "output of fork"):
        assert files_holding(home, kept)


def test_what_another_session_was_told_itself_stays_and_is_named(engine):
    for session in ("first", "second"):
        turn(engine, session, PROMPT)
        turn(engine, session, "run the tests")

    message = engine.call("forget_session", session_id="first").text

    assert "second" in message
    turns = engine.call("session_timeline", session_id="second").data["turns"]
    assert [each["prompt"] for each in turns] == [" ".join(PROMPT.split()), "run the tests"]
