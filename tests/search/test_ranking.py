import os
import time

import pytest

from tests.support.searching import hit_paths, hits, refusal

TRACE = """Traceback (most recent call last):
  File "/srv/venv/lib/python3.11/site-packages/celery/shipping.py", line 3, in run
  File "/srv/app/shop/payments/refunds.py", line 12, in issue_refund
  File "/srv/app/shop/payments/gateway.py", line 7, in close
AttributeError: 'NoneType' object has no attribute 'frob'"""


@pytest.mark.parametrize(
    ("query", "path", "symbol"),
    [
        ("how is a refund issued", "shop/payments/refunds.py", "RefundProcessor"),
        ("addItemToCart", "web/cart.ts", "addItemToCart"),
        ("add_item_to_cart", "web/cart.ts", "addItemToCart"),
        ("add-item-to-cart", "web/cart.ts", "addItemToCart"),
        ("ADDITEMTOCART", "web/cart.ts", "addItemToCart"),
        ("add item to cart", "web/cart.ts", "addItemToCart"),
        ("`reverseCharge()`", "shop/payments/gateway.py", "PaymentGateway.reverse_charge"),
        ("PaymentGateway.close", "shop/payments/gateway.py", "PaymentGateway"),
        ("RefundProcessor::close", "shop/payments/refunds.py", "RefundProcessor"),
        ("qoute_shipping", "shop/shipping.py", "quote_shipping"),
        ("paymnet gatway", "shop/payments/gateway.py", "PaymentGateway"),
        ("fix item.add dropping the cart", "web/cart.ts", "addItemToCart"),
        ("undo a charge with the card network", "shop/payments/gateway.py", "PaymentGateway"),
        ("changelog entry about the card network", "CHANGELOG.md", "1.1"),
        ("payments/gateway", "shop/payments/gateway.py", "PaymentGateway"),
        ("payments/gateway.py", "shop/payments/gateway.py", "PaymentGateway"),
        ("test_refunds.py", "tests/test_refunds.py", ""),
        ("shop/inventory.py:8", "shop/inventory.py", "undo"),
        ("at addItemToCart (C:\\build\\web\\cart.ts:2:10)", "web/cart.ts", "addItemToCart"),
        (TRACE, "shop/payments/gateway.py", "PaymentGateway"),
        (
            "ValueError: refund of 120 exceeds the captured total for order 77",
            "shop/payments/refunds.py",
            "Refund",
        ),
        ("库存", "shop/inventory.py", "check"),
        ("如何检查库存", "shop/inventory.py", "check"),
        ("注文のキャンセル", "shop/inventory.py", "undo"),
        ("tests for issuing a refund", "tests/test_refunds.py", "test_refund"),
        ("where is the refund tested", "tests/test_refunds.py", "test_refund"),
        ("make_sample_order", "tests/test_refunds.py", "make_sample_order"),
        ("documentation on issuing a refund", "docs/refunds.md", "Refunds > Issuing"),
        ("issue a refund above the order total in many.txt", "shop/payments/refunds.py", "Refund"),
        ("issue_refund issue_money RefundLedger amount exceeds total", "shop/payments/refunds.py", "Refund"),
        ("cooling-off period under consumer law", "docs/refunds.md", "Refunds > Legal"),
    ],
    ids=lambda value: value[:24],
)
def test_the_first_hit_is_the_right_one(shop, query, path, symbol):
    answer = shop.call("context_search", query=query).data
    top = answer["hits"][0]
    assert (top["path"], top["symbol"][: len(symbol)]) == (path, symbol)
    assert answer["confidence"] != "low"


def test_a_plain_word_among_many_is_not_corrected_to_a_distant_one(shop):
    assert "read proccesser as processor" in shop.call("context_search", query="refund proccesser").text
    wordy = "issue a refund through the payment gateway for an order, as its proccesser does"
    assert "[read " not in shop.call("context_search", query=wordy).text
    wordy = "issue a refund through the payment gateway for an {}"
    assert "[read " not in shop.call("context_search", query=wordy.format("border")).text
    assert "read odrer as order" in shop.call("context_search", query=wordy.format("odrer")).text


def test_a_trace_lists_its_frames_innermost_first_and_not_a_librarys_namesake(shop):
    assert list(dict.fromkeys(hit_paths(shop, TRACE)))[:2] == [
        "shop/payments/gateway.py",
        "shop/payments/refunds.py",
    ]


@pytest.mark.parametrize(
    ("filters", "paths"),
    [
        ({"kind": "tests"}, {"tests/test_refunds.py"}),
        ({"kind": "docs"}, {"docs/refunds.md"}),
        ({"kind": "code"}, {"shop/payments/refunds.py", "web/cart.ts"}),
        ({"language": "TS"}, {"web/cart.ts"}),
        ({"path": "shop/payments/"}, {"shop/payments/refunds.py"}),
        ({"path": "payments"}, {"shop/payments/refunds.py"}),
        ({"path": "*.{md,ts}"}, {"docs/refunds.md", "web/cart.ts"}),
        ({"path": "nowhere"}, set()),
    ],
)
@pytest.mark.parametrize("ranking", ["signals", "rrf"])
def test_filters_narrow_the_hits(shop, filters, paths, ranking):
    assert set(hit_paths(shop, "refund cart", ranking=ranking, **filters)) == paths


def test_an_unknown_language_gets_a_suggestion(shop):
    assert (
        "Did you mean `python`?" in refusal(shop, "context_search", query="refund", language="pyhton").message
    )


@pytest.mark.parametrize("ranking", ["signals", "rrf"])
def test_each_hits_signals_add_up_to_its_points(shop, ranking):
    found = hits(shop, "total of the order", explain=True, ranking=ranking)
    assert len(found) > 2
    assert [hit["score"] for hit in found] == sorted((hit["score"] for hit in found), reverse=True)
    for hit in found:
        assert sum(signal["contribution"] for signal in hit["signals"]) == pytest.approx(
            hit["points"], abs=0.01
        )


@pytest.mark.parametrize(
    "query",
    ["how do I autoscale kubernetes pods with helm", "issue_refund_quickly", "ShippingGateway", "?!", "the"],
)
def test_what_is_not_there_gets_low_and_says_so(shop, query):
    answer = shop.call("context_search", query=query)
    assert answer.data["confidence"] == "low"
    assert "no good match" in answer.text


@pytest.mark.parametrize(
    "query",
    ['" OR 1=1 --', "a AND NOT (b*", "[/b] \x1b[0m \\", "é" * 19_000, "a." * 9000, "/" * 9000],
    ids=len,
)
def test_any_text_is_a_query(shop, query):
    assert shop.call("context_search", query=query).data["confidence"] in ("high", "medium", "low")


def test_recency_breaks_a_tie_and_no_more(repo, client):
    def age(path, days):
        os.utime(repo / path, (0, time.time() - days * 86400))

    for name in ("a", "b"):
        repo.write(f"{name}/cache.py", "def evict_entries():\n    pass\n")
    repo.write("c/other.py", "def tidy():\n    evict_entries()\n")
    age("a/cache.py", 400)
    age("b/cache.py", 20)
    assert hit_paths(client, "evict_entries") == ["b/cache.py", "a/cache.py", "c/other.py"]
    age("a/cache.py", 2)
    assert hit_paths(client, "evict_entries") == ["a/cache.py", "b/cache.py", "c/other.py"]
