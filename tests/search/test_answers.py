import re

import pytest

from ctxdeck.engine.tokens import estimate_tokens
from tests.search.shop import SHOP
from tests.support.searching import hit_paths, hits

BROAD = "order total amount refund"


@pytest.fixture
def with_settings(shared_engine_with_repo):
    """Search under project settings, which are removed afterwards."""
    repo, client = shared_engine_with_repo

    def search(settings, query=BROAD, **more):
        repo.write(".ctxdeck.toml", f'indexer.ignore = [".ctxdeck.toml"]\n{settings}\n')
        return client.call("context_search", query=query, **more)

    return search


@pytest.fixture(scope="module")
def shared_engine_with_repo(shared_engine):
    return shared_engine(SHOP)


def test_quoted_lines_are_the_files_own_and_every_hit_can_be_expanded(shop):
    answer = shop.call("context_search", query=BROAD)
    path, quoted = "", 0
    for line in answer.text.split("\n"):
        if heading := re.match(r"(\S+):\d+-\d+", line):
            path = heading[1]
        elif numbered := re.fullmatch(r"(\d+)(?: (.*))?", line):
            number = int(numbered[1])
            assert shop.call("read_file", path=path, start_line=number, end_line=number).data["source"] == (
                numbered[2] or ""
            )
            quoted += 1
    assert quoted > 5
    for hit in answer.data["hits"]:
        expanded = shop.call("expand_chunk", id=hit["id"]).data
        assert all(expanded[key] == hit[key] for key in ("path", "start_line", "end_line"))
        assert (
            hit["shown"] == "hidden"
            or "{path}:{start_line}-{end_line}".format(**hit["definition"]) in answer.text
        )
        assert (
            shop.call("expand_chunk", id=f"{hit['path']}:{hit['start_line']}-{hit['end_line']}").data
            == expanded
        )


@pytest.mark.parametrize("level", ["minimal", "standard", "full"])
@pytest.mark.parametrize("budget", [50, 80, 150, 400, 3000])
def test_the_budget_trims_the_text_and_never_the_hits(shop, budget, level):
    answer = shop.call("context_search", query=BROAD, max_tokens=budget, compression=level)
    assert answer.data["tokens"] == estimate_tokens(answer.text) <= budget
    assert [hit["id"] for hit in answer.data["hits"]] == [hit["id"] for hit in hits(shop, BROAD)]
    if budget <= 80:
        assert "more hits: raise max_tokens" in answer.text


def test_the_limit_is_honoured_and_the_same_query_gives_the_same_bytes(shop):
    assert len(hits(shop, BROAD, top_k=2)) == 2
    assert shop.call("context_search", query=BROAD).text == shop.call("context_search", query=BROAD).text


def test_a_match_deep_in_a_long_function_is_shown_with_its_signature_and_the_cuts_marked(with_settings):
    text = with_settings("", "customs surcharge for the country", max_tokens=200).text
    assert "def quote_shipping(order):" in text
    assert "40     total += customs_surcharge(order.country)" in text
    assert "\n…\n" in text
    assert "expand_chunk" in text


def test_trimming_follows_the_query_only_when_told_to(with_settings):
    wanted = "29     total = total + step_25(order)"
    assert wanted in with_settings("", "step_25", max_tokens=160).text
    assert wanted not in with_settings("compression.query_aware = false", "step_25", max_tokens=160).text


def test_each_compression_level_shows_more_than_the_one_before(with_settings):
    minimal, standard, full = (
        with_settings(f'compression.level = "{level}"', "quote_shipping").text
        for level in ("minimal", "standard", "full")
    )
    assert len(minimal) < len(standard) < len(full)
    assert "Work out the price of delivery" in minimal
    assert "// file: shop/shipping.py | unit: quote_shipping" in full
    unheaded = with_settings('compression.level = "full"\nindexer.context_headers = false', "quote_shipping")
    assert "// file:" not in unheaded.text


def test_small_to_big_adds_the_parent_and_the_neighbour(with_settings):
    text = with_settings("", "documentation on issuing a refund").text
    assert "1 # Refunds\n" in text
    assert "outline: Issuing a refund :3 | Legal obligations :7" in text
    assert "(follows)" in with_settings("", "库存").text
    for query in ("documentation on issuing a refund", "库存"):
        assert not re.search(
            "outline:|follows", with_settings("retrieval.expand_context = false", query).text
        )


def test_thresholds_decide_what_the_text_carries(with_settings):
    def shown(settings):
        return [hit["shown"] for hit in with_settings(settings, max_tokens=5000).data["hits"]]

    everything = shown("retrieval.marginal_ratio = 0\nretrieval.confidence_threshold = 0")
    assert set(everything) == {"code"}
    rest = len(everything) - 1
    assert (
        shown("retrieval.marginal_ratio = 1\nretrieval.confidence_threshold = 0")
        == ["code"] + ["pointer"] * rest
    )
    assert set(shown("retrieval.confidence_threshold = 1")) == {"hidden"}
    assert with_settings("retrieval.confidence_low = 1").data["confidence"] == "low"
    assert (
        with_settings("retrieval.confidence_low = 0\nretrieval.confidence_high = 1").data["confidence"]
        == "medium"
    )


def test_an_unsure_answer_has_refine_hints_unless_they_are_switched_off(with_settings):
    unsure = "retrieval.confidence_high = 1"
    assert "[refine: " in with_settings(unsure).text
    assert "[refine: " not in with_settings("").text
    assert "[refine: " not in with_settings(f"{unsure}\nretrieval.refine_hints = false").text


def test_elaboration_reaches_code_that_shares_no_word_with_the_query(with_settings):
    def paths(settings):
        return {hit["path"] for hit in with_settings(settings, "card network", kind="code").data["hits"]}

    assert paths("") == {"shop/payments/gateway.py"}
    assert "shop/payments/refunds.py" in paths("retrieval.auto_elaborate = true")


def test_a_change_of_chunking_applies_at_once(with_settings, shared_engine_with_repo):
    def ranges(settings):
        return {
            (hit["start_line"], hit["end_line"])
            for hit in with_settings(settings, "total", top_k=50).data["hits"]
        }

    assert (
        len(ranges('indexer.chunking = "ast-density"\nindexer.chunk_budget_chars = 200'))
        > len(ranges("")) + 3
    )
    assert hit_paths(shared_engine_with_repo[1], "quote_shipping")[0] == "shop/shipping.py"


def test_a_name_that_the_filters_hide_is_not_said_to_be_missing(shop):
    assert "Nothing is named RefundLedger." in shop.call("context_search", query="RefundLedger").text
    narrowed = shop.call("context_search", query="RefundProcessor", path="web").text
    assert "Nothing that passes the filters is named RefundProcessor." in narrowed
