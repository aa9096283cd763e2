import pytest
from hypothesis import given
from hypothesis import strategies as st
from pygments.lexers import get_lexer_by_name

from ctxdeck.engine.syntax.languages import LANGUAGES
from ctxdeck.widgets.parts import syntax
from ctxdeck.widgets.parts.syntax import Document
from ctxdeck.widgets.parts.text import fitted, one_line, short_number, spread
from ctxdeck.widgets.search.ask import split_filters
from ctxdeck.widgets.search.exact import _params

TEXT = st.text("ab /[]\\語🙂é\t\n\x1b\u202e", max_size=30)


@given(TEXT, TEXT, st.integers(0, 40), st.sampled_from(["left", "right", "path"]))
def test_a_cell_is_exactly_as_wide_as_asked(text, aside, width, align):
    assert fitted(one_line(text), width, align).cell_length == width
    assert fitted(spread(one_line(text), one_line(aside), width), width).cell_length == width


def test_a_path_gives_up_its_start():
    assert fitted(one_line("src/flask/app.py"), 10, "path").plain == "…sk/app.py"


@pytest.mark.parametrize(
    ("number", "shown"), [(999, "999"), (-1234, "-1.2k"), (99_960, "100k"), (999_600, "1.0M"), (2e9, "2.0G")]
)
def test_short_numbers_round_into_the_next_unit(number, shown):
    assert short_number(number) == shown


@pytest.mark.parametrize(
    ("language", "opening", "inside", "closing"),
    [("python", 'x = """', "def f(): return 1", '"""'), ("java", "/*", "class A { int b; }", "*/")],
)
def test_colouring_in_stretches_matches_colouring_the_whole(language, opening, inside, closing):
    lines = [*[inside, ""] * 20, opening, *[inside, ""] * 30, closing, *[inside, ""] * 20, inside]
    document = Document("\n".join(lines), language)
    whole = syntax._coloured(lines, get_lexer_by_name(language))
    assert whole[0].spans != whole[41].spans
    for index in reversed(range(len(lines))):
        assert document.line(index).is_same(whole[index]), index


def test_every_parsed_language_is_coloured():
    assert [name for name, row in LANGUAGES.items() if row.grammar and syntax._lexer(name) is None] == []


@pytest.mark.parametrize(
    ("text", "query", "filters"),
    [
        ("retry lang:go path:net/http logic", "retry logic", {"language": "go", "path": "net/http"}),
        ("use path::Path", "use path::Path", {}),
        ("path:src", "path:src", {}),
        ("xpath:a b ", "xpath:a b ", {}),
    ],
)
def test_filters_are_taken_only_where_they_are_meant(text, query, filters):
    assert split_filters(text, "path", "lang") == (query, filters)


@pytest.mark.parametrize(
    ("text", "pattern", "ignore_case"),
    [
        (r"/a\S+/", r"a\S+", True),
        (r"a\S", r"a\S", False),
        ("tax case:yes path:shop", "tax", False),
        ("/Tax/ case:no", "Tax", True),
        ("case:yes", "case:yes", True),
    ],
)
def test_when_case_matters_in_exact_text(text, pattern, ignore_case):
    assert (_params(text)["pattern"], _params(text)["ignore_case"]) == (pattern, ignore_case)
