import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxdeck.engine.api.structure import error_position
from ctxdeck.engine.errors import EngineError
from tests.graph_tools.shop import SHOP

MANY = "".join(f"def f{n}():\n    f{(n + 1) % 250}()\n    f{(n * 7 + 3) % 250}()\n" for n in range(250))
IN_PRICES = "(f:Function {file_path: 'shop/money/prices.py'})"


@pytest.fixture(scope="module")
def shop(shared_engine):
    return shared_engine({**SHOP, "many.py": MANY})[1]


def rows(client, query, **more):
    return client.call("query_graph", query=query, **more).data["rows"]


def test_counts_are_taken_before_any_limit(shop):
    assert rows(shop, "MATCH (f:Function) WHERE f.file_path = 'many.py' RETURN count(*)", max_rows=5) == [
        [250]
    ]


def test_truncation_is_reported_and_only_when_it_happens(shop):
    query = "MATCH (f:Function {file_path: 'many.py'}) RETURN f.name AS name"
    cut = shop.call("query_graph", query=query, max_rows=249)
    assert (cut.data["columns"], len(cut.data["rows"]), cut.data["truncated"]) == (["name"], 249, True)
    assert "truncated" in cut.text
    assert not shop.call("query_graph", query=query, max_rows=250).data["truncated"]


def test_a_long_text_is_cut_with_a_mark_and_the_data_is_whole(shop):
    answer = shop.call("query_graph", query="MATCH (a {file_path: 'many.py'})-[:CALLS]->(b) RETURN a, b")
    assert len(answer.data["rows"]) == 500 and len(answer.text) < 10_200 and "of 500 rows" in answer.text


def test_a_walk_over_cycles_ends(shop):
    assert rows(shop, "MATCH ({name: 'ping'})-[:CALLS*1..9]->(b) RETURN b.name ORDER BY b.name") == [
        ["ping"],
        ["pong"],
    ]
    assert rows(shop, "MATCH ({name: 'f0'})-[:CALLS*]->(b) RETURN count(b)") == [[250]]


def test_an_optional_match_over_the_whole_graph_keeps_every_node(shop):
    ((nodes,),) = rows(shop, "MATCH (n) RETURN count(n)")
    assert rows(shop, "MATCH (n) OPTIONAL MATCH (n)-[]-(m) RETURN count(DISTINCT n)") == [[nodes]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            "match (a)-[c:CALLS]->(:Function {name: 'total'}) where not a.is_test return a.name, c.line,"
            " c.confidence;",
            [["place_order", 12, "resolved"]],
        ),
        (
            "MATCH (b {name: 'Store'})<-[:INHERITS|IMPLEMENTS]-(c:Class|Interface) RETURN c.name",
            [["DiskStore"]],
        ),
        ("MATCH ({name: 'DiskStore'})-[:INHERITS]-(x) RETURN x.name", [["Store"]]),
        ("MATCH (a)-[r:CALLS*2]->({name: 'round_price'}) WHERE a.is_test = false RETURN a.name", [["total"]]),
        (
            "MATCH ({name: 'DiskStore'})-[:INHERITS*0..]->(c) RETURN c.name ORDER BY c.name",
            [["DiskStore"], ["Store"]],
        ),
        (
            "MATCH (a)-[:CALLS]->({name: 'round_price'})<-[:CALLS]-(b)"
            " RETURN a.name, b.name ORDER BY a.name LIMIT 1",
            [["add_tax", "discount"]],
        ),
        (
            "MATCH (a {name: 'total'}), (a)-->(b) MATCH (b)-[:CALLS]->(c) RETURN DISTINCT c.name",
            [["round_price"]],
        ),
        (f"MATCH {IN_PRICES} WHERE NOT (f)<-[:CALLS]-() RETURN f.name", [["never_used"]]),
        (
            f"MATCH {IN_PRICES} WHERE EXISTS {{ MATCH (f)<-[:CALLS]-(t) WHERE t.is_test }} RETURN f.name",
            [["add_tax"]],
        ),
        (
            f"MATCH {IN_PRICES} WHERE COUNT {{ (f)<-[:CALLS]-() }} = 1 AND size((f)-[:CALLS]->()) = 1"
            " RETURN f.name",
            [["discount"]],
        ),
        (
            f"MATCH {IN_PRICES} OPTIONAL MATCH (f)<-[:CALLS]-(t) WHERE t.is_test"
            " RETURN f.name, t.name ORDER BY f.name LIMIT 2",
            [["add_tax", "test_tax"], ["discount", None]],
        ),
        (
            f"MATCH {IN_PRICES} OPTIONAL MATCH (f)<-[:CALLS]-(c) WITH f, count(c) AS n WHERE n < 2"
            " RETURN f.name, n ORDER BY n DESC",
            [["discount", 1], ["never_used", 0]],
        ),
        (
            f"MATCH {IN_PRICES} WITH f ORDER BY f.name DESC SKIP 1 LIMIT 2 RETURN collect(f.name)",
            [[["never_used", "discount"]]],
        ),
        (
            f"MATCH {IN_PRICES} WITH collect(f) AS all_of UNWIND all_of AS g"
            " RETURN max(g.complexity), min(g.name), sum(g.param_count), avg(g.param_count)",
            [[2, "add_tax", 4, 1.0]],
        ),
        (f"MATCH {IN_PRICES} RETURN f.param_count, count(*) ORDER BY count(*) DESC LIMIT 1", [[1, 2]]),
        (
            f"MATCH {IN_PRICES} WHERE f.name STARTS WITH 'add' XOR f.name ENDS WITH 'x'"
            " RETURN count(*), collect(f), sum(f.lines)",
            [[0, [], 0]],
        ),
        (
            f"MATCH {IN_PRICES} WHERE f.name =~ '(?i)ROUND_\\w+' OR f.name =~ 'tax' RETURN f.name",
            [["round_price"]],
        ),
        (
            f"MATCH {IN_PRICES} WHERE f.docstring IS NOT NULL RETURN f.params, f.is_test, labels(f)[0]",
            [[["amount"], False, "Function"]],
        ),
        (
            f"MATCH {IN_PRICES} WHERE 'rate' IN f.params AND f.name IN ['add_tax', 'x'] RETURN f.name",
            [["add_tax"]],
        ),
        ("MATCH (f) WHERE any(d IN f.decorators WHERE d CONTAINS 'POST') RETURN f.name", [["create_order"]]),
        (
            "MATCH (n) WHERE n:Function AND n.recursive AND n.file_path <> 'many.py' RETURN n.name",
            [["countdown"]],
        ),
        (
            "MATCH (n {name: 'Store'}) RETURN n.name AS x UNION MATCH (n:Class) RETURN n.name AS x",
            [["DiskStore"], ["Store"]],
        ),
        ("RETURN 1 AS x UNION ALL RETURN 1 AS x", [[1], [1]]),
        ("UNWIND [2, null, 1] AS x RETURN x ORDER BY x", [[1], [2], [None]]),
        (
            "UNWIND [1, 2] AS x RETURN CASE x WHEN 1 THEN 'one' END, CASE WHEN x > 1 THEN true ELSE false END",
            [["one", False], [None, True]],
        ),
        (
            "RETURN 7 / 2, 7 % 4, -2 * (1 + 2), 'a' + 1, [1] + [2], null = null // note",
            [[3, 3, -6, "a1", [1, 2], None]],
        ),
        (
            "RETURN toUpper('é'), trim(' a '), substring('hello', 1, 3), replace('aba', 'a', 'c'),"
            " left('abc', 2), right('abc', 5)",
            [["É", "a", "ell", "cbc", "ab", "abc"]],
        ),
        (
            "RETURN toInteger('3'), toInteger('x'), toString(true), toBoolean('TRUE'), size('né'),"
            " reverse([1, 2]), coalesce(null, 2), last(split('a.b', '.'))",
            [[3, None, "true", True, 2, [2, 1], 2, "b"]],
        ),
        (
            "MATCH ({name: 'buy', label: 'Function'})<-[e:DEFINES]-() RETURN type(e), keys(e), properties(e)",
            [["DEFINES", ["type", "confidence"], {"type": "DEFINES", "confidence": "resolved"}]],
        ),
        ("""MATCH (n) WHERE n.name = "x'); DROP TABLE nodes; --" RETURN count(n) AS `"; --`""", [[0]]),
    ],
)
def test_queries(shop, query, expected):
    assert rows(shop, query) == expected


def test_a_node_comes_with_its_place(shop):
    answer = shop.call("query_graph", query="MATCH (n:Function {name: 'total'}) RETURN *")
    assert answer.data["rows"][0][0]["start_line"] == 6
    assert answer.text == "n\nshop/orders/checkout.py:6-8 total\n(1 row)"


def test_the_missed_graph_holds_what_was_not_indexed(shop):
    ((node, reason),) = rows(shop, "MATCH (f:File) RETURN f, f.reason", graph="missed")
    assert (node["file_path"], reason) == ("logo.png", "binary")


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("▸CREATE (n:Function)", "read-only"),
        ("MATCH (n) ▸SET n.name = 'x' RETURN n", "read-only"),
        ("MATCH (n)\n  ▸DETACH DELETE n", "read-only"),
        ("▸CALL db.labels()", "CALL is not supported"),
        ("MATCH (n:▸Funktion) RETURN n", "Did you mean `Function`"),
        ("MATCH ()-[:▸KNOWS]->() RETURN 1", "CALLS"),
        ("MATCH (n) RETURN n.▸nam", "Did you mean `name`"),
        ("MATCH (n) RETURN ▸m.name", "not defined"),
        ("MATCH (n) WITH n.name AS x RETURN ▸n", "In scope: x"),
        ("MATCH (n) WHERE n.name = ▸$name RETURN n", "Parameters"),
        ("MATCH ▸p = (a)-->(b) RETURN p", "Path variables"),
        ("MATCH (n) WHERE ▸count(n) > 1 RETURN n", "WITH"),
        ("MATCH (n) RETURN ▸n.lines + count(*)", "no single value"),
        ("MATCH (n) RETURN DISTINCT n.name ORDER BY ▸n.lines", "no single value"),
        ("MATCH (n) RETURN n.name ORDER BY ▸1", "not a constant"),
        ("MATCH (n) WHERE n.lines ▸> '3' RETURN n", "compares a number with text"),
        ("MATCH (a)-[r*1..2]->(b) RETURN size(▸r)", "has no value"),
        ("MATCH (n) RETURN ▸nodes(n)", "no function"),
        ("MATCH (a)-[▸*1..31]->(b) RETURN a", "at most 30"),
        ("MATCH (n) RETURN n LIMIT ▸-1", "whole number"),
        ("MATCH (n) WHERE n.name = ▸'x RETURN n", "never closed"),
        ("MATCH (n)▸", "RETURN"),
        ("MATCH (n) RETURN n.name ▸GROUP BY n.name", "no GROUP BY"),
    ],
)
def test_a_mistake_is_an_error_that_points_at_it(shop, refusal, query, words):
    before = query.partition("▸")[0]
    error = refusal(shop, "query_graph", query=query.replace("▸", ""))
    assert (error.code, words in error.message) == ("bad_query", True), error.message
    assert error_position(error.message) == (before.count("\n") + 1, len(before) - before.rfind("\n"))


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("RETURN " + "NOT " * 3000 + "true", "at most 50 levels"),
        ("WITH 1 AS x " * 60 + "RETURN x", "at most 50 clauses"),
        ("WITH 'ab' AS x " + "WITH x + x AS x " * 40 + "RETURN x", "too large"),
        ("WITH [1] AS x " + "WITH [x, x] AS x " * 40 + "RETURN x", "too large"),
        ("MATCH (a)" + "-->()" * 100 + " RETURN a", "too complex"),
        ("RETURN 'a' =~ '('", "not a valid regex"),
    ],
    ids=["nesting", "clauses", "text", "list", "joins", "regex"],
)
def test_limits(shop, refusal, query, words):
    assert words in refusal(shop, "query_graph", query=query).message


ATOMS = [
    "a",
    "e",
    "a.name",
    "a.lines",
    "a.params",
    "e.args",
    "1",
    "2.5",
    "'x'",
    "null",
    "true",
    "[]",
    "count(*)",
    "(a)-->()",
]
FORMS = [
    *(
        f"({{}} {operator} {{}})"
        for operator in ("+", "-", "/", "=", "<", "AND", "IN", "CONTAINS", "=~", "ENDS WITH")
    ),
    *(f"{name}({{}}, {{}})" for name in ("coalesce", "left", "split", "round")),
    *(
        f"{name}({{}})"
        for name in ("collect", "size", "head", "keys", "labels", "toInteger", "reverse", "max", "id")
    ),
    *("[{}, {}]", "{}[{}]", "({}).name", "CASE WHEN true THEN {} ELSE {} END", "any(x IN {} WHERE x = {})"),
]
EXPRESSIONS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=4,
)
QUERIES = st.builds(
    str.format,
    st.sampled_from(
        [
            "RETURN {}",
            "WITH a, e, {} AS x RETURN x ORDER BY {}",
            "UNWIND {} AS x RETURN x",
            "WHERE {} RETURN a",
        ]
    ),
    EXPRESSIONS,
    EXPRESSIONS,
).map("MATCH (a {name: 'total'})-[e:CALLS]->() ".__add__)
DAMAGED = st.builds(
    lambda query, at, noise: query[:at] + noise + query[at + 2 :],
    QUERIES,
    st.integers(0, 80),
    st.text(max_size=3),
)


@settings(max_examples=300)
@given(st.one_of(st.text(min_size=1), QUERIES, DAMAGED))
def test_any_input_gives_a_table_or_a_clear_error(shop, query):
    try:
        table = shop.call("query_graph", query=query).data
    except EngineError as error:
        assert error.code == "bad_query", error.message
    else:
        assert all(len(row) == len(table["columns"]) for row in table["rows"])
