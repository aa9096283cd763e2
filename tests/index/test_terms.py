from array import array
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdeck.engine.index.records import Role
from ctxdeck.engine.index.roles import role_of
from ctxdeck.engine.index.terms import TermHasher, term_hash, terms_of, words_of
from ctxdeck.engine.syntax.languages import language_of


@given(st.text(max_size=100))
def test_source_and_queries_are_cut_into_the_same_terms(text):
    as_source = array("I", TermHasher().hash_text(text))
    assert Counter(as_source) == Counter(
        term_hash(term) for word in words_of(text) for term in terms_of(word)
    )


@pytest.mark.parametrize(
    "spelling", ["parseHttpHeader", "ParseHTTPHeaders", "PARSE_HTTP_HEADER", "_parse_http_header"]
)
def test_spellings_of_an_identifier_share_their_terms(spelling):
    assert terms_of(spelling) == terms_of("parse_http_header")


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("src/app/testing.py", Role.CODE),
        ("src/main/java/com/example/Contest.java", Role.CODE),
        ("lib/history.rb", Role.CODE),
        ("tests/helpers.py", Role.TEST),
        ("router_test.go", Role.TEST),
        ("src/Cart.spec.tsx", Role.TEST),
        ("src/share/invite.service.e2e.ts", Role.TEST),
        ("src/prices.unit.js", Role.TEST),
        ("src/unit.ts", Role.CODE),
        ("App.Tests/CartFacts.cs", Role.TEST),
        ("examples/hello/main.rs", Role.EXAMPLE),
        ("docs/intro.rst", Role.DOCS),
        ("README.md", Role.DOCS),
        ("CHANGELOG.md", Role.CHANGELOG),
        ("package.json", Role.DATA),
        ("third_party/zlib/zip.c", Role.VENDORED),
    ],
)
def test_a_files_role_follows_from_its_path(path, role):
    assert role_of(path, language_of(path)) == role
