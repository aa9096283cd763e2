import pytest
from msgspec.structs import replace

from ctxdeck.app.tui.panes import PANES
from ctxdeck.engine.api.index import Estimate
from ctxdeck.engine.api.savings import Totals
from ctxdeck.engine.api.settings import Interface
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.savings.figures import split_at_zero
from tests.savings.library import NOISY_OUTPUT, credit, search, stock
from tests.tui.driver import running
from tests.tui.fixed import STATUS, FixedClient
from tests.tui.ledger import ENTRIES, USE, month

ALONE = [spec for spec in PANES if spec.name == "savings"]
SMALL = (80, 24)
BROKEN = EngineError("memory_newer", "/state/memory.db was written by a newer ctxdeck. Upgrade ctxdeck.")
PICTURES = {
    "empty": (month(0), [], {"size": SMALL}),
    "failing": (BROKEN, [], {"size": SMALL}),
    "positive": (month(1), [], {"size": (120, 36)}),
    "negative": (month(0.2), [], {"size": (120, 36), "interface": Interface("ctxdeck-light")}),
    "small": (month(1), [], {"size": SMALL}),
    "narrow": (month(0.2), ["[", "["], {"size": (60, 24)}),
    "entries": (month(1), ["j", "j", "enter"], {"size": SMALL}),
    "calls": (month(1), ["[", "j", "j", "j", "enter"], {"size": SMALL}),
}


def fixed(report):
    totals = getattr(report, "totals", Totals())
    status = replace(
        STATUS, net_tokens=totals.net, estimate=Estimate(totals.estimated, *totals.estimate_range)
    )
    return FixedClient(savings=report, savings_entries=ENTRIES, token_use=USE, index_status=status)


def last_asked(client, operation):
    return next(params for name, params in reversed(client.calls) if name == operation)


@pytest.mark.parametrize("name", PICTURES)
def test_picture(picture, name):
    report, keys, options = PICTURES[name]
    assert picture(fixed(report), *keys, panes=ALONE, **options)


async def test_it_follows_an_agent_and_browsing_books_nothing(repo, client, configure):
    configure("[pricing]\nusd_per_million_tokens = 5")
    stock(repo)
    client.call("reindex")
    async with running(client, start="savings") as ui:
        await ui.sees("Nothing is booked yet")
        search(client)
        await ui.sees(f"{client.call('savings').data['totals']['costs']:,} known", "ctxdeck's answers")
        await ui.press("enter")
        await ui.sees("billing.py", f"1 entry = +{credit('billing.py'):,} tokens", "× $5 a million")
        search(client, "shipping.py")
        await ui.sees("shipping.py", "2 entries")
        client.call("compact_output", text=NOISY_OUTPUT, tool="[/b]\x1b[2J", session="s")
        await ui.press("escape", "]")
        await ui.sees(r"[/b]\x1b[2J", "never")
        booked = client.call("savings_entries").data
        await ui.press("p", "]", "enter")
        await ui.sees("tokens before")
        await ui.press("enter")
        await ui.until(lambda: ui.pane.id == "sessions")
        await ui.press("2")
        await ui.type("reset_password")
        await ui.sees("accounts.py")
    assert client.call("savings_entries").data == booked


async def test_every_kind_of_figure_opens_to_its_own_entries():
    client = fixed(month(1))
    ways = [
        (["j"], {"bucket": "pruning"}),
        (["]"], {"tool": month(1).tools[0].name}),
        (["]"], {"session_id": "s29"}),
        (["tab"], {"part": "measured"}),
        (["l", "l"], {"part": "estimated"}),
        (["l"], {}),
        (["tab", "h"], {"day": "2026-09-20"}),
    ]
    async with running(client, ALONE, size=SMALL) as ui:
        await ui.press("p", "p")
        assert last_asked(client, "savings")["days"] == 7
        for keys, where in ways:
            await ui.press(*keys, "enter")
            await ui.sees("shop/cart.py", "esc back")
            assert last_asked(client, "savings_entries") == {**where, "days": 7, "offset": 0, "limit": 500}
            await ui.press("escape")
        await ui.click("Costs", times=2)
        await ui.sees("The schemas of the tools on offer")
        await ui.press("escape")
        for cramped in ((20, 8), (200, 60), (100, 32)):
            await ui.resize(*cramped)
        await ui.sees("Apply coupons", "Repeated reads", "read_symbol")
        await ui.click("Command output", times=2)
        await ui.sees("pytest -v", "context.compact_output")
        assert last_asked(client, "token_use") == {"session_id": "s29", "group": "commands", "limit": 5000}


@pytest.mark.parametrize(
    ("lowest", "highest"), [(0, 0), (-1, 10**9), (-(10**9), 1), (-5, -1), (3, 7), (-40, 60)]
)
def test_both_sides_of_a_chart_fit_on_one_scale(lowest, highest):
    below, step = split_at_zero(10, lowest, highest)
    assert -lowest / step <= below + 1e-9
    assert highest / step <= 10 - below + 1e-9
