"""Every line that holds a name is shown as a use, listed as a possible one, or counted."""

import re

import pytest

FILES = {
    "shop/__init__.py": "from shop.mail import send_receipt as notify\n",
    "shop/mail.py": '''
        LIMIT = 3

        class MailError(Exception):
            pass

        class Outbox:
            def flush_queue(self):
                raise MailError()

            def get(self, key):
                return key

        def send_receipt(order):
            """Unlike render_badge, it sends."""
            return LIMIT

        def render_badge():
            pass

        def forgotten_helper():
            pass

        def run_nightly():
            pass
    ''',
    "shop/use.py": """
        from shop.mail import LIMIT, MailError, Outbox

        def attempt(box: Outbox):
            try:
                box.get(LIMIT)
            except MailError:
                print("could not render_badge today")  # render_badge is slow

        def by_name(box):
            return getattr(box, "flush_queue")
    """,
    "shop/far.py": "def lookup(table):\n    return table.get(1)\n",
    "shop/other.py": "def lookup():\n    pass\n\nlookup()\n",
    "templates/card.html": "<p>{{ render_badge() }}</p>\n",
    "jobs.yaml": "task: shop.mail.run_nightly\n",
    "README.md": "Call `render_badge`.\n",
    "web/badge.js": "export function render_badge() {}\nexport function unusedWidget() {}\n",
    "web/vendor.min.js": "unusedWidget()",
}
UNUSED = {"label": "Function", "direction": "inbound", "max_degree": 0, "file_pattern": "shop/mail.py"}


@pytest.fixture(scope="module")
def client(shared_engine):
    return shared_engine(FILES)[1]


def inbound(client, name, **more):
    return client.call("trace_path", function_name=name, direction="inbound", depth=1, **more)


def places(uses):
    return [f"{use['path']}:{use['line']}" for use in uses]


@pytest.mark.parametrize(
    ("name", "possible", "counted"),
    [
        (
            "shop.mail.render_badge",
            ["templates/card.html:1"],
            {"strings": 1, "comments": 1, "docs": 1, "other_files": 1},
        ),
        ("run_nightly", ["jobs.yaml:1"], {}),
        ("flush_queue", ["shop/use.py:10"], {}),
        ("Outbox.get", [], {"unknown_receivers": 1}),
        ("shop.far.lookup", [], {"other_symbols": 2}),
        ("forgotten_helper", [], {}),
    ],
)
def test_mentions_are_listed_or_counted(client, name, possible, counted):
    data = inbound(client, name).data
    assert (places(data["possible_uses"]), data["other_mentions"]) == (possible, counted)


@pytest.mark.parametrize(
    "name", ["LIMIT", "MailError", "Outbox", "send_receipt", "Outbox.get", "shop.mail.render_badge"]
)
def test_the_parts_add_up_to_the_lines_that_hold_the_word(client, name):
    data, word = inbound(client, name).data, re.compile(rf"\b{name.rpartition('.')[2]}\b")
    lines = sum(bool(word.search(line)) for text in FILES.values() for line in text.split("\n"))
    calls = [f"{step['path']}:{line}" for step in data["callers"] for line in step["lines"]]
    shown = {*calls, *places(data["uses"]), *places(data["possible_uses"])}
    assert 1 + len(shown) + sum(data["other_mentions"].values()) == lines


def test_none_is_said_only_with_what_was_not_searched(client):
    assert inbound(client, "forgotten_helper").text.endswith(
        "0 callers\n`forgotten_helper` occurs nowhere else."
    )
    assert (
        "Not searched, since the index skips them: web/vendor.min.js." in inbound(client, "unusedWidget").text
    )
    assert "1 possible use" in client.call("read_symbol", name="run_nightly", neighbors="callers").text


def test_a_search_for_unused_code_marks_what_may_be_used(client):
    results = client.call("search_graph", UNUSED).data["results"]
    doubts = {one["symbol"]["name"]: one["doubt"] for one in results}
    assert doubts["forgotten_helper"] == "" and doubts["run_nightly"] == "possible use at jobs.yaml:1"


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (f:Function) WHERE NOT (f)<-[:CALLS]-() RETURN f",
        "MATCH (f:Function) WHERE NOT EXISTS { ()-[:CALLS]->(f) } RETURN f.name, f.file_path",
        "MATCH (f:Function) WHERE f.in_degree = 0 RETURN f.qualified_name",
        "MATCH (f:Function) OPTIONAL MATCH (f)<-[:CALLS]-(c) WITH f, count(c) AS n WHERE n < 1 RETURN f",
        "MATCH (f:Function) OPTIONAL MATCH (f)<-[:CALLS]-(c) WITH f, c WHERE c IS NULL RETURN f.name",
    ],
)
def test_so_does_a_cypher_query_for_it(client, query):
    assert "run_nightly ? possible use at jobs.yaml:1" in client.call("query_graph", query=query).text


def test_other_queries_get_no_such_note(client):
    query = "MATCH (f:Function)<-[:CALLS]-(c) WHERE NOT c.is_test AND f.param_count = 0 RETURN f"
    assert client.call("query_graph", query=query).text.endswith("(1 row)")


def test_uses_are_given_by_kind(client):
    assert inbound(client, "MailError").text.split("\n")[1:] == [
        "1 caller",
        " shop/mail.py:8 Outbox.flush_queue [raise]",
        "2 other uses in 1 file",
        " catch (1):",
        "  shop/use.py:6 attempt",
        " import (1):",
        "  shop/use.py:1",
    ]
    assert [(use["kind"], use["symbol"]) for use in inbound(client, "LIMIT").data["uses"]] == [
        ("read", "send_receipt"),
        ("read", "attempt"),
        ("import", "(module)"),
    ]


@pytest.mark.parametrize("name", ["notify", "shop.notify"])
def test_an_export_alias_leads_to_its_symbol(client, name):
    assert inbound(client, name).data["symbol"]["name"] == "send_receipt"
