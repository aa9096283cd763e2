import json

import pytest

from tests.graph_tools.shop import SHOP, titles

TRAPS = {
    "ui/queue.ts": "export class Queue {\n  take(n: number) { return n; }\n}\n",
    "ui/stream.ts": "import { take } from 'rxjs';\nexport function firstTwo() { return take(2); }\n",
    "cache.py": """
        class Cache:
            def get(self, key):
                return key

        def lookup(key):
            return {}.get(key)
    """,
    "jobs/alpha.py": "def run():\n    pass\n\ndef again():\n    run()\n",
    "wrap.py": "def enrol(f): ...\n\ndef route(rule):\n    def inner(f):\n        enrol(f)\n    return inner\n",
    "jobs/beta.py": "def run():\n    pass\n",
    "jobs/use.py": """
        from jobs.beta import run as start

        def helper():
            pass

        def aliased():
            start()

        def shadowed(helper):
            helper()
    """,
    "some/rather/deep/folders/far.py": "def one():\n    two()\ndef two():\n    pass\n",
    "Box.java": "class Box {\n Box() {}\n Box(int size) {}\n static Box make() { return new Box(1); }\n}\n",
    "hub.py": "def hub():\n    pass\n" + "".join(f"def user_{n}():\n    hub()\n" for n in range(130)),
}


@pytest.fixture(scope="module")
def shop(shared_engine):
    return shared_engine({**SHOP, **TRAPS})[1]


def callers(client, name, **more):
    return client.call("trace_path", function_name=name, direction="inbound", **more).data["callers"]


@pytest.mark.parametrize("name", ["Queue.take", "Cache.get"])
def test_a_library_call_is_not_bound_to_our_symbol_of_that_name(shop, name):
    answer = shop.call("trace_path", function_name=name, direction="inbound")
    assert answer.data["callers"] == []
    assert "0 callers\nOther lines with `" in answer.text and not answer.data["possible_uses"]


def test_a_parameter_of_the_same_name_is_counted_and_not_listed(shop):
    answer = shop.call("trace_path", function_name="helper", direction="inbound")
    assert (answer.data["callers"], answer.data["unresolved_calls"]) == ([], 1)
    assert "0 callers\nOther lines with `helper` (search_code): 2 for something else." in answer.text


def test_two_functions_of_one_name_are_candidates_with_callers_of_their_own(shop):
    data = shop.call("trace_path", function_name="run").data
    assert data["status"] == "ambiguous"
    assert [titles(callers(shop, one["handle"])) for one in data["candidates"]] == [["again"], ["aliased"]]


@pytest.mark.parametrize(
    ("arguments", "valid"),
    [
        ({"direction": "sideways"}, "inbound"),
        ({"mode": "magic"}, "data_flow"),
        ({"edge_types": ["KNOWS"]}, "INHERITS"),
    ],
)
def test_a_bad_argument_names_the_valid_ones(shop, refusal, arguments, valid):
    assert valid in refusal(shop, "trace_path", function_name="total", **arguments).message


def test_the_tree_in_both_directions(shop):
    assert shop.call("trace_path", function_name="total").text.split("\n") == [
        "shop/orders/checkout.py:6-8 total",
        "1 caller, 1 more within depth 3; 1 in tests not shown (include_tests=true)",
        " shop/orders/checkout.py:12 place_order",
        "  shop/web/views.py:10 create_order",
        "2 callees, 1 more within depth 3",
        " shop/money/prices.py:10-13 discount @7",
        "  shop/money/prices.py:1-3 round_price @12",
        " shop/money/prices.py:6-7 add_tax @8",
    ]


def test_depth_tests_exclusions_and_risk(shop):
    assert titles(callers(shop, "total", depth=1, include_tests=True)) == ["place_order", "test_total"]
    assert titles(callers(shop, "total", exclude_paths=["shop/web"])) == ["place_order"]
    assert [step["risk"] for step in callers(shop, "total", risk_labels=True)] == ["critical", "high"]


def test_a_long_path_is_spelt_out_once_and_its_short_form_is_accepted(shop):
    text = shop.call("trace_path", function_name="one", direction="outbound").text
    assert text == "some/rather/deep/folders/far.py:1-2 one\n1 callee\n far.py:3-4 two @2"
    assert shop.call("read_symbol", name="far.py:3-4 two").data["status"] == "ok"


def test_a_callee_says_that_it_is_overridden(shop):
    assert "Store.save @12 [1 override]" in shop.call("trace_path", function_name="place_order").text


def test_cycles_end(shop):
    assert titles(callers(shop, "ping", depth=10)) == ["pong"]
    assert titles(callers(shop, "countdown", depth=10)) == ["countdown"]


def test_a_call_to_a_base_method_may_reach_an_override(shop):
    (step,) = callers(shop, "DiskStore.save", depth=1)
    assert (step["symbol"]["name"], step["via"], step["confidence"]) == (
        "place_order",
        "Store.save",
        "guessed",
    )


def test_constructing_a_subclass_calls_the_inherited_constructor(shop):
    (step,) = callers(shop, "Store.__init__", depth=1)
    assert (step["symbol"]["name"], step["via"]) == ("open_store", "DiskStore")


def test_a_call_to_a_class_is_only_a_guess_for_one_of_its_constructors(shop):
    assert [step["confidence"] for step in callers(shop, "Box.java:2")] == ["guessed"]
    assert [step["confidence"] for step in callers(shop, "Box")] == ["resolved"]


def test_other_edge_types(shop):
    assert titles(callers(shop, "Store", edge_types=["inherits"])) == ["DiskStore"]


def test_pages_cover_every_caller_once(shop):
    answer = shop.call("trace_path", function_name="hub", direction="inbound")
    assert answer.data["truncated"] and "130 callers" in answer.text and "cursor=100" in answer.text
    both_pages = titles(answer.data["callers"] + callers(shop, "hub", cursor=100))
    assert both_pages == [f"user_{n}" for n in range(130)]


def test_data_flow_names_the_parameter_that_each_argument_fills(shop):
    data = shop.call(
        "trace_path", function_name="total", direction="outbound", mode="data_flow", depth=1
    ).data
    assert [step["arguments"] for step in data["callees"]] == [
        ["(amount=price)"],
        ["(net=reduced, rate=tax_rate)"],
    ]


def test_one_parameter_is_followed_down_and_up(shop, refusal):
    data = shop.call(
        "trace_path", function_name="total", direction="outbound", parameter_name="tax_rate"
    ).data
    assert titles(data["callees"]) == ["add_tax", "round_price"]
    up = callers(shop, "total", mode="data_flow", parameter_name="price")
    assert [step["arguments"] for step in up] == [["(price=price)"], ["(price=10)"]]
    assert titles(callers(shop, "total", parameter_name="tax_rate")) == ["place_order"]
    assert (
        "price, tax_rate" in refusal(shop, "trace_path", function_name="total", parameter_name="cost").message
    )


def test_evidence_and_json(shop):
    assert (
        "| reduced = discount(price)"
        in shop.call("trace_path", function_name="total", include_evidence=True).text
    )
    answer = shop.call("trace_path", function_name="total", format="json")
    assert json.loads(answer.text) == answer.data


def test_related_code_puts_hubs_first(shop):
    related = shop.call("related_context", id="add_tax").data["related"]
    assert {(one["symbol"]["name"], one["relation"]) for one in related} == {
        ("round_price", "callee"),
        ("total", "caller"),
    }
    around = shop.call("related_context", id="user_7", depth=2).data["related"]
    assert around[0]["symbol"]["name"] == "hub" and around[0]["centrality"] > around[1]["centrality"]


def test_related_code_takes_a_hit_or_a_file(shop):
    hit = shop.call("context_search", query="round_price").data["hits"][0]
    assert shop.call("related_context", id=hit["id"]).data["symbol"]["name"] == "round_price"
    related = shop.call("related_context", id="shop/store/disk.py").data["related"]
    assert {"base", "imported", "importer", "caller"} <= {one["relation"] for one in related}


def test_a_decorator_names_what_its_inner_function_calls(shop):
    text = shop.call("trace_path", function_name="route", direction="outbound").text
    assert "inner @6 [passed as a value]\n  wrap.py:1 enrol @5\nIts inner functions call enrol." in text
