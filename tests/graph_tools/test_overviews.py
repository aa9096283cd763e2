import pytest

from ctxdeck.engine.graph.architecture.algorithms import communities, cyclic_groups, levels
from ctxdeck.engine.tokens import estimate_tokens
from tests.graph_tools.shop import titles


def found(client, **arguments):
    return titles(client.call("search_graph", arguments).data["results"])


def aspect(client, name, **more):
    return client.call("get_architecture", aspects=[name], **more).data["aspects"][name]["items"]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("addTax", "add_tax"),
        ("whole cents", "round_price"),
        ("place ord", "place_order"),
        ("disk save", "DiskStore.save"),
    ],
)
def test_search_by_words(shop, query, best):
    assert found(shop, query=query)[0] == best


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"label": "class"}, ["Store", "DiskStore"]),
        ({"name_pattern": "^p.ng$"}, ["pong", "ping"]),
        ({"qn_pattern": r"disk\..*save"}, ["DiskStore.save"]),
        ({"file_pattern": "client/*.py"}, ["buy"]),
        ({"relationship": "INHERITS", "direction": "inbound"}, ["Store"]),
        (
            {"label": "Function", "min_degree": 2, "direction": "inbound", "name_pattern": "price"},
            ["round_price"],
        ),
        ({"max_degree": 0, "file_pattern": "shop/money"}, ["never_used"]),
        ({"label": "Function", "name_pattern": "^(main|buy)$", "exclude_entry_points": True}, ["buy"]),
        ({"query": "tax", "include_tests": False, "name_pattern": "tax"}, ["add_tax"]),
        ({"semantic_query": ["round to cents"], "limit": 1}, ["round_price"]),
        ({"query": 'AND "OR* (', "label": "Class"}, []),
    ],
)
def test_search_filters(shop, arguments, expected):
    assert found(shop, **arguments) == expected


def test_search_pages_with_a_true_total(shop):
    everything = found(shop, label="Function")
    answer = shop.call("search_graph", label="Function", limit=3, offset=2)
    assert (answer.data["total"], titles(answer.data["results"])) == (len(everything), everything[2:5])
    assert "offset=5" in answer.text


def test_search_details(shop, refusal):
    data = shop.call(
        "search_graph", name_pattern="^discount", fields=["complexity"], include_connected=True
    ).data
    assert data["results"][0]["symbol"]["metadata"] == {"complexity": 2}
    assert "shop/orders/checkout.py:6-8 total" in data["results"][0]["connected"]
    assert shop.call("search_graph", name_pattern="^buy", detail="ids").text.endswith(
        "\nproject.client.buy.buy"
    )
    assert "complexity" in refusal(shop, "search_graph", fields=["colour"]).message
    assert "not a valid regex" in refusal(shop, "search_graph", name_pattern="(").message


def test_search_and_read(shop):
    data = shop.call("search_and_read_symbols", query="order", label="Function", read_limit=2).data
    assert ["order" in one["source"] for one in data["results"]] == [True, True]
    assert len(data["unread"]) == data["total"] - 2


def test_a_file_is_outlined_with_signatures(shop):
    assert shop.call("code_map", path="shop/store/base.py").text.split("\n") == [
        "shop/store/base.py (16 lines)",
        " external: json",
        " 3 RETRIES = 3",
        " 6-16 class Store",
        "  9-10 def __init__(self, path)",
        "  12-13 def save(self, order)",
        "  15-16 def encode(self, order)",
    ]


@pytest.mark.parametrize("budget", [50, 70, 120, 200])
def test_a_map_keeps_to_its_budget_and_marks_the_cut(shop, budget):
    answer = shop.call("code_map", max_tokens=budget)
    assert estimate_tokens(answer.text) <= budget
    assert answer.data["omitted_symbols"] and "max_tokens" in answer.text


def test_a_cut_map_keeps_the_central_symbols(shop):
    text = shop.call("code_map", path="shop", max_tokens=150).text
    assert "class Store" in text and "never_used" not in text


def test_a_document_is_outlined_by_headings_and_a_missing_path_is_explained(shop, refusal):
    (file,) = shop.call("code_map", path="README.md").data["files"]
    assert titles(file["symbols"])[0] == "Shop"
    assert "binary" in refusal(shop, "code_map", path="logo.png").message
    assert "shop/store/base.py" in refusal(shop, "code_map", path="shop/store/bass.py").message


def test_the_aspects_that_list(shop):
    assert aspect(shop, "languages")[0]["language"] == "python"
    assert {"label": "Class", "count": 2} in aspect(shop, "structure")
    assert [one["name"] for one in aspect(shop, "entry_points")] == ["main"]
    assert aspect(shop, "hotspots")[0]["name"] == "round_price"
    assert [one["package"] for one in aspect(shop, "dependencies")] == ["flask", "requests", "json"]
    assert [one["package"] for one in aspect(shop, "dependencies", path="client")] == ["requests"]
    assert {"shop/money/", "shop/orders/"} <= {one["name"] for one in aspect(shop, "packages")}
    assert {"path": "client", "total_files": 1, "files": ["buy.py"]} in aspect(shop, "file_tree")


def test_the_aspects_that_relate(shop):
    assert ("shop/web/", "shop/orders/") in {(one["from"], one["to"]) for one in aspect(shop, "boundaries")}
    layers = [one["packages"] for one in aspect(shop, "layers")]
    assert layers == [["shop/web/"], ["shop/orders/"], ["shop/money/", "shop/store/"]]
    loop = ["shop/orders/echo.py", "shop/orders/loop.py"]
    assert loop in [sorted(one["files"]) for one in aspect(shop, "clusters")]
    imports, calls = aspect(shop, "cycles")
    assert imports["members"] == loop and calls["example"][1:] == ["ping", "pong"]


def test_all_aspects_come_together_and_a_cut_is_marked(shop):
    answer = shop.call("get_architecture", aspects=["all"], limit=1)
    assert len(answer.data["aspects"]) == 12
    assert 'more: aspects=["packages"]' in answer.text
    assert "\nEntry points" in answer.text


def test_the_schema_counts_what_queries_find(shop):
    schema = shop.call("get_graph_schema").data
    counts = dict(shop.call("query_graph", query="MATCH ()-[e]->() RETURN type(e), count(*)").data["rows"])
    assert {one["type"]: one["count"] for one in schema["edge_types"] if one["count"]} == counts
    every_property = ", ".join(f"n.{name}" for name in schema["node_properties"])
    assert shop.call("query_graph", query=f"MATCH (n {{name: 'total'}}) RETURN {every_property}").data["rows"]


def test_components_of_a_long_chain_that_ends_in_a_cycle():
    ((members, _),) = cyclic_groups([*((n, n + 1) for n in range(3000)), (3000, 2999)])
    assert members == [2999, 3000]


def test_the_lightest_edge_of_a_cycle_does_not_count_for_levels():
    assert levels(["ab", "bc", "ac", "ca", "dc"]) == {"a": 2, "b": 1, "c": 0, "d": 1}


def test_two_triangles_joined_by_one_edge_are_two_communities():
    edges = ["ab", "bc", "ca", "cx", "xy", "yz", "zx"]
    assert sorted(map(sorted, communities({tuple(edge): 1 for edge in edges}))) == [list("abc"), list("xyz")]
