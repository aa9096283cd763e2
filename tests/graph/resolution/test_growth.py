"""Generated code costs about as much as it is long, and what is still too slow costs only its own edges."""

import sys

from ctxdeck.engine.graph.resolution import project
from tests.graph.resolution.projects import Files, calls_by_line, rows


def overloads(count):
    """Each calls the next, by a type that only that one takes. A subclass overrides them all."""
    types = "".join(f"class T{n} {{}}\n" for n in range(count))
    methods = "".join(
        f"Big f(T{n} a, int b) {{ return f(new T{(n + 1) % count}(), 1).g(); }}\n" for n in range(count)
    )
    return {
        "Big.java": f"class Big {{\n{methods}Big g() {{ return null; }}\n}}",
        "Sub.java": f"class Sub extends Big {{\n{methods}}}",
        "Types.java": types,
    }


def work_of(action):
    """In calls of functions, which unlike time is the same on any machine."""
    calls = []
    sys.setprofile(lambda *_: calls.append(None))
    try:
        action()
    finally:
        sys.setprofile(None)
    return len(calls)


def test_many_overloads_take_linear_work(build):
    graphs, work = [], []
    for count in (50, 200):
        files = Files(overloads(count))
        files.facts(list(files))
        work.append(work_of(lambda files=files: graphs.append(build(files))))
    assert work[1] < 4.5 * work[0]
    query = """SELECT a.line, b.line, confidence FROM edges JOIN nodes a ON a.id = source JOIN nodes b ON b.id = target
        WHERE type = 'CALLS' AND a.file_path = 'Big.java' AND b.name = 'f' ORDER BY 1"""
    assert rows(graphs[1], query) == [(n + 2, (n + 1) % 200 + 2, "resolved") for n in range(200)]


def test_a_file_that_runs_out_of_time_says_so_and_spares_the_others(build, monkeypatch):
    monkeypatch.setattr(project, "FILE_SECONDS", -1)
    calls = "".join(f"def f{n}(): used()\n" for n in range(100))
    files = Files({"lib.py": "def used(): ...\nused()", "slow.py": f"from lib import used\n{calls}"})
    graph = build(files)
    assert graph.incomplete() == [("slow.py", "resolving took more than -1 seconds")]
    found = calls_by_line(graph)
    assert found.pop(("lib.py", 2)) == ["lib.used"]
    [(unresolved,)] = rows(graph, "SELECT sum(count) FROM unresolved WHERE NOT external")
    assert unresolved > 0
    assert len(found) + unresolved == 100
    del files["slow.py"]
    graph.sync(files)
    assert graph.incomplete() == []
