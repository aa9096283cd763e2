"""Deadlines and slow builds, on an engine inside the test's process so that neither takes long."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.graph.architecture import report
from ctxdeck.engine.graph.cypher import running
from ctxdeck.engine.graph.resolution import project
from ctxdeck.engine.graph.store import Graph
from ctxdeck.engine.graph.tools import selecting
from ctxdeck.engine.service import fresh

CODE = (
    "".join(f"def {'a' * 40}_{n}():\n    return {n}\n" for n in range(200))
    + "def last():\n    return 'last'\n"
)
BACKTRACKS = "(a|aa|.)+(a|aa|.)+!"


@pytest.fixture
def files():
    return {"a.py": CODE}


def test_a_query_or_pattern_that_would_never_end_is_stopped(call, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(running, "DEADLINE_SECONDS", 0.1)
        patch.setattr(selecting, "PATTERN_SECONDS", 0.1)
        for query in (
            "MATCH (a), (b), (c), (d), (e) RETURN count(*)",
            f"MATCH (a) WHERE a.name =~ '{BACKTRACKS}|(a|aa|.)+x' RETURN a",
        ):
            with pytest.raises(EngineError, match="stopped after"):
                call("query_graph", query=query)
        with pytest.raises(EngineError, match="took over"):
            call("search_graph", name_pattern=f"{BACKTRACKS}|(a|aa|.)+x")
    assert call("query_graph", query="MATCH (f:Function) RETURN count(f)").data.rows == [[201]]


def test_during_a_long_sync_old_lines_are_never_applied_to_new_text(call, repo, monkeypatch):
    may_go_on, sync = threading.Event(), Graph.sync
    monkeypatch.setattr(Graph, "sync", lambda *arguments: may_go_on.wait() and sync(*arguments))
    monkeypatch.setattr(fresh, "GRAPH_PATIENCE", 0.05)
    repo.write("a.py", "# moved\n" * 4 + CODE)
    try:
        reply = call("read_symbol", name="last")
        assert reply.data.stale and reply.data.source == "" and "still being built" in reply.text
        assert call("detect_changes").data.index_freshness.startswith("stale")
    finally:
        may_go_on.set()
    call("reindex")
    reply = call("read_symbol", name="last")
    assert (reply.data.stale, reply.data.source) == (False, "def last():\n    return 'last'")


def test_a_failed_sync_is_reported_and_tried_again(call, repo, monkeypatch):
    def fail(*arguments):
        raise OSError("no room")

    with monkeypatch.context() as patch:
        patch.setattr(Graph, "sync", fail)
        repo.write("b.py", "def later():\n    pass\n")
        assert "building the graph failed: no room" in call("read_symbol", name="later").text
    call("reindex")
    assert call("read_symbol", name="later").data.status == "ok"


def test_an_edit_is_indexed_while_the_architecture_is_worked_out(call, repo, monkeypatch):
    has_begun, may_end, hotspots = threading.Event(), threading.Event(), report.ASPECTS["hotspots"]
    monkeypatch.setitem(
        report.ASPECTS, "hotspots", lambda *given: has_begun.set() or (may_end.wait() and hotspots(*given))
    )
    with ThreadPoolExecutor() as pool:
        overview = pool.submit(call, "get_architecture")
        try:
            assert has_begun.wait(60)
            repo.write("b.py", "def later():\n    pass\n")
            reply = call("read_symbol", name="later")
            assert (reply.data.status, reply.data.stale) == ("ok", False)
        finally:
            may_end.set()
        assert "1 file" in overview.result().text


def test_status_says_when_the_graph_is_behind_or_lacks_edges(repo, call, monkeypatch):
    release, sync = threading.Event(), Graph.sync
    monkeypatch.setattr(Graph, "sync", lambda *arguments: release.wait(60) and sync(*arguments))
    monkeypatch.setattr(project, "FILE_SECONDS", -1)
    repo.write("slow.py", "".join(f"def f{n}(): f0()\n" for n in range(100)))
    call("search_code", pattern="f0")
    assert "Graph:   building" in call("index_status").text
    release.set()
    call("read_symbol", name="f0")
    assert "Graph:   ready; some edges are missing in slow.py (resolving took" in call("index_status").text
