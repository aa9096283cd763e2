from pathlib import Path

from ctxdeck.engine.api.sessions import Event, EventList
from tests.review.agent import Agent
from tests.tui import shop as fixed
from tests.tui.driver import running


async def test_calls_and_proposals_appear_as_they_happen(quick_shop):
    def agent(operation, **params):
        quick_shop.call(operation, params, session="s1")

    quick_shop.call("reindex")
    async with running(quick_shop, start="home", size=(60, 24)) as ui:
        await ui.press("a")
        await ui.sees("No agent has called yet", "No agent is attached", "no agent")
        agent("report_session_start", client="pi")
        agent("report_prompt", prompt="Why is tax wrong?")
        agent("context_search", query="sales tax levied")
        await ui.sees("❯ Why is tax wrong?", "context_search", "● following")
        await ui.until(lambda: ui.main.query_one("StatusLine").overview.agents == ("pi",))

        await ui.press("k")
        agent("record_decision", decision="Round tax once", ask_owner=True)
        await ui.sees("paused, 2 newer", "asks you: Round tax once", "1 waiting", "4(1)")
        await ui.is_told("A decision was proposed")
        assert (ui.app.focused, ui.app.screen) == (ui.pane.calls, ui.main)

        await ui.press("p")
        await ui.is_told("not a search")
        await ui.press("j", "p")
        await ui.sees("def rate_for")
        await ui.press("0", "enter")
        assert ui.main.current == "sessions"
        await ui.press("escape", "c")
        await ui.sees("Confirm #1 as your decision?", "Round tax once")


async def test_it_follows_edits_and_a_note_goes_to_the_agent_and_becomes_a_decision(quick_shop, repo):
    repo.commit().write("docs/guide.md", "# By hand\n")
    quick_shop.call("reindex")
    quick_shop.decide("Rates come from the table", anchors=["shop/tax.py:rate_for"])
    agent = Agent(quick_shop, repo)
    async with running(quick_shop, start="home", size=(130, 36)) as ui:
        await ui.sees("▸Work tree", "+ # By hand", "No agent is attached", "Nothing needs you")
        agent.prompt("Flatten the tax")
        agent.edit("shop/tax.py", '{"NZ": 0.15}.get(country, 0)', "0.2")
        await ui.sees(
            "▸Session", "+     return 0.2", "❯ Flatten the tax", "#1 drifted: Rates come", "Memory(1)"
        )
        await ui.sees("1 decision waiting", "1 caller: Cart.total")
        await ui.is_told("The code under your decision #1 has changed")

        await ui.type(["n", *"Keep the table", "enter"])
        await ui.sees("not delivered yet: Keep the table")
        told = agent.edit("shop/cart.py", "def clear", "def empty")
        assert "shop/tax.py:3 (rate_for)" in told and "Keep the table" in told and "> +    return 0.2" in told
        await ui.sees("+     def empty(self)", "delivered to claude-code: Keep the table")

        await ui.press("j")
        agent.edit("shop/refunds.py", "less the tax", "in full")
        await ui.sees("3 files", "paused", "return 0.2")
        await ui.press("d")
        await ui.sees("Record this as your decision?", "shop/tax.py · rate_for")
        await ui.press("y")
        await ui.sees("now #2")
        assert quick_shop.listed("decisions", only="owner")[0]["text"] == "Keep the table"
        await ui.press("X", "y", "F")
        await ui.sees("in full", "● following")
        assert quick_shop.call("review_attention").data["notes"] == []

        agent.event("end")
        await ui.sees("▸Work tree", "4 files")
        repo.commit()
        await ui.sees("Nothing is uncommitted")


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
    async with running(client, start="home") as ui:
        await ui.press("a", "g", "g")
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
