from ctxdeck.widgets.parts.pane import Go
from tests.memory.test_import import pi_rows, save
from tests.tui.driver import running


def work(engine, session, prompt, *commands):
    engine.call("report_prompt", session=session, prompt=prompt)
    for command in commands:
        run(engine, session, command)


def run(engine, session, command):
    call = {"tool": "Bash", "arguments": {"command": command}, "output": f"output of {command}"}
    engine.call("report_tool_call", call, session=session, duration_ms=1500)


async def test_enter_goes_down_to_the_payload_and_escape_comes_back(engine):
    work(engine, "old", "An older task", "make [b]docs")
    engine.call("report_turn_end", session="old", usage={"input": 12_300})
    work(engine, "new", "A newer task", "make test")
    async with running(engine, start="sessions", size=(80, 24)) as ui:
        await ui.press("j", "enter")
        await ui.sees("An older task", "12.3k", "make [b]docs", "1.5 s", "esc back")
        await ui.press("enter", "enter")
        await ui.sees("output of make [b]docs")
        assert ui.pane.payload.has_focus

        await ui.press("escape", "escape", "escape", "/")
        await ui.type("newer")
        assert [session.id for session in ui.pane.sessions.rows] == ["new"]


async def test_it_follows_a_live_session_until_the_user_moves_up(engine):
    work(engine, "s", "First task", "one")
    async with running(engine, start="sessions") as ui:
        work(engine, "s", "Second task", "two")
        await ui.sees("Calls of turn 2", "following", "output of two")

        await ui.press("enter", "enter", "k")
        run(engine, "s", "three")
        await ui.until(lambda: len(ui.pane.calls.rows) == 3)
        work(engine, "s", "Third task")
        await ui.sees("Third task")
        assert (ui.pane.turns.row.number, ui.pane.calls.row.kind) == (2, "prompt")
        assert "following" not in ui.text

        await ui.press("F")
        await ui.sees("Calls of turn 3", "following")


async def test_one_key_replays_a_search(engine, code):
    engine.call("reindex")
    engine.call("context_search", session="s", query="where is the password checked")
    run(engine, "s", "ls")
    async with running(engine, start="memory") as ui:
        ui.pane.post_message(Go("sessions", {"session": "s", "event": 1}))
        await ui.sees("Payload of context_search")
        await ui.press("p")
        await ui.sees("where is the password checked", "check_password")
        assert ui.main.current == "search"


async def test_importing_and_forgetting(engine, repo, monkeypatch):
    monkeypatch.delenv("PI_CODING_AGENT_DIR", raising=False)
    save("pi", repo.root, pi_rows(repo.root))
    async with running(engine, start="sessions") as ui:
        await ui.sees("No sessions yet")
        await ui.press("i")
        await ui.sees("Find the pool", "rg -n pool app")
        await ui.press("X", "y")
        await ui.sees("No sessions yet")


async def test_a_sessions_context_files_are_listed(engine, code):
    code.write("app/AGENTS.md", "Keep handlers thin.\n")
    engine.call("context_files", session="s", path="app/db.py")
    async with running(engine, start="sessions") as ui:
        await ui.sees("Context files app/AGENTS.md")
        await ui.press("c")
        await ui.sees("context, from ctxdeck")


async def test_a_call_is_drawn_as_what_it_was_and_bookkeeping_folds_away(engine):
    edit = {"file_path": "a.py", "old_string": "x = 1\ny = 2", "new_string": "x = 1\ny = 3"}
    calls = [
        ("Edit", edit, "", ["- y = 2", "+ y = 3"]),
        (
            "edit",
            {"path": "a.py", "edits": [{"oldText": "left", "newText": "right"}]},
            "",
            ["- left", "+ right"],
        ),
        (
            "Read",
            {"file_path": "a.py", "offset": 40},
            "def f():\n    pass",
            ["40   def f():", "41       pass"],
        ),
        (
            "Read",
            {"file_path": "a.py"},
            "     7→import os\n     8→import re",
            ["7   import os", "8   import re"],
        ),
        ("Bash", {"command": "make check"}, "\x1b[32m3 passed\x1b[0m", ["$ make check", " 3 passed "]),
    ]
    engine.call("report_prompt", session="s", prompt="Go")
    engine.call("guidance", session="s")
    for tool, arguments, output, _ in reversed(calls):
        engine.call("report_tool_call", tool=tool, arguments=arguments, output=output, session="s")
    async with running(engine, start="sessions") as ui:
        await ui.press("enter", "enter", "v")
        await ui.sees('"old_string": "x = 1\\ny = 2"', "z unfolds 1")
        await ui.press("v")
        for *_, shown in calls:
            await ui.sees(*shown)
            assert "{" not in ui.text and "guidance" not in ui.text
            await ui.press("k")
        await ui.press("z")
        await ui.sees("guidance")
