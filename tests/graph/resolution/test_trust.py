"""Edges that a match on names alone would get wrong, and what the nodes say about themselves."""

import json

import pytest

from tests.graph.resolution.projects import calls_by_line, edges, read_case, rows

CACHE = "class Cache:\n    def get(self, key): ...\n    def evict(self): ...\n"


def unresolved(graph):
    return sorted(rows(graph, "SELECT name, external, count FROM unresolved"))


def test_a_name_imported_from_outside_is_never_bound_to_ours(build):
    graph = build(
        {
            "queue.ts": "export class Queue { take() {} }\nexport function take() {}",
            "use.ts": "import {take} from 'rxjs'\nimport * as rx from 'rxjs'\ntake(1); take(2)\nrx.take(1).take()",
        }
    )
    assert calls_by_line(graph) == {}
    assert sum(count for name, external, count in unresolved(graph) if name == "take" and external) == 4


def test_a_method_of_a_literal_is_not_ours(build):
    graph = build({"cache.py": CACHE, "use.py": "{}.get(1)\nseen = {}\nseen.evict()\n"})
    assert calls_by_line(graph) == {}
    assert unresolved(graph) == [("evict", 1, 1), ("get", 1, 1)]


def test_an_unknown_receiver_gives_a_guess_unless_the_name_is_a_builtin_one(build):
    graph = build({"cache.py": CACHE, "use.py": "import cache\ndef f(x):\n    x.evict()\n    x.get(1)\n"})
    assert calls_by_line(graph) == {("use.py", 3): ["cache.Cache.evict?"]}
    assert unresolved(graph) == [("get", 0, 1)]


def test_namesakes_are_told_apart_by_import_and_alias(build):
    use = "from a import run\nfrom b import run as other\nrun()\nother()\n"
    graph = build({"a.py": "def run(): ...", "b.py": "def run(): ...", "use.py": use})
    assert calls_by_line(graph) == {("use.py", 3): ["a.run"], ("use.py", 4): ["b.run"]}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def run(): ...\ndef f(run): run()\ndef g(): run()"),
        ("a.py", "def run(): ...\nf = lambda run: run()\ndef g(): run()"),
        ("a.js", "function run() {}\nconst f = ({run}) => run()\nfunction g() { run() }"),
        ("a.ts", "function run() {}\nfunction f(run: () => void) { run() }\nfunction g() { run() }"),
        ("a.go", "package a; func run() {}\nfunc f(run func()) { run() }\nfunc g() { run() }"),
        ("a.rs", "fn run() {}\nfn f(run: fn()) { run() }\nfn g() { run() }"),
        ("a.rb", "def run; end\ndef f(run); run; end\ndef g; run; end"),
    ],
)
def test_a_parameter_hides_a_function(build, path, text):
    assert calls_by_line(build({path: text})) == {(path, 3): ["a.run"]}


def test_the_standard_library_wins_over_a_module_inside_a_package(build):
    files = {
        "app/__init__.py": "",
        "app/json.py": "def loads(): ...",
        "app/use.py": "import json\njson.loads()",
    }
    assert calls_by_line(build(files)) == {}


def test_a_package_opened_as_the_root_finds_itself(build):
    files = {"__init__.py": "", "a.py": "def run(): ...", "b.py": "from p.a import run\nrun()"}
    assert calls_by_line(build(files)) == {("b.py", 2): ["a.run"]}


def test_cycles_end(build):
    graph = build(
        {
            "a.py": "from b import *\nclass A(B): ...\nx = y\ny = x\ndef f(): return f()\nA().m(); x.n(); f().o(); z()",
            "b.py": "from a import *\nclass B(A): ...\n",
            "c.ts": "export * from './c'; type A = B; type B = A; const a: A = a; a.m(); a()()",
            "e.js": "const a = b, b = a, c = c; a.m.n(); c.m(); class D extends a {}; b()",
            "d.rs": "use a::b; use b::a; type A = A; fn f(x: A) { a(); x.m(); }",
        }
    )
    assert sorted(calls_by_line(graph)["a.py", 6]) == ["a.A", "a.f"]


@pytest.mark.parametrize(
    "manifest", ["{", "[]", '{"extends": "./tsconfig", "compilerOptions": {"paths": 1}, "name": 1}']
)
def test_broken_manifests_count_as_empty(build, manifest):
    files = dict.fromkeys(["tsconfig.json", "package.json", "Cargo.toml", "go.mod"], manifest)
    files |= {"a.ts": "import {f} from 'x'; f()", "a.rs": "use x::f;", "a.go": 'package a\nimport "x"'}
    assert rows(build(files), "SELECT package FROM external_imports") == [("x",)] * 3


def node(graph, name):
    return next(
        iter(graph.database.db.query("SELECT * FROM nodes WHERE name = ? AND label != 'Module'", [name]))
    )


def test_a_method_describes_itself(build):
    text = '''class Store:
    # Not part of the node.
    @cached
    async def _load(
        self, key: str, *rest,
    ) -> Item:  # noqa
        """Loads an item.

        Slowly.
        """
        if key and rest:
            Store(key, size=[1,
                2])
'''
    graph = build({"store.py": text})
    expected = {
        "label": "Method",
        "qualified_name": "p.store.Store._load",
        "start_line": 3,
        "line": 4,
        "end_line": 13,
        "parent_class": "Store",
        "signature": "async def _load(self, key: str, *rest) -> Item",
        "docstring": "Loads an item.\n\nSlowly.",
        "return_type": "Item",
        "visibility": "private",
        "is_test": 0,
        "complexity": 3,
        "param_count": 2,
        "params": '["key","rest"]',
        "decorators": '["@cached"]',
    }
    assert {key: node(graph, "_load")[key] for key in expected} == expected
    [(arguments,)] = rows(graph, "SELECT args FROM edges WHERE type = 'CALLS'")
    assert json.loads(arguments) == ["key", "size=[1, 2]"]


@pytest.mark.parametrize(
    ("path", "text", "signature", "visibility"),
    [
        ("a.js", "/** Doc. */\nexport const f = (a) => {}", "export const f = (a)", "public"),
        ("a.ts", "class A {\n  // Doc.\n  @log\n  private f(a: B): C {}\n}", "private f(a: B): C", "private"),
        ("a.go", "package a\n// Doc.\nfunc (s *S) f(a B) {}", "func (s *S) f(a B)", "private"),
        ("a.rs", "/// Doc.\n#[inline]\npub(crate) fn f(a: B) {}", "pub(crate) fn f(a: B)", "internal"),
        (
            "A.java",
            "class A {\n/**\n * Doc.\n */\n@Log\nprotected void f(B a) {}\n}",
            "protected void f(B a)",
            "protected",
        ),
        ("a.kt", "/** Doc. */\ninternal fun f(a: B): C = a", "internal fun f(a: B): C", "internal"),
        (
            "a.cs",
            "class A {\n/// <summary>Doc.</summary>\n[Log]\nvoid f(B a) {}\n}",
            "void f(B a)",
            "private",
        ),
        ("a.php", "<?php\n/** Doc. */\nfunction f($a) {}", "function f($a)", "public"),
        ("a.c", "/* Doc. */\nstatic int\nf(int a) {}", "static int f(int a)", "private"),
        ("a.cpp", "class A {\nprotected:\n  // Doc.\n  int f(B a) {}\n};", "int f(B a)", "protected"),
        ("a.rb", "class A\n  private\n\n  # Doc.\n  def f(a)\n    1\n  end\nend", "def f(a)", "private"),
        ("a.swift", "/// Doc.\nfunc f(_ a: B) -> C {}", "func f(_ a: B) -> C", "internal"),
    ],
)
def test_signature_doc_and_visibility(build, path, text, signature, visibility):
    found = node(build({path: text + "\n"}), "f")
    assert (found["signature"], found["docstring"], found["visibility"]) == (signature, "Doc.", visibility)
    assert found["param_count"] == 1


def test_tests_and_entry_points_are_flagged(build):
    graph = build(
        {
            "tests/helpers.py": "def helper(): ...",
            "main.rs": "fn main() {}\n#[test]\nfn checks() {}",
            "tool.py": "@cli.command()\ndef sync(): ...\ndef plain(): ...\nif __name__ == '__main__':\n    sync()",
        }
    )
    flagged = "SELECT name FROM nodes WHERE label IN ('Function', 'Module') AND "
    assert set(rows(graph, flagged + "is_test")) == {("helpers",), ("helper",), ("checks",)}
    assert set(rows(graph, flagged + "is_entry_point")) == {("main",), ("sync",), ("tool",)}


def test_one_shared_method_does_not_implement_a_go_interface_that_embeds_an_outside_one(build):
    found = edges(build(read_case("go")[0]), "IMPLEMENTS")
    assert {edge for edge in found if "Pipe" in edge} == {"store.stream.Pipe IMPLEMENTS store.stream.Stream"}


def test_a_rust_guess_names_the_trait_and_not_its_implementations(build):
    kinds = "".join(f"impl Reply for [u8; {size}] {{ fn reply(self) {{}} }}\n" for size in range(70))
    files = {
        "src/lib.rs": "mod user;\npub trait Reply { fn reply(self); }\n" + kinds,
        "src/user.rs": "struct Page;\nimpl crate::Reply for Page { fn reply(self) {} }\n"
        "impl Page { fn take(self) {} }\nfn run() {\nlet (a, b) = (1, 2);\na.reply();\nb.take();\n}\n",
    }
    calls = calls_by_line(build(files))
    assert calls["src/user.rs", 6] == ["src.lib.Reply.reply?"]
    assert ("src/user.rs", 7) not in calls


def test_a_crate_that_passes_on_an_outside_name_is_no_outside_dependency(build):
    files = {
        "web/Cargo.toml": '[package]\nname = "web"\n',
        "web/src/lib.rs": "pub use http::Method;\n",
        "app/src/main.rs": "use web::Method;\nuse serde::Serialize;\n",
    }
    assert rows(build(files), "SELECT package FROM external_imports ORDER BY 1") == [("http",), ("serde",)]
