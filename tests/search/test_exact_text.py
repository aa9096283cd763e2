import pytest

from ctxdeck.engine.search import grep
from tests.memory.inprocess import InProcess
from tests.support.searching import lines_with, refusal


def test_the_total_is_true_whatever_the_limit_and_the_rest_can_be_paged(shop):
    answer = shop.call("search_code", pattern="needle", limit=10)
    assert (answer.data["total"], len(answer.data["matches"]), answer.data["complete"]) == (300, 10, True)
    assert "290 more: pass offset=10" in answer.text
    assert answer.text.count("data/many.txt") == 1
    last = shop.call("search_code", pattern="needle", offset=295).data["matches"]
    assert [match["line"] for match in last] == [296, 297, 298, 299, 300]


@pytest.mark.parametrize(
    ("pattern", "more", "expected"),
    [
        ("2**number", {}, [("shop/backoff.py", 9)]),
        ("CONNECTIONERROR", {}, []),
        ("CONNECTIONERROR", {"ignore_case": True}, [("shop/backoff.py", 8)]),
        (r"^class \w+Gateway:$", {"regex": True}, [("shop/payments/gateway.py", 1)]),
        ("try:\n            return", {}, [("shop/backoff.py", 6)]),
        ("def close", {"file_pattern": "**/gate*.py"}, [("shop/payments/gateway.py", 6)]),
        ("def close", {"path_filter": r"ref\w+\.py$"}, [("shop/payments/refunds.py", 14)]),
        (
            "^$",
            {"regex": True, "file_pattern": "shop/backoff.py"},
            [("shop/backoff.py", 2), ("shop/backoff.py", 3)],
        ),
        ("%' OR '1'='1", {}, []),
    ],
)
def test_patterns_and_filters(shop, pattern, more, expected):
    assert lines_with(shop, pattern, **more) == expected


def test_a_match_names_its_enclosing_symbol_and_its_columns(shop):
    answer = shop.call("search_code", pattern="customs_surcharge", context=1)
    (match,) = answer.data["matches"]
    assert match["symbol"] == "quote_shipping"
    assert match["text"][match["start_column"] : match["end_column"]] == "customs_surcharge"
    assert [line.split()[0] for line in answer.text.split("\n")[2:]] == ["in", "39-", "40:", "41-"]


def test_a_method_of_a_small_class_is_named_too(shop):
    assert shop.call("search_code", pattern="shutdown").data["matches"][0]["symbol"] == "PaymentGateway.close"


def test_full_mode_gives_the_symbol_and_marks_a_cut(shop):
    whole = shop.call("search_code", pattern="customs_surcharge", mode="full").text
    assert "def quote_shipping" in whole
    assert "return total" in whole
    cut = shop.call("search_code", pattern="customs_surcharge", mode="full", max_symbol_lines=5).text
    assert "def quote_shipping" not in cut
    assert "full_output=true" in cut
    assert shop.call("search_code", pattern="needle", mode="files").text.endswith("data/many.txt (300)")


def test_a_runaway_regex_ends_at_the_deadline_and_says_so(shop, repo, monkeypatch):
    monkeypatch.setattr(grep, "DEADLINE_SECONDS", 0.2)
    repo.write("long.txt", "Nothing here repeats ten times.\n" * 20)
    with InProcess(repo) as engine:
        engine.call("reindex")
        answer = engine.call("search_code", pattern=r"(?s)(.|.)+(.)\2{9}[\d]$", regex=True)
    assert not answer.data["complete"]
    assert answer.text.startswith("At least")
    assert (
        "repeats too much" in refusal(shop, "search_code", pattern="((a{999}){999}){999}", regex=True).message
    )


def test_a_match_within_anothers_context_comes_under_its_own_symbol(shop):
    text = shop.call(
        "search_code", pattern="self.post|def close", regex=True, file_pattern="gateway.py", context=2
    ).text
    lines = text.split("\n")
    assert lines[lines.index(" in PaymentGateway.close :6-7") + 1].startswith("6: ")


def test_full_mode_gives_all_of_a_class_whose_method_matched_first(repo, client):
    repo.write("a.py", "class A:\n    size = 1\n\n    def fail(self):\n        pass\n\n    del fail\n")
    lines = client.call("search_code", pattern="fail", mode="full").text.split("\n")
    assert lines[2] == " in A :1-7"
    assert [line.split()[0] for line in lines[3:]] == ["1-", "2-", "4:", "5-", "7:"]
