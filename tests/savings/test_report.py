import json
import time
from datetime import date, timedelta

import pytest

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.savings.baseline import HIGH, LOW
from ctxdeck.engine.savings.price_list import look_up
from ctxdeck.engine.savings.rollup import midnight
from ctxdeck.engine.savings.transfer import dump_ledger, restore_ledger
from tests.memory.inprocess import InProcess
from tests.savings.library import NOISY_OUTPUT, buckets, entry, own_call, search, stock
from tests.support.repos import Repo
from tests.support.running import ctxdeck

MILLION = 1_000_000


def book(engine, *entries):
    return restore_ledger(engine.memory.store, entries)


def day_start(back):
    return midnight(date.today() - timedelta(back))


def test_a_session_is_priced_for_its_own_model_and_pruning_as_cached(engine):
    now = time.time()
    book(
        engine,
        entry(now, MILLION, model="claude-sonnet-4-5"),
        entry(now, MILLION, model="claude-sonnet-4-5", bucket="pruning"),
        entry(now, -MILLION, "other", "gpt-4o", "answers"),
    )
    answer = engine.call("savings")
    usd = {one["name"]: one["usd"] for one in answer.data["buckets"] if one["entries"]}
    assert usd == {"compaction": 3, "pruning": 0.3, "answers": -2.5}
    assert "Net        +1,000,000 tokens, $0.80" in answer.text
    assert "cached" in answer.text


def test_the_setting_prices_a_session_until_it_names_its_model(own_engine, configure):
    configure('[pricing]\nmodel = "gpt-4o"')
    own_engine.call("compact_output", text=NOISY_OUTPUT, session="s")
    assert [(one["source"], one["input"]) for one in own_engine.call("savings").data["prices"]] == [
        ("setting", 2.5)
    ]
    own_engine.call("report_usage", usage={"input": 1}, model="claude-sonnet-4-5", session="s")
    assert [(one["source"], one["input"]) for one in own_engine.call("savings").data["prices"]] == [
        ("session", 3)
    ]
    assert "× $3 a million" in own_engine.call("savings_entries").data["entries"][0]["formula"]


def test_an_unknown_model_gives_tokens_and_no_price(own_engine, configure):
    book(own_engine, entry(time.time(), MILLION, model="home-made-7b"))
    answer = own_engine.call("savings")
    assert (answer.data["net_tokens"], answer.data["totals"]["usd"]) == (MILLION, None)
    assert "$" not in answer.text
    book(own_engine, entry(time.time(), MILLION, "other", "gpt-4o"))
    assert "$2.50 without 1 unpriced entry" in own_engine.call("savings").text
    configure("[pricing]\nusd_per_million_tokens = 0.5")
    assert own_engine.call("savings").data["totals"]["usd"] == 1


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("opus", "claude-opus-"),
        ("Sonnet", "claude-sonnet-"),
        ("haiku", "claude-haiku-"),
        ("gemini-2.5-pro", "gemini-2.5-pro"),
        ("claude-opus-5-6[1m]", "claude-opus-5-6"),
        ("claude-opus-5-98[1m]", "claude-opus-5-"),
        ("sonnet[1m]", "claude-sonnet-"),
        ("claude-sonnet-4-5@20250929", "claude-sonnet-4-5"),
        ("anthropic/claude-sonnet-4-5:high", "claude-sonnet-4-5"),
        ("gpt-5 (high)", "gpt-5"),
        ("openai/gpt-4o", "gpt-4o"),
        ("anthropic/claude-sonnet-4.5", "claude-sonnet-4-5"),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
    ],
)
def test_short_names_and_clients_spellings_have_prices(name, listed):
    found, fresh, cached, written = look_up(name)
    assert found.startswith(listed)
    assert written >= fresh > cached > 0


@pytest.mark.parametrize("name", ["", "/", "llama3", "ollama/qwen3:8b", "claude-opus-99"])
def test_other_names_have_none(name):
    assert look_up(name) is None


def test_an_estimate_is_shown_apart_as_a_range(engine):
    now = time.time()
    book(engine, entry(now, 2000, bucket="retrieval"), entry(now, -1500, bucket="answers"))
    answer, status = engine.call("savings"), engine.call("index_status")
    low, high = round(2000 * LOW), round(2000 * HIGH)
    assert (answer.data["totals"]["low"], answer.data["totals"]["high"]) == (low - 1500, high - 1500)
    assert answer.text.startswith("Known      -1,500 tokens")
    assert status.data["estimate"] == {"tokens": 2000, "low": low, "high": high}
    assert all(f"+{low:,} to +{high:,}" in text for text in (answer.text, status.text))


def test_estimates_of_whole_files_are_kept_and_not_counted(engine):
    now = time.time()
    earlier = [
        entry(now, 9000, bucket="retrieval", once="credit"),
        entry(now, -400, bucket="rereads", once="taken back"),
    ]
    book(engine, *earlier, entry(now, -300, bucket="answers"))
    report = engine.call("savings")
    assert (report.data["totals"]["low"], report.data["totals"]["high"]) == (-300, -300)
    assert (
        engine.call("index_status").data["net_tokens"]
        == engine.call("savings_entries").data["tokens"]
        == -300
    )
    assert "not counted" in report.text
    assert [one["before"] for one in engine.call("savings_entries", bucket="earlier").data["entries"]] == [
        0,
        9000,
    ]
    assert dump_ledger(engine.memory.store)[:2] == earlier


def test_periods_end_at_local_midnight_and_the_trend_ignores_them(engine):
    book(
        engine,
        entry(day_start(0), 1),
        entry(day_start(0) - 1, 10),
        entry(day_start(7), 100),
        entry(day_start(40), 1000),
    )
    for days, net in {1: 1, 7: 11, 30: 111, 0: 1111}.items():
        report = engine.call("savings", days=days).data
        assert report["net_tokens"] == engine.call("savings_entries", days=days).data["tokens"] == net
        assert [day["totals"]["net"] for day in report["trend"]] == [0] * 22 + [100, 0, 0, 0, 0, 0, 10, 1]
    assert engine.call("savings_entries", day=report["trend"][-2]["day"]).data["tokens"] == 10


@pytest.mark.parametrize("day", ["2026-13-01", "9999-12-31", "today"])
def test_a_bad_day_is_named(engine, day):
    with pytest.raises(EngineError, match="day"):
        engine.call("savings_entries", day=day)


def test_the_share_is_only_of_sessions_that_report_usage(engine):
    search(engine, session="silent")
    engine.call("report_usage", usage={"input": 9000}, session="never used ctxdeck")
    assert engine.call("savings").data["reported"] is None
    book(engine, entry(time.time(), 500, "metered"))
    engine.call("report_usage", usage={"input": 1000, "output": 500, "cache_read": 8500}, session="metered")
    answer = engine.call("savings", session="metered")
    assert (answer.data["reported"]["sessions"], answer.data["reported"]["share"]) == (1, 0.05)
    assert "+5.0%" in answer.text
    assert "This session: +500" in answer.text


def test_tools_that_were_never_used_are_listed_with_what_they_cost(engine):
    search(engine)
    answer = engine.call("savings")
    tools = {one["name"]: one for one in answer.data["tools"]}
    assert (tools["context_search"]["calls"], tools["search_code"]["calls"]) == (1, 0)
    assert tools["search_code"]["schema_tokens"] > 0
    assert "search_code" in answer.text.split("Never used")[1]


def test_all_projects_add_up_and_an_unreadable_one_is_named(own_engine, tmp_path):
    book(own_engine, entry(time.time(), 700))
    own = own_engine.call("savings").data["net_tokens"]
    with InProcess(Repo(tmp_path / "second")) as second, InProcess(Repo(tmp_path / "third")) as third:
        other = second.call("compact_output", text=NOISY_OUTPUT, session="t").data
        with third.memory.store.write() as db:
            db.conn.execute("PRAGMA user_version = 999")
    answer = own_engine.call("savings", all_projects=True)
    assert answer.data["net_tokens"] == own + other["tokens_before"] - other["tokens_after"]
    assert str(second.repo.root) in answer.text
    assert "newer ctxdeck" in answer.text
    assert own_engine.call("savings").data["net_tokens"] == own


def test_a_restored_ledger_counts_nothing_twice(engine, tmp_path):
    search(engine)
    search(engine)
    dumped = dump_ledger(engine.memory.store)
    assert book(engine, *dumped) == 0
    with InProcess(stock(Repo(tmp_path / "copy"))) as copy:
        assert (book(copy, *dumped), book(copy, *dumped)) == (4, 0)
        assert buckets(copy) == buckets(engine)
        own_call(copy, "Read", output=NOISY_OUTPUT * 2, file_path="billing.py")
        assert copy.call("savings").data["net_tokens"] == buckets(engine)["answers"]


def test_the_command_prints_a_loss_as_a_loss(repo, client):
    assert "Nothing is booked" in ctxdeck("savings", "--project", repo).stdout
    cost = client.call("agent_tools", session="s").data["tokens"]
    assert f"-{cost:,} tokens, -$" in ctxdeck("savings", "--all", "--days", "7", "--project", repo).stdout
    assert "Fixed costs" in ctxdeck("savings", "--project", repo, "--session").stdout
    data = json.loads(ctxdeck("savings", "--json", "--project", repo).stdout)
    assert data["net_tokens"] == -cost
    assert {one["basis"] for one in data["buckets"]} == {"measured", "estimated"}
    assert client.call("index_status").data["state"] == "empty"
