"""A graph that is built in steps, or by several processes, equals one that is built in one go."""

import contextlib
import random
import time

import psutil
import pytest

from ctxdeck.engine.graph import resolve_pool, store
from ctxdeck.engine.graph.edges import Edges
from ctxdeck.engine.graph.resolving import FileResolver
from ctxdeck.engine.graph.store import Graph
from tests.graph.resolution.projects import Files, contents, read_case
from tests.graph.resolution.test_edits import NAMES, edit


@pytest.fixture
def files():
    return Files({f"{name}/{path}": text for name in NAMES for path, text in read_case(name)[0].items()})


@pytest.fixture
def graph(tmp_path):
    with contextlib.closing(Graph(tmp_path / "large.db", "p")) as graph:
        yield graph


@pytest.fixture
def resolved_here(monkeypatch):
    """The files that this process resolves. It dawdles while it has workers, to leave them most."""
    paths, resolve = [], FileResolver.resolve

    def dawdling(self, path):
        paths.append(path)
        time.sleep(0.1 if workers() else 0)
        return resolve(self, path)

    monkeypatch.setattr(store, "FILES_PER_WORKER", 10)
    monkeypatch.setattr(FileResolver, "resolve", dawdling)
    return paths


def workers():
    found = []
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            found += [child] * (resolve_pool.WORKER_MODULE in child.cmdline())
    return found


def test_workers_make_the_same_graph_and_then_end(graph, files, build, resolved_here):
    total = graph.sync(files, lambda: 2)
    assert len(resolved_here) < total
    assert not workers()
    assert contents(graph) == contents(build(files))


def test_a_worker_that_dies_loses_nothing(graph, files, build, resolved_here, monkeypatch, caplog):
    keep, killed = Edges.store, []

    def kill_a_busy_worker(self, resolutions):
        if len(resolutions) > 1 and not killed:
            killed.extend(workers())
            killed[0].kill()
        keep(self, resolutions)

    monkeypatch.setattr(resolve_pool, "STORED_TOGETHER", 1)
    monkeypatch.setattr(Edges, "store", kill_a_busy_worker)
    graph.sync(files, lambda: 1)
    assert killed
    caplog.clear()
    assert contents(graph) == contents(build(files))


@pytest.mark.parametrize("is_first", [True, False])
def test_a_build_that_fails_after_its_nodes_resumes(graph, files, build, monkeypatch, is_first):
    monkeypatch.setattr(store, "FILES_PER_WORKER", 10)
    if not is_first:
        graph.sync(Files(list(files.items())[::2]))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Edges, "store", lambda *_: 1 / 0)
        graph.sync(files, lambda: 1)
    assert not workers()
    assert graph.is_built != is_first
    graph.close()
    clean = contents(build(files))
    files.facts = lambda paths: [] if not paths else pytest.fail("the nodes were not kept")
    assert graph.sync(files) > 0
    assert contents(graph) == clean


@pytest.mark.parametrize("name", NAMES)
def test_files_may_change_while_a_first_build_is_prepared(graph, build, name):
    original, _ = read_case(name)
    files, chance = Files(list(original.items())[::2]), random.Random(name)
    for _ in range(6):
        graph.prepare(files)
        edit(files, original, chance)
    assert not graph.is_built
    graph.sync(files)
    assert contents(graph) == contents(build(files))
