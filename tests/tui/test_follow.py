from pathlib import Path

from ctxdeck.engine.api.sessions import Event, EventList
from tests.tui import shop as fixed
from tests.tui.driver import running


async def test_calls_and_proposals_appear_as_they_happen(quick_shop):
    def agent(operation, **params):
        quick_shop.call(operation, params, session="s1")

    quick_shop.call("reindex")
    async with running(quick_shop, start="follow", size=(60, 24)) as ui:
        await ui.sees("No agent has called yet", "No decision is waiting", "no agent")
        agent("report_session_start", client="pi")
        agent("report_prompt", prompt="Why is tax wrong?")
        agent("context_search", query="sales tax levied")
        await ui.sees("❯ Why is tax wrong?", "context_search", "● following")
        await ui.until(lambda: ui.deck.query_one("StatusLine").overview.agents == ("pi",))

        await ui.press("k")
        agent("record_decision", decision="Round tax once", ask_owner=True)
        await ui.sees("paused, 2 newer", "!  Round tax once", "1 waiting", "Memory(1)")
        await ui.is_told("A decision was proposed")
        assert (ui.app.focused, ui.app.screen) == (ui.pane.calls, ui.deck)

        await ui.press("p")
        await ui.is_told("not a search")
        await ui.press("j", "p")
        await ui.sees("def rate_for")
        await ui.press("0", "enter")
        assert ui.deck.current == "sessions"
        await ui.press("0", "c")
        assert ui.deck.current == "memory"
        await ui.sees("Round tax once")


async def test_a_long_timeline_has_no_gaps():
    timeline = []

    def add(count):
        for id in range(len(timeline) + 1, len(timeline) + count + 1):
            timeline.append(Event(id, "s", 1, 0, "tool", "Read", f"file {id}", "", 1, 1, False))

    def page(params):
        earlier = timeline[: params.get("before", len(timeline) + 1) - 1]
        return EventList(earlier[-params["limit"] :], len(earlier) > params["limit"])

    add(6000)
    client = fixed.shop(list_events=page)
    async with running(client, start="follow") as ui:
        await ui.press("g", "g")
        add(300)
        client.publish("session", {"refs": []})
        await ui.until(lambda: ui.pane.calls.rows[-1].id == 6300)
        await ui.press("g", "g", "g")
        assert ui.pane.calls.rows == timeline


async def test_an_agent_is_connected_only_after_its_change_was_shown():
    settings = Path.home() / ".codex" / "config.toml"
    settings.parent.mkdir()
    settings.write_text("# mine\n")
    async with running(fixed.shop()) as ui:
        await ui.sees("A connect one")
        for answer in "ny":
            assert settings.read_text() == "# mine\n"
            await ui.press("A")
            await ui.type([*"codex", "enter"])
            await ui.sees("Connect Codex?", "+[mcp_servers.ctxdeck]")
            await ui.press(answer)
        await ui.sees("Codex is set up")
        assert "mcp_servers.ctxdeck" in settings.read_text()
        await ui.press("escape")
        await ui.until(lambda: "connect one" not in ui.text)
