"""What the tools do in a graph too large to look at whole, with the thresholds lowered to fit a small one."""

import pytest

from ctxdeck.engine.graph.tools import lookup, outlining, searching, selecting, view
from tests.graph_tools.shop import SHOP


@pytest.fixture
def files(monkeypatch):
    monkeypatch.setattr(view, "LARGE_GRAPH_NODES", 10)
    monkeypatch.setattr(selecting, "BATCH_ROWS", 3)
    monkeypatch.setattr(searching, "LIKELY_FILES", 2)
    monkeypatch.setattr(outlining, "MAX_RANKED_FILES", 2)
    monkeypatch.setattr(lookup, "NEARBY_NAMES", 2)
    return SHOP


def test_filters_see_every_node_in_the_same_order(shop, call):
    for arguments in (
        {"offset": 4, "limit": 7},
        {"name_pattern": ".*ave"},
        {"name_pattern": "^(s|r).*e$", "file_pattern": "shop/"},
        {"min_degree": 1, "limit": 5},
        {"label": "Folder", "file_pattern": "shop"},
    ):
        whole, batched = shop.call("search_graph", arguments), call("search_graph", **arguments)
        assert batched.data.total == whole.data["total"] > 1
        assert batched.text == whole.text


def test_words_are_tried_on_the_likeliest_files_and_the_answer_says_so(call):
    for query, name in (("whole cents", "round_price"), ("DiskSt", "DiskStore"), ("keeps", "Store")):
        reply = call("search_graph", query=query)
        assert reply.data.results[0].symbol.name == name
        assert reply.data.partial and "likeliest file" in reply.text
    assert "likeliest file" in call("search_and_read_symbols", query="whole cents").text


def test_a_map_is_chosen_from_the_most_imported_files(call):
    reply = call("code_map", path=".")
    assert len(reply.data.files) == 2 and "shop/money/prices.py" in [one.path for one in reply.data.files]
    assert "2 most imported files" in reply.text
    assert "most imported" not in call("code_map", path="shop/money").text


def test_misspelt_names_and_paths_still_get_suggestions(call):
    for misspelt, meant in (
        ("round_prise", "round_price"),
        ("diskStor", "DiskStore"),
        ("Store.encod", "Store.encode"),
        ("shop/money/price.py", "shop/money/prices.py"),
    ):
        assert call("resolve_symbol", name=misspelt).data.suggestions[0] == meant
