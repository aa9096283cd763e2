import itertools
import shutil
from dataclasses import replace

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.savings.baseline import FOLLOW_UP_SHARE, SHELL_CALLS
from ctxdeck.engine.savings.transfer import dump_ledger
from ctxdeck.engine.service import calls
from ctxdeck.engine.tokens import estimate_tokens
from tests.savings.library import (
    FILES,
    NOISY_OUTPUT,
    TOPICS,
    buckets,
    credit,
    hooked,
    lines_cost,
    own_call,
    search,
)


def test_one_query_ten_times_earns_once_and_pays_ten_times(engine):
    hooked(engine)
    answers = [search(engine).text for _ in range(10)]
    assert buckets(engine) == {
        "retrieval": credit("billing.py"),
        "answers": -sum(map(estimate_tokens, answers)),
    }


def test_a_credit_follows_the_definition_and_not_its_file_and_a_name_takes_no_finding(own_engine, repo):
    body = "".join(f"    parcel.weight += {n}\n" for n in range(40))
    repo.write("short.py", f"def weigh_parcel(parcel):\n{body}")
    repo.write("long.py", f"def stamp_letter(letter):\n    return letter\n\n\n{FILES['billing.py'] * 20}")
    own_engine.call("reindex")
    for name in ("weigh_parcel", "stamp_letter"):
        own_engine.call("context_search", query=name, session="s")
    earned = {one.path: one.before for one in dump_ledger(own_engine.memory.store) if one.before}
    assert earned["short.py"] > earned["long.py"] + estimate_tokens(body)
    assert earned["long.py"] < 50


def test_a_read_earns_the_lines_that_the_agent_lacked(engine):
    for name in ("track_parcel", "track_parcel", "no_such_function"):
        engine.call("read_symbol", name=name, session="s")
    engine.call("expand_chunk", id="shipping.py:1-20", session="s")
    earned = buckets(engine)
    assert earned["symbol_reads"] == lines_cost("shipping.py")
    assert earned["retrieval"] == lines_cost("shipping.py", 4, 20)


def test_each_session_earns_for_itself(engine):
    search(engine, session="one")
    search(engine, session="two")
    assert buckets(engine)["retrieval"] == 2 * credit("billing.py")


def test_reads_that_nobody_reports_are_assumed(engine):
    search(engine)
    assert buckets(engine)["assumed_reads"] == -round(FOLLOW_UP_SHARE * credit("billing.py")) < 0


def test_a_search_with_no_match_only_costs(engine):
    answer = engine.call("context_search", query="xylophone quasar", session="s")
    assert answer.data["confidence"] == "low"
    assert buckets(engine) == {"answers": -estimate_tokens(answer.text)}


def test_code_that_is_served_with_low_confidence_earns_nothing(engine, monkeypatch):
    def doubt(call, reply):
        assert reply.served
        return replace(reply, data=msgspec.structs.replace(reply.data, confidence="low"))

    monkeypatch.setattr(calls, "with_decisions", doubt)
    assert search(engine).data["confidence"] == "low"
    assert list(buckets(engine)) == ["answers"]


def test_a_text_search_earns_no_more_than_the_lines_that_grep_would_print(engine):
    assert engine.call("search_code", pattern="return item", session="s").data["total"] == 3
    assert buckets(engine)["retrieval"] == sum(lines_cost(path, 3, 3) for path in FILES)


def test_an_error_is_an_answer_too(engine):
    with pytest.raises(EngineError) as refusal:
        engine.call("expand_chunk", id="missing.py:1-2", session="s")
    assert buckets(engine) == {"answers": -estimate_tokens(refusal.value.message)}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", {"file_path": "billing.py"}),
        ("read", {"path": "./billing.py", "limit": 10}),
        ("Bash", {"command": "cat billing.py"}),
        ("bash", {"command": "sed -n '1,40p' billing.py"}),
        ("exec_command", {"cmd": "head -n 20 billing.py | wc -l"}),
    ],
)
def test_reading_the_file_anyway_makes_the_search_a_net_cost(engine, tool, arguments):
    hooked(engine)
    answer = search(engine)
    for _ in range(2):
        own_call(engine, tool, output=FILES["billing.py"] * 3, **arguments)
    report = engine.call("savings").data
    assert buckets(engine)["rereads"] == -credit("billing.py")
    assert report["net_tokens"] == -estimate_tokens(answer.text)
    assert report["tools"][0]["name"] == "context_search"
    assert report["tools"][0]["totals"]["net"] == report["net_tokens"]


def test_looking_on_after_a_search_takes_back_what_it_read(engine):
    hooked(engine)
    search(engine)
    assert engine.call("savings").data["totals"]["calls"] == round(SHELL_CALLS - 1, 1)
    own_call(engine, "Bash", output="one line", command="grep -rn parcel .")
    engine.call("expand_chunk", id="shipping.py:1-9", session="s")
    assert buckets(engine)["rereads"] == -estimate_tokens("one line") - lines_cost("shipping.py", 1, 9)
    assert engine.call("savings").data["totals"]["calls"] == round(SHELL_CALLS - 3, 1)


def test_other_work_and_other_sessions_take_nothing_back(engine):
    hooked(engine)
    search(engine)
    own_call(engine, "Bash", output="passed", command="pytest")
    own_call(engine, "Read", session="other", file_path="billing.py")
    own_call(engine, "Edit", file_path="billing.py")
    own_call(engine, "Read", file_path="billing.py")
    search(engine, "accounts.py")
    hooked(engine)
    own_call(engine, "Read", file_path="shipping.py")
    assert "rereads" not in buckets(engine)
    own_call(engine, "Read", output="all of it", file_path="accounts.py")
    assert buckets(engine)["rereads"] == -estimate_tokens("all of it")


def test_a_file_that_the_agent_holds_earns_nothing_until_it_is_compacted_away(engine):
    own_call(engine, "Read", file_path="billing.py")
    search(engine)
    assert "retrieval" not in buckets(engine)
    engine.event("s", "compacted")
    search(engine)
    assert buckets(engine)["retrieval"] == credit("billing.py")


def resent(engine, bucket):
    return [(one.before, one.after) for one in dump_ledger(engine.memory.store) if one.bucket == bucket]


def test_calls_and_time_in_context_are_priced_where_usage_is_reported(engine):
    hooked(engine)
    answer = estimate_tokens(search(engine).text)
    for _ in range(3):
        own_call(engine, "Bash", command="make")
    net = engine.call("savings").data["net_tokens"]
    assert resent(engine, "calls") == []
    # Four calls make five requests, of 20,000 tokens each.
    for usage in ({"cache_read": 100_000}, {"output": 10}):
        engine.call("report_usage", usage=usage, model="claude-sonnet-4-5", session="s")
    assert resent(engine, "calls") == [(round(SHELL_CALLS * 20_000), 20_000)]
    assert resent(engine, "in_context") == [(3 * credit("billing.py"), 3 * answer)]
    report = engine.call("savings").data
    usd = {one["name"]: one["usd"] for one in report["buckets"]}
    assert usd["calls"] == pytest.approx((SHELL_CALLS - 1) * 20_000 * 0.3e-6)
    assert report["net_tokens"] == net
    assert report["totals"]["usd"] == pytest.approx(sum(filter(None, usd.values())))

    engine.event("s", "compacted")
    for _ in range(3):
        own_call(engine, "Bash", command="make")
    engine.call("report_usage", usage={"cache_read": 1000}, session="s")
    assert len(resent(engine, "in_context")) == 1


def test_pruning_pays_for_the_cache_that_it_voids(engine):
    failed = {"id": "c1", "tool": "read", "arguments": {"path": "x"}, "output": NOISY_OUTPUT, "failed": True}
    kept = {"id": "c2", "tool": "bash", "arguments": {"command": "make"}, "output": "built it all"}
    turns = [{"calls": [{**kept, "id": "c0"}, failed, kept]}, {"other_chars": 4000}]
    engine.call("report_usage", usage={"input": 1}, model="claude-sonnet-4-5", session="s")
    for _ in range(2):
        assert engine.call("prune_plan", turns=turns, session="s").data["prunes"]
    voided = 1000 + estimate_tokens("built it all")
    assert resent(engine, "voided_cache") == [(0, voided)]
    (entry,) = engine.call("savings_entries", bucket="voided_cache").data["entries"]
    assert entry["usd"] == pytest.approx(-voided * (3.75 - 0.3) / 1e6)


def test_compaction_is_measured_and_unchanged_output_books_nothing(engine):
    engine.call("compact_output", text="fine\n", session="s")
    shorter = engine.call("compact_output", text=NOISY_OUTPUT, tool="Bash", session="s").text
    assert buckets(engine) == {"compaction": estimate_tokens(NOISY_OUTPUT) - estimate_tokens(shorter)}
    assert [one.tool for one in dump_ledger(engine.memory.store)] == ["Bash"]


def test_a_resumed_conversation_is_not_pruned_twice(engine):
    failed = {
        "id": "c1",
        "tool": "read",
        "arguments": {"path": "gone.py"},
        "output": NOISY_OUTPUT * 9,
        "failed": True,
    }
    turns = [{"calls": [failed]}, *[{"calls": []}] * 12]
    plans = [engine.call("prune_plan", turns=turns, resumed=True, session="s").data for _ in range(2)]
    assert plans[1]["prunes"]
    assert buckets(engine) == {"pruning": plans[0]["tokens_before"] - plans[0]["tokens_after"]}


def test_schemas_and_guidance_cost_once_a_session(engine):
    for _ in range(3):
        schemas, guidance = (
            engine.call(name, session="s").data["tokens"] for name in ("agent_tools", "guidance")
        )
    assert buckets(engine) == {"schemas": -schemas, "guidance": -guidance}


def test_memory_and_instructions_cost_each_time_that_they_are_sent(own_engine, repo):
    repo.write("api/AGENTS.md", "Every handler checks the caller's role first.\n")
    own_engine.call("record_decision", decision="Keep prices in cents", anchors=["billing.py"])
    sent = {
        "recall": [("anchored_decisions", {"paths": ["billing.py"]}), ("session_recall", {"topic": "cents"})],
        "bootstrap": [("bootstrap", {})] * 2,
        "context_files": [("context_files", {"path": "api/AGENTS.md"})] * 2,
    }
    costs = {
        bucket: -sum(estimate_tokens(own_engine.call(*call, session="s").text) for call in calls)
        for bucket, calls in sent.items()
    }
    assert buckets(own_engine) == costs


def test_browsing_never_moves_the_ledger(engine):
    search(engine)
    before = dump_ledger(engine.memory.store)
    search(engine, "shipping.py", session=None)
    engine.call("compact_output", text=NOISY_OUTPUT)
    for name in ("index_status", "agent_tools", "savings", "savings_entries", "list_files"):
        engine.call(name)
    engine.call("savings", session="s")
    assert dump_ledger(engine.memory.store) == before


@pytest.mark.parametrize("statement", ["UPDATE ledger SET before = 999999", "DELETE FROM ledger"])
def test_the_ledger_is_append_only(engine, statement):
    search(engine)
    with pytest.raises(EngineError, match="append-only"), engine.memory.store.write() as db:
        db.conn.execute(statement)


def test_the_status_carries_the_net_and_creates_no_memory(own_engine):
    assert (
        own_engine.call("index_status").data["net_tokens"]
        == own_engine.call("savings").data["net_tokens"]
        == 0
    )
    assert not list(own_engine.engine.project.shared_dir.glob("memory.db*"))
    own_engine.call("compact_output", text=NOISY_OUTPUT, session="s")
    net, status = own_engine.call("savings").data["net_tokens"], own_engine.call("index_status")
    assert status.data["net_tokens"] == net > 0
    assert f"+{net:,} tokens" in status.text
    own_engine.call("reset_index")
    assert own_engine.call("index_status").data["net_tokens"] == net


def test_totals_follow_a_memory_file_that_was_put_back(engine, tmp_path):
    store = engine.memory.store
    search(engine)
    with store.connection() as db:
        db.conn.execute("VACUUM INTO ?", [str(tmp_path / "earlier.db")])
    search(engine, "shipping.py")
    assert buckets(engine)["retrieval"] == credit("billing.py") + credit("shipping.py")
    engine.call("index_status")
    # A background thread may have a connection open, whose log would be applied to the earlier file.
    with store._pool:
        store.close()
        for suffix in ("-wal", "-shm"):
            store.path.with_name(store.path.name + suffix).unlink(missing_ok=True)
        shutil.move(tmp_path / "earlier.db", store.path)
    for _ in range(3):
        engine.call("search_code", pattern="nowhere", session="s")
    assert buckets(engine)["retrieval"] == credit("billing.py")
    assert engine.call("index_status").data["net_tokens"] == sum(buckets(engine).values())


ACTS = st.tuples(
    st.sampled_from(["search", "expand", "symbol", "grep", "read", "cat", "compact"]),
    st.sampled_from(list(FILES)),
    st.booleans(),
)


def test_no_more_is_taken_back_than_was_earned_and_all_views_add_up(engine):
    examples = itertools.count()

    @settings(max_examples=25)
    @given(st.lists(ACTS, max_size=25))
    def check(acts):
        number = next(examples)
        for act, path, which in acts:
            session = f"{number}-{which}"
            if act == "search":
                engine.call("context_search", query=TOPICS[path], session=session)
            elif act == "expand":
                engine.call("expand_chunk", id=f"{path}:1-9", session=session)
            elif act == "symbol":
                engine.call("read_symbol", name=TOPICS[path], session=session)
            elif act == "grep":
                engine.call("search_code", pattern=TOPICS[path], session=session)
            elif act == "compact":
                engine.event(session, "compacted")
            else:
                tool = "Read" if act == "read" else "Bash"
                own_call(engine, tool, session, FILES[path], path=path, command=f"cat {path}")
        for session in (f"{number}-{which}" for which in (False, True)):
            assert engine.call("savings_entries", session_id=session, part="estimated").data["tokens"] >= 0

    check()
    report = engine.call("savings", limit=5000).data
    assert min(buckets(engine)["retrieval"], -buckets(engine)["rereads"]) > 0
    assert sum(one["tokens"] for one in report["buckets"]) == report["net_tokens"]
    for rows in ("sessions", "tools", "trend"):
        assert sum(one["totals"]["net"] for one in report[rows]) == report["net_tokens"]
    assert engine.call("savings_entries").data["tokens"] == report["net_tokens"]
