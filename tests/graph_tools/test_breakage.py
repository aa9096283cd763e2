"""Each case is a project and an edit in one text.

`== path` starts a file, and `== old -> new` one that is moved (to `gone`: deleted). `«old|new»` is edited text. A line
that ends in `!!` must be reported as broken, one in `??` as perhaps broken, and no other line at all.
"""

import re
from pathlib import Path

import pytest

from ctxdeck.engine.api.changes import Breakage
from ctxdeck.engine.graph.changes.text import breakage_lines
from ctxdeck.engine.runtime.engine import Engine, Events
from ctxdeck.engine.runtime.graph import GraphPart
from ctxdeck.engine.service.dispatch import dispatch, find_operation
from tests.support.repos import Repo
from tests.support.running import scratch_environment

_, *PARTS = re.split(r"^#### (.+)\n", Path(__file__).with_name("breakage.txt").read_text("utf-8"), flags=re.M)
CASES = dict(zip(PARTS[::2], PARTS[1::2], strict=True))
EDIT = re.compile(r"«([^«»|]*)\|([^«»]*)»")
MARK = re.compile(r" (!!|\?\?)$", re.M)


def files_of(case):
    """The old files, the new ones, and the marked lines."""
    old, new, marked = {}, {}, {}
    _, *parts = re.split(r"^== (.+)\n", CASES[case], flags=re.M)
    for header, text in zip(parts[::2], parts[1::2], strict=True):
        before, _, after = header.partition(" -> ")
        old[before] = MARK.sub("", EDIT.sub(r"\1", text))
        if after != "gone":
            edited = EDIT.sub(r"\2", text)
            new[after or before] = MARK.sub("", edited)
            for number, line in enumerate(edited.split("\n"), 1):
                if mark := MARK.search(line):
                    marked[after or before, number] = mark[1] == "!!"
    return old, new, marked


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """Commits a case's old files, writes its new ones, and gives a function that calls the engine."""
    folder = tmp_path_factory.mktemp("b")
    with pytest.MonkeyPatch.context() as patch, scratch_environment(patch, folder):
        repo = Repo(folder / "project")
        engine = Engine(repo.root, Events())
        engine.part(GraphPart)

        def call(operation, **arguments):
            return dispatch(engine, find_operation(operation), arguments)

        def write(files):
            for file in [one for one in repo.root.rglob("*.*") if one.is_file() and ".git" not in one.parts]:
                file.unlink()
            for path, text in files.items():
                repo.write(path, text.encode())

        def edit(case):
            old, new, _ = files_of(case)
            write(old)
            repo.commit()
            write(new)
            call("reindex")
            return call

        yield edit
        engine.close()


@pytest.mark.parametrize("case", CASES)
def test_exactly_the_marked_lines_are_reported(edited, case):
    reply, marked = edited(case)("detect_changes"), files_of(case)[2]
    assert {(one.path, one.line): one.certain for one in reply.data.broken} == marked, reply.text
    is_unsure = marked or case.startswith("unsure")
    assert reply.data.verdict == ("broken" if any(marked.values()) else "unsure" if is_unsure else "clear"), (
        reply.text
    )


def test_the_answer_leads_with_what_is_broken(edited):
    assert edited("only the definition is renamed")("detect_changes").text.split("\n")[:4] == [
        "BROKEN: 1 line in 1 file",
        " helper was renamed to assist in a.py:",
        "  a.py:5 run | helper()",
        "Other lines with `helper` (search_code): 1 in docs (README.md:1).",
    ]


def test_a_new_name_is_reported_with_what_was_meant(edited):
    causes = {
        one.cause for one in edited("new code uses names that lead nowhere")("detect_changes").data.broken
    }
    assert causes >= {
        "`slug` is not imported; it is in shop/text.py",
        "shop/text.py has no `slugg`, but has `slug`",
        "Store has no member `flsuh`, but has `flush`",
        "There is no module `.txet`, but there is `text`",
    }


def test_a_clear_answer_says_what_it_does_not_cover(edited):
    lead = edited("every use is renamed too")("detect_changes").text.partition("\n")[0]
    assert "Not checked: types of expressions" in lead


def test_given_texts_are_compared_symbol_by_symbol(edited):
    case = "a required parameter is added"
    old, new, _ = files_of(case)
    files = [{"path": "pay.py", "old": old["pay.py"].replace("\n", "\r\n"), "new": new["pay.py"]}]
    (impact,) = edited(case)("compare_texts", files=files).data.symbols
    assert (impact.symbol.title, impact.symbol.old_start_line, impact.symbol.signature_changed) == (
        "charge",
        1,
        True,
    )
    assert [(one.line, one.certain) for one in impact.broken] == [(4, True), (10, False)]
    assert [step.symbol.title for step in impact.callers] == ["old_way", "new_way", "spread"]
    assert [(test.symbol.title, test.found_by) for test in impact.tests] == [("test_fee", "call")]


def test_a_name_that_has_come_back_since_the_given_texts_breaks_nothing(edited):
    call = edited("every use is renamed too")
    files = [{"path": "a.py", "old": "def assist():\n    pass\n", "new": ""}]
    assert call("compare_texts", files=files).data.verdict == "clear"


def test_tests_say_how_they_were_found(edited):
    reply = edited("a body that tests reach without calls")("detect_changes")
    assert [(test.path, test.symbol.title, test.found_by) for test in reply.data.tests] == [
        ("tests/test_cookies.py", "(module)", "name"),
        ("tests/test_web.py", "test_flag", "text"),
        ("tests/test_other.py", "(module)", "import"),
    ]
    assert " tests/test_web.py [text COOKIE_SECURE]: test_flag" in reply.text


def test_every_broken_file_is_named_when_the_rows_are_cut():
    broken = [
        Breakage(path, line, "f", "x", f"cause {line}", True, "gone.py", "gone")
        for path, line in [("a.py", 1), ("a.py", 2), ("a.py", 3), ("b.py", 4), ("c.py", 5)]
    ]
    text = "\n".join(breakage_lines("broken", broken, [], 2))
    assert re.findall(r"\w\.py:\d", text) == ["a.py:1", "b.py:4", "c.py:5"]
