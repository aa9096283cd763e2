import itertools
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ctxdeck.engine.syntax import parse
from ctxdeck.engine.syntax.languages import language_of
from ctxdeck.engine.syntax.lines import MAX_CHARS, MAX_LINES
from ctxdeck.engine.syntax.parse import parse_source
from tests.graph.resolution.projects import CASES, read_case

SOURCES = [file for case in sorted(CASES.glob("*.txt")) for file in read_case(case.stem)[0].items()]


def outline(path, text, **options):
    return [(c.start, c.end, c.kind, c.symbol) for c in parse_source(path, text, **options).chunks]


def assert_covers(text, chunks):
    lines = text.split("\n")
    covered = [number for chunk in chunks for number in range(chunk.start, chunk.end + 1)]
    assert covered == sorted(set(covered))
    assert {number for number, line in enumerate(lines, 1) if line.strip()} <= set(covered)
    assert all(chunk.start <= chunk.end <= len(lines) for chunk in chunks)
    assert all(chunk.parent < position for position, chunk in enumerate(chunks))


def assert_tiles(text, chunks):
    lines = [line + "\n" for line in text.split("\n")]
    lines[-1] = lines[-1][:-1]
    assert "".join("".join(lines[chunk.start - 1 : chunk.end]) for chunk in chunks) == text


@pytest.mark.parametrize(
    ("path", "language"),
    [
        ("a/B.PY", "python"),
        ("a.ipynb", "python"),
        ("a.d.ts", "typescript"),
        ("Gemfile", "ruby"),
        ("go", "text"),
    ],
)
def test_language_of(path, language):
    assert language_of(path) == language


def test_languages_import_without_a_parser_and_parsing_without_numpy():
    code = (
        "import sys, ctxdeck.engine.syntax.languages; assert 'tree_sitter' not in sys.modules;"
        "import ctxdeck.engine.syntax.parse; assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_no_query_puts_more_captures_on_a_node_than_tree_sitter_keeps():
    queries = list(Path(parse.__file__).with_name("queries").glob("*.scm"))
    assert queries
    assert [query.name for query in queries if re.search(r"(@\w+\s+){3}@\w", query.read_text())] == []


def test_definitions_carry_their_comments_and_the_code_between_is_kept():
    text = '"""Doc."""\nimport os\n\nLIMIT = 42\n\n# Why.\n@cache\ndef f():\n    pass\n\nf()\n'
    parsed = parse_source("a.py", text)
    assert outline("a.py", text) == [
        (1, 2, "imports", ""),
        (4, 4, "variable", "LIMIT"),
        (6, 9, "function", "f"),
        (11, 11, "code", ""),
    ]
    assert parsed.chunks[2].head == 8
    assert [(name.name, name.line, name.kind) for name in parsed.names] == [
        ("LIMIT", 4, "variable"),
        ("f", 8, "function"),
    ]
    assert (parsed.imports, parsed.comments) == (["os"], [(1, 1), (6, 6)])


@pytest.mark.parametrize(
    ("path", "opening", "member", "closing"),
    [
        ("a.py", "class A:", "  # Doc.\n  def m{}(self):\n    pass\n", ""),
        ("a.ts", "export class A {", "  /** Doc. */\n  m{}() {{\n  }}\n", "}"),
        ("a.java", "class A {", "  @Test\n  void m{}() {{\n  }}\n", "}"),
        ("a.kt", "class A {", "  // Doc.\n  fun m{}() {{\n  }}\n", "}"),
        ("a.cs", "namespace N { class A {", "  [Fact]\n  void m{}() {{\n  }}\n", "} }"),
        ("a.php", "<?php class A {", "  /** Doc. */\n  function m{}() {{\n  }}\n", "}"),
        ("a.rs", "impl<T> A<T> {", "  #[inline]\n  fn m{}() {{\n  }}\n", "}"),
        ("a.h", "class A {", "  template <class T>\n  void m{}() {{\n  }}\n", "};"),
        ("a.rb", "class A", "  # Doc.\n  def m{}\n  end\n", "end"),
        ("a.swift", "extension A {", "  /// Doc.\n  func m{}() {{\n  }}\n", "}"),
    ],
)
def test_a_long_type_becomes_a_head_and_its_members(path, opening, member, closing):
    text = "\n".join([opening, *(member.format(number) for number in range(15)), closing])
    head, *members = chunks = parse_source(path, text).chunks
    assert (head.start, head.end, head.kind, head.symbol) == (1, 1, "type", "A")
    assert [(c.start, c.symbol, c.parent) for c in members] == [(2 + 4 * n, f"A.m{n}", 0) for n in range(15)]
    assert_covers(text, chunks)


@pytest.mark.parametrize(
    ("path", "text", "symbols"),
    [
        (
            "a.js",
            "exports.a = function () {\n}\nA.prototype.b = () => {\n}\nconst c = () => {\n}",
            ["a", "A.b", "c"],
        ),
        ("a.js", "describe('sums', () => {\n  it('adds', () => {})\n})", ["describe sums"]),
        ("a.go", "package a\nfunc (s *Stack[T]) Pop() {\n}", ["", "Stack.Pop"]),
        ("a.c", "#define F(x) \\\n" + "  x; \\\n" * 4 + "  x\nTEST_IMPL(ping) {\n}", ["F", "TEST_IMPL ping"]),
        ("a.c", "static int __init start(void) {\n}\nMY_API char *name(void) {\n}", ["start", "name"]),
        ("a.cpp", "class MY_API A : public B {\n};", ["A"]),
        ("a.cpp", "void ns::A::run() {\n}", ["A.run"]),
        ("a.py", "def broken(:\n\n\x0c\n'\u2028'\ndef f():\n    pass\r\n", ["broken", "f"]),
    ],
)
def test_idioms_are_definitions(path, text, symbols):
    assert [symbol for *_, symbol in outline(path, text) if symbol or "" in symbols] == symbols


def test_a_doc_comment_reaches_over_one_blank_line():
    text = "/** Licence. */\n\nfunction f() {\n}\n\n/** Doc. */\n\nfunction g() {\n}\n"
    assert outline("a.js", text) == [(1, 1, "code", ""), (3, 4, "function", "f"), (6, 9, "function", "g")]


@pytest.mark.parametrize("statements", [17, 27, 41])
def test_a_long_function_is_cut_between_statements_without_a_tiny_tail(statements):
    text = "def f():\n" + "    call(\n        1,\n    )\n" * statements
    chunks = parse_source("a.py", text).chunks
    assert [(c.symbol, c.part, c.head) for c in chunks] == [("f", part, 1) for part in range(len(chunks))]
    assert all(text.split("\n")[chunk.start - 1] == "    call(" for chunk in chunks[1:])
    assert all(15 <= chunk.end - chunk.start + 1 <= MAX_LINES for chunk in chunks)


@pytest.mark.parametrize("path", ["a.py", "a.md", "a.txt", "a.yaml"])
def test_long_lines_make_short_chunks(path):
    text = f"x = '{'a' * 500}'\n" * 30 + "y" * 9000
    chunks = parse_source(path, text).chunks
    assert all((chunk.end - chunk.start + 1) * 500 <= MAX_CHARS for chunk in chunks)
    assert_covers(text, chunks)


def test_markdown_follows_headings_but_not_those_in_fences():
    text = (
        "---\ntitle: a\n---\n# Install\n\n````sh\n```\n# comment\n````\n## [Linux](x) ##\ntext\n\nUse\n===\n"
    )
    assert outline("a.md", text) == [
        (1, 3, "text", ""),
        (4, 9, "section", "Install"),
        (10, 11, "section", "Install > Linux"),
        (13, 14, "section", "Use"),
    ]
    assert [chunk.parent for chunk in parse_source("a.md", text).chunks] == [-1, -1, 1, -1]


@pytest.mark.parametrize("path", ["a.rst", "a.txt"])
def test_restructured_text_follows_headings(path):
    text = "=====\nGuide\n=====\n\ntext\n\n.. _setup:\n\nSetup\n=====\n\nMore\n----\n\nUse\n=====\n"
    assert [(start, symbol) for start, _, _, symbol in outline(path, text)] == [
        (1, "Guide"),
        (7, "Guide > Setup"),
        (12, "Guide > Setup > More"),
        (15, "Guide > Use"),
    ]


def test_plain_text_is_cut_between_paragraphs():
    chunks = parse_source("a.txt", ("line\n" * 6 + "\n") * 20).chunks
    assert len(chunks) > 2
    assert all(chunk.start % 7 == 1 for chunk in chunks)


def test_damaged_sources_are_still_covered_and_tiled(monkeypatch):
    # Some damage sends a grammar into a loop that only the deadline ends.
    monkeypatch.setattr(parse, "PARSE_SECONDS", 0.2)
    chance = random.Random(1)
    for path, whole in SOURCES:
        cut = chance.randrange(len(whole))
        damaged = (
            whole[:cut] + chance.choice(["é\r\n", "{", '"', "\0", "/*"]) + whole[cut + chance.randrange(30) :]
        )
        for text in (whole * 3, damaged, whole.replace("\n", " ")):
            assert_covers(text, parse_source(path, text).chunks)
            dense = parse_source(path, text, chunking="ast-density", budget_chars=150).chunks
            assert_covers(text, dense)
            assert_tiles(text, dense)


@pytest.mark.parametrize(
    ("path", "text"), itertools.product(["a.py", "a.md", "a.json"], ["", "\n\n", "\n\na\n\n", "a"])
)
def test_nearly_empty_files(path, text):
    assert_covers(text, parse_source(path, text).chunks)
    assert_tiles(text, parse_source(path, text, chunking="ast-density").chunks)


def test_density_merges_small_definitions_up_to_the_budget():
    text = "def f():\n    return 1\n\n" * 10
    chunks = parse_source("a.py", text, chunking="ast-density", budget_chars=60).chunks
    assert [(chunk.start, chunk.end) for chunk in chunks] == [(1, 11), (12, 23), (24, 30)]


def test_a_parse_past_its_deadline_falls_back_to_lines(monkeypatch):
    text = "def f():\n    pass\n" * 3000
    with monkeypatch.context() as patch:
        patch.setattr(parse, "PARSE_SECONDS", 0.0)
        late = parse_source("a.py", text)
    assert "took more than" in late.note
    assert (late.facts, late.chunks) == (b"", parse_source("a.py", text, plain=True).chunks)
    assert outline("a.py", "def g(): ...") == [(1, 1, "function", "g")]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "".join(" " * depth + "if x:\n" for depth in range(600)) + " " * 600 + 'f"{x}"\n'),
        ("a.js", "function f() {\n" * 1200 + "}\n" * 1200),
        ("a.js", "a" + ".b()\n" * 1200),
        (
            "a.py",
            "def f():\n  a0 = 1\n" + "".join(f"  a{n + 1} = a{n}\n" for n in range(1200)) + "  a1200.m()",
        ),
    ],
    ids=["indentation", "nesting", "chain", "aliases"],
)
def test_extreme_shapes_neither_crash_nor_lose_lines(path, text):
    assert_covers(text, parse_source(path, text).chunks)
