import pytest

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.tokens import estimate_tokens
from tests.savings.library import FILES, NOISY_OUTPUT, hooked, own_call, search

TEXT = FILES["billing.py"]


def calls(use):
    return {one["name"]: one["calls"] for one in use["kinds"] if one["calls"]}


def test_each_call_falls_into_one_kind_and_the_kinds_add_up(engine):
    hooked(engine)
    engine.call("agent_tools", session="s")
    schemas = engine.call("agent_tools", session="s").data["tokens"]
    answer = search(engine, "shipping.py").text
    own_call(engine, "Bash", output="billing.py:1", command="grep -rn refund . | head")
    own_call(engine, "Bash", output="def", command="sed -n 1,5p billing.py")
    own_call(engine, "Bash", output="def", command="sed -n 6,9p billing.py")
    own_call(engine, "Read", output=TEXT, file_path="billing.py")
    own_call(engine, "Bash", output="def", command="head billing.py")
    own_call(engine, "Edit", output="done", file_path="billing.py")
    own_call(engine, "Read", output=TEXT, file_path="billing.py")
    own_call(engine, "Bash", output=NOISY_OUTPUT, command="make test")
    use = engine.call("token_use").data
    assert calls(use) == {
        "reads": 4,
        "repeated_reads": 1,
        "searches": 1,
        "commands": 1,
        "other_tools": 1,
        "answers": 1,
        "fixed": 1,
    }
    outputs = [answer, "billing.py:1", "def", "def", "def", TEXT, TEXT, "done", NOISY_OUTPUT]
    assert (
        use["tokens"]
        == sum(one["tokens"] for one in use["kinds"])
        == schemas + sum(map(estimate_tokens, outputs))
    )
    assert use["calls"][0]["summary"] == "make test"
    repeated = engine.call("token_use", session_id="s", group="repeated_reads").data["calls"]
    assert [one["summary"] for one in repeated] == ["head billing.py"]


def test_a_search_is_enough_unless_a_file_of_its_answer_is_read_before_an_edit(engine):
    for path, then in (("billing.py", ["Read"]), ("shipping.py", ["Edit", "Read"]), ("accounts.py", [])):
        hooked(engine)
        search(engine, path)
        for tool in then:
            own_call(engine, tool, file_path=path)
    answer = engine.call("token_use", group="not_enough")
    assert (answer.data["enough"], answer.data["searches"]) == (2, 3)
    assert [one["query"] for one in answer.data["calls"]] == ["refund_invoice item"]
    assert "2 of 3 searches needed no further read" in answer.text


def test_nothing_is_claimed_of_reads_that_are_not_reported(engine):
    assert engine.call("token_use").text == "No session is recorded yet."
    search(engine)
    answer = engine.call("token_use")
    assert answer.data["searches"] == 0
    assert "does not report" in answer.text
    with pytest.raises(EngineError, match="nobody"):
        engine.call("token_use", session_id="nobody")


def test_a_setting_is_named_only_where_it_would_help(own_engine, configure):
    own_call(own_engine, "Bash", output=NOISY_OUTPUT * 3, command="make test")
    assert "`" not in own_engine.call("token_use").text
    configure('[context]\ncompact_output = false\n[tools]\nset = "all"')
    text = own_engine.call("token_use").text
    assert "context.compact_output" in text
    assert "tools.set" in text
