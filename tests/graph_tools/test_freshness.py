import contextlib
import os

from ctxdeck.engine.client import Client
from ctxdeck.engine.storage.sqlite import connect
from tests.support.repos import Repo

TWO = "def f():\n    return 1\n\n\ndef g():\n    return 2\n"


def source_of(client, name):
    answer = client.call("read_symbol", name=name)
    assert not answer.data["stale"], answer.text
    return answer.data["symbol"] and (answer.data["symbol"]["start_line"], answer.data["source"])


def test_a_symbol_is_read_as_it_is_now(repo, client):
    file = repo.write("pkg/a.py", TWO)
    repo.commit()
    client.call("reindex")
    assert source_of(client, "g") == (5, "def g():\n    return 2")
    file.write_text("# one more\n" * 5 + TWO)
    assert source_of(client, "g") == (10, "def g():\n    return 2")
    repo.git("checkout", "--", "pkg/a.py")
    assert source_of(client, "g") == (5, "def g():\n    return 2")

    before = file.stat()
    file.write_text(TWO.replace("g()", "h()"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert source_of(client, "g") is None
    assert client.call("search_graph", query="h").data["total"] == 1

    (repo / "pkg").rename(repo / "lib")
    assert client.call("read_symbol", name="h").data["symbol"]["file_path"] == "lib/a.py"
    assert client.call("search_graph", query="h").data["results"][0]["symbol"]["file_path"] == "lib/a.py"
    client.stop()
    repo.write("lib/a.py", b"\n\n" + TWO.encode())
    assert source_of(client, "g") == (7, "def g():\n    return 2")
    (repo / "lib/a.py").unlink()
    assert source_of(client, "g") is None


def test_without_an_index_answers_say_so_and_create_nothing(repo, home, refusal):
    repo.write("a.py", TWO)
    client = Client(repo, passive=True)
    answer = client.call("read_symbol", name="g")
    assert answer.data["stale"] and "no index yet" in answer.text
    assert "no index yet" in refusal(client, "code_map", path="a.py").message
    assert client.call("query_graph", query="MATCH (n) RETURN count(n)").data["stale"]
    assert not [*home.rglob("graph.db"), *home.rglob("index.db")]

    client.call("reindex")
    assert source_of(client, "g") and list(home.rglob("graph.db"))
    client.call("reset_index")
    assert "no index yet" in client.call("read_symbol", name="g").text
    assert not [*home.rglob("graph.db"), *home.rglob("index.db")]


def test_a_damaged_graph_is_rebuilt(repo, client, home):
    repo.write("a.py", TWO)
    client.call("reindex")
    (graph,) = home.rglob("graph.db")
    with contextlib.closing(connect(str(graph))) as db:
        db.execute("DELETE FROM nodes WHERE name = 'g'")
    assert source_of(client, "g") is None
    client.call("reindex", full=True)
    assert source_of(client, "g")

    client.stop()
    for file in (graph.with_name("graph.db-wal"), graph):
        if file.exists():
            content = file.read_bytes()
            file.write_bytes(content[:4096] + b"\xff" * (len(content) - 4096))
    assert source_of(client, "g") == (5, "def g():\n    return 2")


def test_another_project_is_reached_by_name(repo, client, tmp_path, refusal):
    Client(Repo(tmp_path / "other", {"b.py": "def only_there():\n    pass\n"})).call("reindex")
    assert client.call("read_symbols", symbols=[{"name": "only_there"}], project="other").data["results"][0][
        "source"
    ]
    assert client.call("trace_path", function_name="only_there", project="other").data["status"] == "ok"
    assert "Known: " in refusal(client, "code_map", project="elsewhere").message
