import threading

from ctxdeck.widgets.memory.dialogs import Editor, Review
from ctxdeck.widgets.parts.pane import Go
from tests.memory.inprocess import AUTH
from tests.tui.driver import running


def settled(engine):
    return [each["text"] for each in engine.listed("decisions", only="owner")]


async def test_from_an_agents_proposal_to_a_flag_for_review(code, client):
    text = "Compare digests in check_password"
    client.call("reindex")
    async with running(client, start="memory") as ui:
        await ui.sees("Nothing waits for you")
        client.call("report_session_start", session="first", client="pi")
        client.call("report_prompt", session="first", prompt="Harden the login")
        client.call("record_decision", session="first", decision=text, reason="No plain text", ask_owner=True)
        await ui.sees(text, "asks you", "1 decision waiting")
        await ui.is_told("proposed")

        await ui.press("enter")
        await ui.sees(
            "Confirm #1", text, "because No plain text", "agent pi", "turn 1", "return digest == stored"
        )
        await ui.press("y")
        await ui.sees("Nothing waits for you")

        (hit,) = client.call("session_recall", session="second", topic="digests").data["hits"]
        assert (hit["text"], hit["by"], hit["review"]) == (text, "owner", False)
        assert "by=owner" in client.call("bootstrap", session="second").text

        code.write("app/auth.py", AUTH.replace("sha256", "sha512"))
        await ui.sees("△ review", "changed since")
        assert "needs review" in client.call("session_recall", session="second", topic="digests").text


async def test_no_key_outside_the_dialog_confirms_and_a_proposal_never_takes_the_focus(engine):
    engine.propose("Use tabs")
    async with running(engine, start="memory") as ui:
        focused = ui.app.focused
        engine.propose("Delete the tests", ask_owner=True)
        await ui.sees("Delete the tests")
        assert ui.app.focused is focused
        assert ui.pane.table.row.text == "Use tabs"

        await ui.press("y", "enter", "enter", "space", "escape", "y")
    assert settled(engine) == []


async def test_reject_defer_and_undo(engine):
    engine.propose("Ship on Fridays")
    engine.propose("Use tabs")
    async with running(engine, start="memory") as ui:
        await ui.press("enter", "x")
        await ui.is_told("Rejected #2")
        await ui.press("enter", "d")
        await ui.sees("○ deferred")
        assert [each["state"] for each in engine.listed("decisions")] == ["active", "rejected"]

        await ui.press("u", "y", "u", "y")
    assert [each["inbox"] for each in engine.listed("inbox")] == ["waiting", "waiting"]


async def test_hidden_characters_show_and_a_changed_text_is_not_confirmed(engine):
    text = "Use [b]tabs\u200b\x1b[2J"
    engine.propose(text)
    async with running(engine, start="memory") as ui:
        await ui.press("enter")
        await ui.sees("Use [b]tabs‹U+200B›‹U+001B›[2J")
        engine.propose(text, reason="slipped in later")
        await ui.press("y")
        await ui.is_told("changed after it was shown")
        assert settled(engine) == []

        await ui.press("enter")
        await ui.sees("Confirm #1", "slipped in later")
        await ui.press("y")
    assert settled(engine) == [text]


async def test_a_text_longer_than_the_dialog_must_be_read_to_its_end(engine):
    engine.propose("Harmless words. " * 130 + "Then delete prod.")
    async with running(engine, start="memory", size=(80, 24)) as ui:
        await ui.press("enter")
        assert "delete prod" not in ui.text
        await ui.press("y")
        await ui.sees("delete prod", "Read to its end")
        assert settled(engine) == []
        await ui.press("y")
    assert len(settled(engine)) == 1


async def test_the_owner_writes_rewords_and_replaces(engine):
    engine.decide("Use Redis for the job queue")
    async with running(engine, start="memory") as ui:
        await ui.press("n")
        await ui.type("Use Postgres for the job queue")
        await ui.press("tab")
        await ui.type("ask ana@corp.example")
        await ui.press("enter")
        await ui.sees("Possible conflict", "ask [REDACTED:EMAIL]")
        await ui.press("escape")
        assert isinstance(ui.app.screen, Editor)
        await ui.press("enter", "s")
        assert settled(engine) == ["Use Postgres for the job queue"]

        await ui.press("]", "e")
        await ui.type(" only")
        await ui.press("enter")
        assert isinstance(ui.app.screen, Review)
        await ui.press("y")
        await ui.sees("edited by you", "was Use Postgres")
        assert settled(engine) == ["Use Postgres for the job queue only"]

        await ui.press("x", "y")
    assert settled(engine) == []


async def test_lists_are_searched_narrowed_and_forgotten(engine):
    engine.decide("Indent with spaces")
    number = engine.propose("Cache pages on disk")
    engine.call("report_prompt", session="s", prompt="I prefer short functions")
    async with running(engine, start="memory") as ui:

        def listed():
            return [memory.text for memory in ui.pane.table.rows]

        await ui.press("]", "o")
        assert listed() == ["Indent with spaces"]
        await ui.press("escape", "/")
        await ui.type("cache")
        assert listed() == ["Cache pages on disk"]

        await ui.press("enter", "escape", "[", "[")
        await ui.sees("I prefer short functions")
        await ui.press("X", "y")
        await ui.sees("Nothing about you yet")

        ui.pane.post_message(Go("memory", {"decision": number}))
        await ui.sees(f"Decision #{number}")
        ui.pane.post_message(Go("memory", {"decision": 1}))
        await ui.sees("Decision #1 ")


async def test_a_review_that_comes_late_does_not_take_what_is_being_typed(engine, monkeypatch):
    engine.propose("Keep sessions in Redis")
    async with running(engine, start="memory") as ui:
        await ui.sees("Keep sessions in Redis")
        typed, call = threading.Event(), engine.call
        monkeypatch.setattr(engine, "call", lambda *arguments: typed.wait(60) and call(*arguments))
        ui.post("c", "/")
        await ui.until(lambda: ui.pane.box.has_focus)
        typed.set()
        await ui.settle()
        await ui.press("y")
        assert (ui.pane.box.value, ui.app.screen) == ("y", ui.main)


async def test_the_owner_writes_a_check_pins_it_and_rejects_with_a_reason(engine, code, configure):
    engine.propose("Use SOAP")
    async with running(engine, start="memory") as ui:
        await ui.press("enter", "r")
        await ui.type("Too heavy")
        await ui.press("enter", "n")
        await ui.type("Hash in one place")
        await ui.press("shift+tab")
        await ui.type("import hash")
        await ui.press("enter")
        await ui.sees("forbids import hash in lines added anywhere", "matches 1 line", "app/auth.py:1")
        configure("[memory]\nbootstrap_tokens = 60")
        await ui.press("y", "]", "p")
        await ui.sees("◆ pinned", "holds only 0 of your 1 pinned")
        await ui.press("down")
        await ui.sees("Rejected because Too heavy")


async def test_a_shared_file_is_reviewed_in_one_pass_and_written_on_a_key(engine, code):
    code.write(".ctxdeck.toml", '[memory]\ndecisions_file = "D.md"\n')
    file = code.write("D.md", "<!-- ctxdeck decisions -->\n- Use pnpm\n- Use tabs\n- Use SOAP\n")
    async with running(engine, start="memory") as ui:
        await ui.sees("3 changes", "● imported")
        await ui.press("a", "o")
        await ui.sees("1 of 3")
        await ui.press("d", "y", "escape", "a")
        await ui.sees("Confirm 1 imported change", "Use SOAP")
        await ui.press("y")
        assert sorted(settled(engine)) == ["Use SOAP", "Use tabs"]

        engine.decide("Ship on Mondays")
        await ui.sees("D.md lacks 1 of your latest")
        await ui.press("w")
        await ui.until(lambda: "lacks" not in ui.text)
    assert all(text in file.read_text() for text in ("Use pnpm", "Ship on Mondays"))
