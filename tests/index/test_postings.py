from array import array
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdeck.engine.index.postings import Field, Postings, pack, place
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.index.roles import role_of
from ctxdeck.engine.index.terms import TermHasher, term_hash, terms_of, words_of
from ctxdeck.engine.syntax.languages import language_of

HASHES = [0, 1, 77, 2**31, 2**32 - 1]


@given(st.lists(st.tuples(st.lists(st.sampled_from(HASHES)), st.booleans()), min_size=1))
def test_postings_agree_with_plain_counting_before_and_after_compaction(documents):
    postings = Postings()
    for slot, (hashes, _) in enumerate(documents):
        postings = postings.plus(place([pack([(Field.BODY, 0, array("I", hashes).tobytes())])], [slot]))
    alive = np.array([kept for _, kept in documents])

    def found(index, mask):
        keys, slots, counts = index.find(HASHES, mask)
        return {(HASHES[key], slot): count for key, slot, count in zip(keys, slots, counts, strict=True)}

    live = [(slot, hashes) for slot, (hashes, kept) in enumerate(documents) if kept]
    assert found(postings, alive) == Counter((one, slot) for slot, hashes in live for one in hashes)
    renumbered = Counter((one, slot) for slot, (_, hashes) in enumerate(live) for one in hashes)
    assert found(postings.compacted(alive), None) == renumbered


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
