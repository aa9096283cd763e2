"""The graph follows edits, restarts and failures, and always equals a clean build."""

import random
import re

import pytest

from ctxdeck.engine.graph.resolution import linker
from ctxdeck.engine.graph.resolution.calls import Calls
from ctxdeck.engine.graph.resolution.linker import Linker
from ctxdeck.engine.graph.store import Graph
from tests.graph.resolution.projects import CASES, Files, calls_by_line, contents, read_case, rows

NAMES = sorted(path.stem for path in CASES.glob("*.txt"))
STEPS = 20


@pytest.fixture(autouse=True)
def small_functions_are_kept_too(monkeypatch):
    monkeypatch.setattr(linker, "MIN_BLOCK_USES", 2)


def edit(files, original, chance):
    """One random change of a kind that people make, including those that break the syntax."""
    path = chance.choice(sorted(original))
    lines = files.get(path, original[path]).split("\n")
    here, there = chance.randrange(len(lines)), chance.randrange(len(lines))
    match chance.choice(
        ["remove", "restore", "restore", "move", "copy", "cut", "swap", "shift", "rename", "rename"]
    ):
        case "remove":
            files.pop(path, None)
            return
        case "restore":
            lines = original[path].split("\n")
        case "move" | "copy" as kind:
            folder = chance.choice(sorted(original)).rpartition("/")[0] + chance.choice(["/", "/new/"])
            if kind == "move":
                files.pop(path, None)
            path = (folder + path.rpartition("/")[2]).lstrip("/")
        case "cut":
            del lines[here]
        case "swap":
            lines[here], lines[there] = lines[there], lines[here]
        case "shift":
            lines.insert(here, "")
        case "rename":
            words = re.findall(r"\w+", "\n".join(original.values()))
            old = chance.choice(re.findall(r"\w+", lines[here]) or words)
            lines[here] = re.sub(rf"\b{old}\b", chance.choice(words), lines[here])
    files[path] = "\n".join(lines)


def check_series_of_edits(folder, name, seed):
    original, _ = read_case(name)
    files, chance = Files(original), random.Random(f"{name} {seed}")
    graph, clean = Graph(folder / "graph.db", "p"), Graph(folder / "clean.db", "p")
    graph.sync(files)
    for step in range(STEPS):
        for _ in range(chance.choice([1, 1, 1, 3])):
            edit(files, original, chance)
        if chance.random() < 0.1:
            graph.close()
            graph = Graph(folder / "graph.db", "p")
        graph.sync(files)
        if step % 5 == 4:
            clean.destroy()
            clean.sync(files)
            assert contents(graph) == contents(clean), f"after step {step}"
    graph.close()
    clean.close()


@pytest.mark.parametrize("name", NAMES)
def test_any_series_of_edits_leaves_the_graph_of_a_clean_build(tmp_path, name):
    check_series_of_edits(tmp_path, name, seed=1)


@pytest.fixture
def files():
    return Files(
        {
            "lib.py": "def used():\n    pass\n\ndef other():\n    pass\n",
            "user.py": "from lib import used\nused()\n",
            "bystander.py": "from lib import other\nother()\n",
        }
    )


def test_an_edit_resolves_only_the_files_that_it_can_affect(build, files):
    graph = build(files)
    files["lib.py"] = "# moved down\n" + files["lib.py"].replace("pass", "print(1)")
    assert graph.sync(files) == 1
    assert calls_by_line(graph)["user.py", 2] == ["lib.used"]
    files["lib.py"] = files["lib.py"].replace("used", "renamed")
    assert graph.sync(files) == 2
    assert ("user.py", 2) not in calls_by_line(graph)


def test_new_types_and_packages_spare_the_files_that_do_not_depend_on_them(build, files):
    files["chain.py"] = "import numpy\nfrom lib import used\nused().run()\n"
    files["bystander.py"] += "import numpy\n"
    files["lib.py"] += "class Job:\n    def run(self): ...\n"
    graph = build(files)
    files["lib.py"] = files["lib.py"].replace("used()", "used(size: int) -> 'Job'")
    files["tools/__init__.py"] = ""
    assert graph.sync(files) == 3
    assert sorted(calls_by_line(graph)["chain.py", 3]) == ["lib.Job.run", "lib.used"]


def test_an_edit_resolves_only_the_functions_that_it_can_affect(build, files, monkeypatch):
    body = "def first():\n    used(other)\ndef second(x):\n    other()\n    x.gone()\n    x.gone()\n"
    files["user.py"] = "from lib import used, other\n" + body
    graph, resolved, targets = build(files), [], Calls.targets
    monkeypatch.setattr(Calls, "targets", lambda *given: resolved.append(given[1].name) or targets(*given))
    files["user.py"] = "\n" + files["user.py"] + "def third():\n    print(other)\n"
    graph.sync(files)
    assert resolved == ["print"]
    files["lib.py"] = files["lib.py"].replace("used", "renamed")
    graph.sync(files)
    assert resolved == ["print", "used"]
    assert contents(graph) == contents(build(files))


def test_a_restart_with_no_change_reads_no_facts(build, files):
    graph = build(files)
    graph.close()
    files.facts = None
    again = Graph(graph.database.path, "p")
    assert again.sync(files) == 0
    assert calls_by_line(again)["user.py", 2] == ["lib.used"]
    again.close()


def test_a_failed_sync_changes_nothing_and_the_next_one_catches_up(build, files):
    graph = build(files)
    before = contents(graph)
    files["new.py"] = "from lib import used\nused()\n"
    del files["user.py"]

    class Failing(Files):
        def facts(self, paths):
            yield from super().facts(paths)
            raise OSError("the disk is full")

    with pytest.raises(OSError, match="disk is full"):
        graph.sync(Failing(files))
    assert contents(graph) == before
    graph.sync(files)
    assert contents(graph) == contents(build(files))


def test_a_fault_in_resolving_one_file_spares_the_others(build, files, monkeypatch, caplog):
    link = Linker.link
    monkeypatch.setattr(
        Linker, "link", lambda self, uses: 1 / 0 if "other" in str(uses) else link(self, uses)
    )
    assert calls_by_line(build(files)) == {("user.py", 2): ["lib.used"]}
    assert caplog.messages == ["Could not resolve all of bystander.py"]
    caplog.clear()


def test_a_renamed_project_gets_new_qualified_names(build, files):
    graph = build(files)
    graph.close()
    renamed = Graph(graph.database.path, "shop")
    renamed.sync(files)
    assert rows(renamed, "SELECT qualified_name FROM nodes WHERE name = 'used'") == [("shop.lib.used",)]
    renamed.close()


def test_a_changed_tsconfig_moves_the_edges(build):
    config = '{"compilerOptions": {"paths": {"lib": ["./%s.ts"]}}}'
    files = Files(dict.fromkeys(("a.ts", "b.ts"), "export function f() {}"))
    files |= {"tsconfig.json": config % "a", "main.ts": "import {f} from 'lib'; f()"}
    graph = build(files)
    assert calls_by_line(graph) == {("main.ts", 1): ["a.f"]}
    files["tsconfig.json"] = config % "b"
    graph.sync(files)
    assert calls_by_line(graph) == {("main.ts", 1): ["b.f"]}
