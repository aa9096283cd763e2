import threading

from ctxdeck.engine.api.search import SearchResult
from ctxdeck.widgets.parts.pane import Go
from ctxdeck.widgets.search.cypher import CYPHER
from tests.tui import shop as fixed
from tests.tui.driver import running


def places(ui):
    return [(row.place.path, row.place.start_line) for row in ui.pane.results.rows if not row.role]


async def test_typing_shows_what_an_agent_would_get(shop):
    expected = shop.call("context_search", query="sales tax levied", explain=True)
    async with running(shop, start="search") as ui:
        await ui.type("sales tax levied")
        assert places(ui) == [(hit["path"], hit["start_line"]) for hit in expected.data["hits"]]
        assert ("caller", "Cart.total") in [(row.role, row.symbol) for row in ui.pane.results.rows]
        await ui.sees("def rate_for(country):", f"{expected.data['tokens']} tokens")
        strongest = max(expected.data["hits"][0]["signals"], key=lambda signal: signal["contribution"])
        await ui.sees(strongest["label"][:12], f"{strongest['contribution']:+.2f}")

        await ui.press("down")
        assert ui.app.focused is ui.pane.question.box
        await ui.press("enter", "y")
        assert ui.app.clipboard == "shop/cart.py:7"
        await ui.press("k", "enter", "y")
        assert ui.app.clipboard.startswith("def rate_for(country):\n")
        await ui.press("v", "y")
        assert ui.app.clipboard == expected.text


async def test_filters_narrow_a_question(shop):
    async with running(shop, start="search") as ui:
        await ui.type("tax path:docs")
        assert {path for path, _ in places(ui)} == {"docs/guide.md"}


async def test_exact_text_and_patterns(shop):
    async with running(shop, start="search") as ui:
        await ui.type(["ctrl+t", "ctrl+t", *"list[int]"])
        assert places(ui) == [("shop/cart.py", 7)]
        await ui.sees("prices: list[int]")
        await ui.type(["ctrl+u", *"/^def r/"])
        assert places(ui) == [("shop/refunds.py", 1), ("shop/tax.py", 1)]
        await ui.type(["ctrl+u", *"/(/"])
        await ui.sees("Not a valid query yet")
        await ui.press("ctrl+y")
        assert ui.app.clipboard == ui.pane.results.notice.detail
        await ui.type(["ctrl+u", *"CHECKOUT"])
        await ui.sees("No line holds “CHECKOUT”")


async def test_tuning_applies_at_once_and_saves_when_asked(quick_shop):
    def saved():
        return quick_shop.call("settings").data["settings"]["retrieval"]

    async with running(quick_shop, start="search") as ui:
        await ui.sees("● fresh")
        await ui.type(["/", "backspace", *"tax", "escape", "t"])
        await ui.until(lambda: len(places(ui)) > 1)
        await ui.press("down", "down", "down")
        assert len(places(ui)) == 1
        await ui.click("signals")
        await ui.sees("top_k 1*", "rrf*")
        assert saved()["top_k"] == 10

        await ui.press("s")
        await ui.until(lambda: "*" not in ui.text.split("\n")[3])
        assert (saved()["top_k"], saved()["ranking"]) == (1, "rrf")
        await ui.press("left", "left", "left", "up", "u")
        await ui.sees("top_k 1 ")


async def test_searches_come_back_in_a_later_run(shop):
    async with running(shop, start="search") as ui:
        await ui.type([*"money back", "enter", "/", "ctrl+t", "ctrl+t", *"Cart()", "enter"])
    async with running(shop, start="search") as ui:
        await ui.press("ctrl+r")
        assert [option.value.text for option in ui.app.screen.table.rows][:2] == ["Cart()", "money back"]
        await ui.press("enter")
        assert places(ui) == [("shop/cart.py", 16)]


async def test_an_agents_search_is_replayed_with_its_arguments(shop):
    async with running(shop) as ui:
        params = {"query": "tax", "top_k": 1, "path": "shop"}
        ui.pane.post_message(Go("search", {"operation": "context_search", "params": params}))
        await ui.sees("tax path:shop", "top_k 1*")
        await ui.settle()
        assert len(places(ui)) == 1


async def test_a_replayed_exact_search_finds_what_the_agent_found(shop):
    async with running(shop, start="search") as ui:
        for params in ({"pattern": "/tax/"}, {"pattern": "tax"}, {"pattern": "TAX", "ignore_case": True}):
            ui.pane.post_message(Go("search", {"operation": "search_code", "params": params}))
            await ui.settle()
            assert ui.pane.results.outcome.answer == shop.call("search_code", params).text


async def test_a_late_answer_is_dropped_and_the_ui_runs_meanwhile():
    release = threading.Event()

    def search(params):
        if params["query"] == "a":
            release.wait(60)
        return SearchResult("high", fixed.HITS[:1] if params["query"] == "a" else fixed.HITS[1:], 1, 1, [])

    client = fixed.shop(context_search=search)
    async with running(client, start="search") as ui:
        ui.post("a")
        await ui.sees("Searching…")
        ui.post("b")
        await ui.sees("Coupon.discount")
        release.set()
        await ui.settle()
        assert [row.hit for row in ui.pane.results.rows] == fixed.HITS[1:]


def tree(ui):
    return ["  " * len(branch.key) + branch.text.plain for branch in ui.pane.explorer.rows]


async def test_a_hit_leads_to_its_outline_and_back(shop):
    async with running(shop, start="search") as ui:
        await ui.type(["ctrl+t", *"total", "enter"])
        await ui.press("o")
        assert tree(ui) == [
            "cart.py",
            "  Cart class",
            "    total method",
            "    clear method",
            "  checkout function",
        ]
        await ui.sees("shop/cart.py:7-9")
        await ui.press("j")
        await ui.sees("shop/cart.py:11-12")
        await ui.press("h", "h")
        assert tree(ui) == ["cart.py", "  Cart class", "  checkout function"]
        await ui.press("escape")
        assert ui.app.focused is ui.pane.results
        await ui.sees("shop/cart.py:7-9")


async def test_callers_and_callees_unfold_with_guesses_marked(shop):
    async with running(shop, start="search") as ui:
        await ui.type([*"sales tax levied", "enter"])
        await ui.press("c", "j", "j")
        await ui.sees("shop/cart.py:9 ")
        await ui.press("l")
        assert tree(ui)[:5] == [
            "rate_for",
            "  Callers 1",
            "    ← Cart.total",
            "      ← checkout",
            "      ← guessed refund",
        ]
        await ui.press("c")
        assert "    → rate_for" in tree(ui)
        await ui.press("escape")
        assert ui.pane.explorer.row.text.plain == "← Cart.total"
        await ui.type("/money")
        assert ui.pane.results.display
        assert places(ui)[0] == ("shop/refunds.py", 1)


async def test_cypher_shows_rows_their_code_and_mistakes(shop):
    async with running(shop, start="search") as ui:
        await ui.type(["escape", "[", "/", *"MATCH (f)-[:CALLS]->(g {name: 'rate_for'}) RETURN"])
        await ui.sees("Not a valid query yet")
        await ui.type(" f, g.name")
        await ui.sees("g.name", "1 row", "The amount to pay")
        assert ui.pane.results.row.cells[1] == "rate_for"
        for example in CYPHER.examples:
            await ui.type(["ctrl+r"])
            await ui.type([*example[-45:], "enter"])
            assert ui.pane.question.text == example
            assert ui.pane.results.outcome


async def test_a_reload_leaves_the_cursor_on_one_of_several_equal_rows(shop):
    async with running(shop, start="search") as ui:
        ui.pane.post_message(
            Go("search", {"operation": "query_graph", "params": {"query": "MATCH (f:Function) RETURN 1"}})
        )
        await ui.settle()
        await ui.press("j", "r")
        assert ui.pane.results.cursor == 1
