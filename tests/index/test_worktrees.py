"""A new worktree starts from its sibling's index."""

import contextlib

import pytest

from ctxdeck.engine.client import Client
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.settings import LiveSettings
from tests.support.repos import Repo
from tests.support.running import wait_until
from tests.support.searching import lines_with, many_files

EVERY_CALL = "MATCH (a)-[:CALLS]->(b) RETURN a.qualified_name AS x, b.qualified_name AS y ORDER BY x, y"
EVERY_NODE = "MATCH (n) RETURN n.name, n.qualified_name ORDER BY n.qualified_name, n.name"


@pytest.fixture
def second(repo, tmp_path):
    for path, text in many_files(6, functions=1).items():
        repo.write(path, text)
    repo.write("main.py", "from pkg0.mod0 import task_0_0\n\n\ndef run():\n    return task_0_0(1)\n")
    repo.commit().git("worktree", "add", "--quiet", str(tmp_path / "second"))
    return Repo(tmp_path / "second", git=False)


def test_only_what_differs_is_parsed_and_the_answers_are_those_of_a_first_build(repo, client, second):
    repo.write("uncommitted.py", "def only_in_first(): pass\n")
    client.call("reindex")
    second.write("pkg1/mod1.py", "from main import run\n\n\ndef only_in_second():\n    run()\n")
    other = Client(second, passive=True)

    def answers():
        graph = [other.call("query_graph", query=query).data["rows"] for query in (EVERY_CALL, EVERY_NODE)]
        return lines_with(other, "def "), graph

    assert other.call("reindex").data["updated"] == 1
    seeded = answers()
    assert lines_with(other, "only_in_") == [("pkg1/mod1.py", 4)]
    assert ["second.pkg1.mod1.only_in_second", "second.main.run"] in seeded[1][0]
    other.call("reset_index")
    assert other.call("reindex").data["updated"] == 7, "a reset means a real build"
    assert answers() == seeded
    assert lines_with(client, "only_in_") == [("uncommitted.py", 1)]


@pytest.mark.parametrize("fault", ["unredacted", "damaged"])
def test_an_index_that_is_not_fit_is_not_copied(client, second, configure, home, fault):
    configure(f"indexer.redact_secrets = {'false' if fault == 'unredacted' else 'true'}")
    client.call("reindex")
    client.stop()
    configure("")
    if fault == "damaged":
        for file in home.rglob("index.db*"):
            file.write_bytes(b"nonsense" * 1000)
    assert Client(second, passive=True).call("reindex").data["updated"] == 7
    assert not list(home.rglob("*.draft*"))


def test_what_differs_from_the_sibling_is_no_edit(repo, client, second):
    repo.write("main.py", "changed_in_first = 1\n")
    repo.write("only_in_first.py", "x = 1\n")
    client.call("reindex")
    settings = LiveSettings(second.root)
    with contextlib.closing(Index(Project.open(second.root, settings.refresh().settings), settings)) as index:
        index.reindex("", full=False)[0].done.wait()
        wait_until(lambda: index.contents.edits.complete)
        second.write("main.py", "changed_in_second = 1\n")
        index.catch_up(build=False, patience=60)
        assert [(edit.path, edit.new) for edit in index.contents.edits.take()] == [
            ("main.py", "changed_in_second = 1\n")
        ]
