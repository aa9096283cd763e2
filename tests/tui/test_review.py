from ctxdeck.widgets.parts.recent import seen_hunks
from tests.review.agent import Agent
from tests.tui.driver import running

LONG = "".join(f"value_{number} = {number}\n" for number in range(300))


def cursor_line(ui):
    """Its row on the screen, and its text."""
    diff = ui.pane.diff
    row = diff.content_region.y + diff.cursor - diff.scroll_offset.y
    return row, ui.text.split("\n")[row][diff.content_region.x :].split(maxsplit=2)[2][:20]


async def test_hunks_are_stepped_through_marked_and_explained(quick_shop, repo, monkeypatch):
    edited = []
    monkeypatch.setattr("ctxdeck.widgets.parts.pane.edit_file", lambda _, *place: edited.append(place))
    repo.commit()
    quick_shop.call("reindex")
    agent = Agent(quick_shop, repo)
    agent.prompt("Rename the rate")
    agent.edit("shop/tax.py", "def rate_for", "def rate_in")
    agent.prompt("Tidy the cart")
    agent.edit("shop/cart.py", "A customer's", "One")
    agent.edit("shop/cart.py", '"NZ")', '"AU")')
    agent.run("""awk 'BEGIN { print "More." >> ("docs/" "guide.md") }'""")
    agent.write("logo.png", b"\x89PNG\0\1")
    status = repo.git("status", "--porcelain")
    async with running(quick_shop, start="review", size=(160, 36)) as ui:
        await ui.sees(
            "4 files", "5 unseen", "claude-code? · turn 2", "Changed while this ran: Bash awk", "~ checkout"
        )
        await ui.press("J")
        await ui.sees("No diff: binary.")
        await ui.press("enter", "space", "space", "y", "e")
        assert ui.app.clipboard.endswith(
            '-    return cart.total(prices, "NZ")\n+    return cart.total(prices, "AU")'
        )
        assert edited == [(str(repo / "shop/cart.py"), 17)]
        await ui.press("J")
        await ui.sees(
            "3 unseen", "❯ Rename the rate", "2 lines broken: rate_for", "cart.py:3 from shop.tax import"
        )
        assert len(seen_hunks(quick_shop).read()) == 2
        assert ui.pane.diff.is_split
        await ui.press("v", "enter")
        assert not ui.pane.diff.is_split
        ui.pane.about.select(lambda row: row.item.kind == "line")
        await ui.press("enter")
        await ui.sees("Outline", "from shop.tax import rate_for")
        await ui.press("escape", "escape", "[", "[")
        await ui.sees("turn 2: Tidy the cart", "3 files", "2 unseen")
        await ui.press("<")
        await ui.sees("1 later", "1 file ", "def rate_in")
        await ui.press("3", "enter", "enter", "k")
        await ui.sees("Changed while it ran", "6 + More.")
    assert repo.git("status", "--porcelain") == status


async def test_drift_and_a_breach_are_counted_shown_and_answered(quick_shop, repo):
    repo.commit()
    quick_shop.call("reindex")
    quick_shop.decide("Never print", forbid=r"print\(")
    for text, anchor in (
        ("Tax by table", "tax.py:rate_for"),
        ("Refunds keep tax", "refunds.py"),
        ("Only NZ", "cart.py:checkout"),
    ):
        quick_shop.decide(text, anchors=[f"shop/{anchor}"])
    agent = Agent(quick_shop, repo)
    async with running(quick_shop, start="home", size=(120, 36)) as ui:
        agent.prompt("Open in Australia")
        agent.edit("shop/tax.py", '{"NZ": 0.15}.get(country, 0)', "0.1")
        agent.edit("shop/refunds.py", "less the tax", "in full")
        agent.edit("shop/cart.py", '"NZ")', '"AU")')
        agent.write("debug.py", "x = 1\nprint(x)\n")
        await ui.sees(
            "✗ 1 breach", "3 decisions waiting", "Home(1)", "Memory(3)", "debug.py:2 breaks #1: Never print"
        )
        await ui.is_told("debug.py:2 breaks your decision #1")
        await ui.type(["shift+tab", "n", *"Use the logger", "enter"])
        await ui.press("j", "c")
        await ui.sees(
            '-     return {"NZ": 0.15}', "+     return 0.1", "Changed by claude-code · turn 1", "“Open in"
        )
        await ui.sees("y still holds", "e reword", "x retire", "w the code is wrong")
        await ui.press("w", "enter")
        told = agent.prompt("Go on")
        assert "about debug.py:2" in told and "Use the logger" in told and "decision #1: Never print" in told
        assert "about shop/tax.py:3 (rate_for)" in told and "goes against my decision" in told

        await ui.press("j", "c", "y")
        await ui.sees("2 decisions waiting")
        ui.pane.needs.select(lambda row: row.item.text == "Only NZ")
        await ui.press("c", "x")
        agent.edit("shop/tax.py", "0.1", '{"NZ": 0.15}.get(country, 0)')
        agent.run("rm debug.py")
        await ui.until(lambda: "0 decisions waiting" in ui.text and "1 breach" not in ui.text)
    assert {each["text"] for each in quick_shop.listed("decisions", only="retired")} == {"Only NZ"}


async def test_live_edits_leave_the_reader_in_place_and_unmark_only_what_changed(quick_shop, repo):
    repo.write("values.py", LONG)
    repo.commit()
    quick_shop.call("reindex")
    agent = Agent(quick_shop, repo)
    agent.prompt("Scale")
    agent.run("sed -i 's/0$/0 * 2/' values.py")
    async with running(quick_shop, start="review", size=(110, 32)) as ui:
        await ui.type(["[", "["])
        await ui.sees("30 unseen")
        await ui.press("space", "enter", *"JJJJJJJJ", "space", *"jjjjj")
        place = cursor_line(ui)
        assert place[1].startswith("+ value_80 = 80 * 2")
        agent.edit("values.py", "value_0 = 0 * 2", "first = 1\nsecond = 2\nvalue_0 = 0")
        agent.write("a_new.py", "x = 1\n")
        agent.prompt("And then")
        agent.write("later.py", "y = 1\n")
        await ui.sees("1 later", "2 files", "3 unseen", "83 + value_80")
        await ui.settle()
        assert cursor_line(ui) == place
