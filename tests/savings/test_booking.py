import itertools
import shutil
from dataclasses import replace

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.savings.baseline import READ_LINES, READ_TOKENS
from ctxdeck.engine.savings.transfer import dump_ledger
from ctxdeck.engine.service import calls
from ctxdeck.engine.tokens import estimate_tokens
from tests.savings.library import FILES, NOISY_OUTPUT, TOPICS, buckets, own_call, search, size


def test_one_query_ten_times_earns_once_and_pays_ten_times(engine):
    answers = [search(engine).text for _ in range(10)]
    assert buckets(engine) == {
        "retrieval": size("billing.py"),
        "answers": -sum(map(estimate_tokens, answers)),
    }


def test_a_symbol_read_earns_unless_a_search_has_earned_for_its_file(engine):
    search(engine)
    for name in ("refund_invoice", "track_parcel", "no_such_function"):
        engine.call("read_symbol", name=name, session="s")
    earned = buckets(engine)
    assert (earned["retrieval"], earned["symbol_reads"]) == (size("billing.py"), size("shipping.py"))


def test_each_session_earns_for_itself(engine):
    search(engine, session="one")
    search(engine, session="two")
    assert buckets(engine)["retrieval"] == 2 * size("billing.py")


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


def test_a_text_search_only_costs(engine):
    assert engine.call("search_code", pattern="return item", session="s").data["total"] == 3
    assert list(buckets(engine)) == ["answers"]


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
    answer = search(engine)
    for _ in range(2):
        own_call(engine, tool, **arguments)
    report = engine.call("savings").data
    assert buckets(engine)["rereads"] == -size("billing.py")
    assert report["net_tokens"] == -estimate_tokens(answer.text)
    assert report["tools"][0]["name"] == "context_search"
    assert report["tools"][0]["totals"]["net"] == report["net_tokens"]


def test_other_files_edits_and_other_sessions_take_nothing_back(engine):
    search(engine)
    own_call(engine, "Read", file_path="shipping.py")
    own_call(engine, "Edit", file_path="billing.py")
    own_call(engine, "Read", session="other", file_path="billing.py")
    assert "rereads" not in buckets(engine)


def test_a_file_that_the_agent_holds_earns_nothing_until_it_is_compacted_away(engine):
    own_call(engine, "Read", file_path="billing.py")
    search(engine)
    assert "retrieval" not in buckets(engine)
    for _ in range(2):
        engine.call("report_compaction", session="s")
        search(engine)
        assert buckets(engine)["retrieval"] == size("billing.py")


def test_long_files_count_only_as_far_as_a_read_tool_goes(own_engine, repo):
    repo.write("tall.txt", "x\n" * 5000)
    repo.write("wide.txt", "one two three four five six seven eight nine ten, again and again\n" * 1500)
    own_engine.call("reindex")
    own_engine.call("expand_chunk", id="tall.txt:1-2", session="s")
    own_engine.call("expand_chunk", id="wide.txt:1-2", session="s")
    credits = {one.path: one.before for one in dump_ledger(own_engine.memory.store) if one.path}
    assert credits == {"tall.txt": estimate_tokens("\n".join("x" * READ_LINES)), "wide.txt": READ_TOKENS}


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
    assert buckets(engine)["retrieval"] == size("billing.py") + size("shipping.py")
    engine.call("index_status")
    store.close()
    shutil.move(tmp_path / "earlier.db", store.path)
    for _ in range(3):
        engine.call("search_code", pattern="item", session="s")
    assert buckets(engine)["retrieval"] == size("billing.py")
    assert engine.call("index_status").data["net_tokens"] == sum(buckets(engine).values())


ACTS = st.tuples(
    st.sampled_from(["search", "expand", "symbol", "grep", "read", "cat", "compact"]),
    st.sampled_from(list(FILES)),
    st.booleans(),
)


def test_no_session_is_credited_with_more_than_the_files_it_was_served(engine):
    examples = itertools.count()

    @settings(max_examples=60)
    @given(st.lists(ACTS, max_size=25))
    def check(acts):
        number = next(examples)
        served = {f"{number}-{which}": set() for which in (False, True)}
        for act, path, which in acts:
            session = f"{number}-{which}"
            if act == "search":
                hits = engine.call("context_search", query=TOPICS[path], session=session).data["hits"]
                served[session] |= {hit["path"] for hit in hits if hit["shown"] == "code"}
            elif act == "expand":
                engine.call("expand_chunk", id=f"{path}:1-3", session=session)
                served[session].add(path)
            elif act == "symbol":
                engine.call("read_symbol", name=TOPICS[path], session=session)
                served[session].add(path)
            elif act == "grep":
                engine.call("search_code", pattern=TOPICS[path], session=session)
            elif act == "compact":
                engine.call("report_compaction", session=session)
            else:
                own_call(
                    engine, "Read" if act == "read" else "Bash", session, path=path, command=f"cat {path}"
                )
                served[session].discard(path)
        for session, paths in served.items():
            credit = engine.call("savings_entries", session_id=session, part="estimated").data["tokens"]
            assert 0 <= credit <= sum(map(size, paths))

    check()
    report = engine.call("savings", limit=5000).data
    assert min(buckets(engine)["retrieval"], -buckets(engine)["rereads"]) > 0
    assert sum(one["tokens"] for one in report["buckets"]) == report["net_tokens"]
    for rows in ("sessions", "tools", "trend"):
        assert sum(one["totals"]["net"] for one in report[rows]) == report["net_tokens"]
    assert engine.call("savings_entries").data["tokens"] == report["net_tokens"]
