import json

import pytest

from tests.graph_tools.shop import SHOP, titles

LONG = "def long():\n" + "".join(f"    step_{n} = {n}\n" for n in range(400))
WIDE = "class Wide:\n" + "".join(f"    def part_{n}(self):\n        return {n}\n\n" for n in range(90))
JAVA = """
    class Cart {
        Cart() {}
        void add(int count) {}
        void add(String name) {}
    }
"""


@pytest.fixture(scope="module")
def shop(shared_engine):
    return shared_engine({**SHOP, "big.py": LONG + WIDE + f"BLOB = '{'x ' * 6000}'\n", "Cart.java": JAVA})[1]


@pytest.mark.parametrize(
    "arguments",
    [
        {"name": "DiskStore.save"},
        {"name": "DiskStore::save"},
        {"name": "save()", "parent_class": "DiskStore"},
        {"name": "save", "file_path": "disk.py"},
        {"name": "shop/store/disk.py:6"},
        {"name": "shop/store/disk.py:5-6 DiskStore.save"},
        {"name": "shop/store/disk.py:1-2 DiskStore.save"},
        {"name": "shop/store/disk.py::save"},
        {"name": "shop.DiskStore.save"},
        {"qualified_name": "project.shop.store.disk.DiskStore.save"},
    ],
)
def test_a_symbol_can_be_named_in_many_ways(shop, arguments):
    answer = shop.call("read_symbol", arguments)
    assert answer.data["source"] == "    def save(self, order):\n        return self.encode(order)"
    assert answer.text.startswith("shop/store/disk.py:5-6 DiskStore.save\n5     def save")


def test_an_ambiguous_name_gives_no_source_but_candidates_that_can_be_passed_back(shop):
    data = shop.call("read_symbol", name="save").data
    assert (data["status"], data["source"]) == ("ambiguous", "")
    read = [shop.call("read_symbol", name=one["handle"]).data["symbol"] for one in data["candidates"]]
    assert [one["title"] for one in read] == ["Store.save", "DiskStore.save"]


def test_overloads_are_ambiguous_but_a_class_is_not_confused_with_its_constructor(shop):
    assert "(String name)" in shop.call("read_symbol", name="Cart.add").text
    assert shop.call("read_symbol", name="Cart.add").data["status"] == "ambiguous"
    assert shop.call("read_symbol", name="Cart").data["symbol"]["label"] == "Class"


def test_an_inherited_member_is_found_in_its_base(shop):
    assert shop.call("read_symbol", name="DiskStore.encode").data["symbol"]["title"] == "Store.encode"


def test_a_misspelt_name_gets_suggestions(shop):
    data = shop.call("read_symbol", name="round_prise").data
    assert (data["status"], data["suggestions"]) == ("not_found", ["round_price"])


def test_a_place_without_a_symbol_says_why(shop, refusal):
    assert "has lines 1-6" in refusal(shop, "read_symbol", name="shop/store/disk.py:70").message
    assert "has no symbols" in refusal(shop, "read_symbol", name="README.md:3").message
    assert shop.call("read_symbol", name="README.md").data["source"].startswith("# Shop")


def test_a_filter_that_rules_everything_out_says_where_the_name_is(shop):
    answer = shop.call("read_symbol", name="total", file_path="shop/money")
    assert answer.data["status"] == "not_found"
    assert "shop/orders/checkout.py:6-8 total" in answer.text


def test_neighbours_are_limited_and_the_cut_is_marked(shop):
    answer = shop.call("read_symbol", name="add_tax", neighbors="both", neighbor_limit=1)
    assert (titles(answer.data["callers"]), titles(answer.data["callees"])) == (["total"], ["round_price"])
    assert "[1 more" in answer.text


def test_a_long_symbol_is_cut_with_a_way_to_the_rest(shop):
    answer = shop.call("read_symbol", name="long", max_symbol_lines=10)
    assert answer.data["truncated"] and len(answer.data["source"].splitlines()) == 10
    rest = shop.call("expand_chunk", id=answer.text.rpartition('id="')[2].partition('"')[0]).data["source"]
    assert f"{answer.data['source']}\n{rest}\n" == LONG
    assert shop.call("read_symbol", name="long", full_output=True).data["source"] + "\n" == LONG


def test_one_long_line_is_cut_too(shop):
    answer = shop.call("read_symbol", name="BLOB")
    assert answer.data["truncated"] and len(answer.text) <= 10_000 and "full_output" in answer.text


def test_a_large_class_is_given_as_its_top_and_its_members(shop):
    text = shop.call("read_symbol", name="Wide").text
    assert "part_89" in text and "return 0" not in text


def test_one_bad_item_does_not_fail_a_batch(shop):
    symbols = ["total", "save", {"name": "total", "label": "Funktion"}, "nowhere.py:3", {"name": "RETRIES"}]
    results = shop.call("read_symbols", symbols=symbols).data["results"]
    assert [one["status"] for one in results] == ["ok", "ambiguous", "not_found", "not_found", "ok"]
    assert "Did you mean `Function`" in results[2]["error"]
    assert results[4]["source"] == "RETRIES = 3"


def test_a_batch_shares_one_budget_and_small_symbols_stay_whole(shop):
    answer = shop.call(
        "get_code_snippets", qualified_names=[*["project.big.long"] * 6, "project.shop.money.prices.add_tax"]
    )
    assert len(answer.text) <= 10_000
    assert [one["truncated"] for one in answer.data["results"]] == [True] * 6 + [False]


def test_a_batch_has_a_stated_limit(shop, refusal):
    assert "<= 50" in refusal(shop, "read_symbols", symbols=["total"] * 51).message


def test_a_snippet_by_qualified_name(shop):
    (candidate,) = shop.call("resolve_symbol", name="discount").data["candidates"]
    data = shop.call(
        "get_code_snippet", qualified_name=candidate["qualified_name"], include_neighbors=True
    ).data
    assert data["source"].startswith("def discount(amount):")
    assert titles(data["callers"]) == ["total", "all_discounts"]


def test_inspect_gives_the_body_or_only_the_signature(shop):
    assert "return round(amount, 2)" in shop.call("inspect", name="round_price").text
    text = shop.call("inspect", name="round_price", signature_only=True).text
    assert text == "shop/money/prices.py:1-3 round_price\ndef round_price(amount)\nRound to whole cents."


def test_metadata_is_left_out_unless_asked_for(shop):
    assert shop.call("read_symbol", name="discount").data["symbol"]["metadata"] == {}
    assert (
        shop.call("read_symbol", name="discount", include_metadata=True).data["symbol"]["metadata"][
            "complexity"
        ]
        == 2
    )


def test_a_path_cannot_lead_outside(shop, refusal):
    assert refusal(shop, "read_symbol", name="../other/a.py:1").code == "outside_project"
    assert refusal(shop, "code_map", path="..").code == "outside_project"


def test_the_core_tools_keep_to_their_share_of_the_schema(shop):
    names = {"read_symbol", "code_map", "trace_path", "detect_changes"}
    tools = [tool for tool in shop.call("agent_tools", tools="core").data["tools"] if tool["name"] in names]
    assert len(tools) == len(names)
    assert len(json.dumps(tools, separators=(",", ":"))) <= 2600
