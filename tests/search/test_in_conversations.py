"""What search does for a conversation whose events reach the engine."""

import itertools

import pytest

from ctxdeck.engine.tokens import estimate_tokens
from tests.search.shop import SHOP

CODE = "time.sleep(2**number)"
_numbers = itertools.count()


class Agent:
    def __init__(self, engine, client, **start):
        self.engine, self.session, self.origin = engine, f"s{next(_numbers)}", {"client": client}
        self.event("start", **start)

    def event(self, event, **more):
        return self.engine.call(
            "agent_event", event=event, session=self.session, origin=self.origin, **more
        ).text

    def call(self, tool, announced=True, **arguments):
        use = {"id": f"call{next(_numbers)}", "tool": tool}
        if announced:
            self.event("before_tool", use=use)
        return self.engine.call(
            tool, arguments, session=self.session, origin={**self.origin, "call_id": use["id"]}
        ).text

    def search(self, **more):
        return self.call("context_search", query="attempt_repeatedly", **more)

    def grep(self, output, tool="Bash", **arguments):
        return self.event("tool", use={"id": "", "tool": tool, "arguments": arguments, "output": output})


@pytest.fixture(scope="module")
def project(shared_engine):
    many = "".join(f"def handler_number_{n}(x):\n    marker(x)\n    return x\n" for n in range(60))
    repo, engine = shared_engine({**SHOP, "shop/many.py": many})
    engine.call("reindex")
    return repo, engine


@pytest.mark.parametrize("client", ["claude-code", "codex", "pi"])
def test_code_is_sent_once_until_the_context_may_have_lost_it(project, client):
    agent = Agent(project[1], client)
    assert CODE in agent.search()
    again = agent.search()
    assert CODE not in again
    assert "shop/backoff.py:4-9 attempt_repeatedly" in again
    assert "(sent earlier, unchanged)" in again
    assert CODE in agent.call("expand_chunk", id="attempt_repeatedly")
    assert CODE in Agent(project[1], client, subagent_of=agent.session).search()
    agent.event("compacted")
    assert CODE in agent.search()
    agent.event("start", resumed=True)
    assert CODE in agent.search()


def test_code_is_sent_again_after_an_edit_or_a_prune(project):
    repo, engine = project
    agent = Agent(engine, "pi")
    agent.call("read_symbol", name="attempt_repeatedly")
    assert CODE not in agent.search()
    repo.write("shop/backoff.py", (repo / "shop/backoff.py").read_text().replace("tries=5", "tries=6"))
    assert CODE in agent.search()
    turns = [{"calls": [{"id": one, "tool": "read_symbol", "output": "x"}]} for one in "ab"]
    assert engine.call("prune_plan", turns=turns, resumed=True, session=agent.session).data["prunes"]
    assert CODE in agent.search()


def test_code_is_always_sent_where_the_context_cannot_be_followed(project):
    engine = project[1]
    unknown, unannounced = Agent(engine, "some-editor"), Agent(engine, "claude-code")
    without_events = {"query": "attempt_repeatedly", "session": "quiet", "origin": {"client": "codex"}}
    for _ in range(2):
        assert CODE in unknown.search()
        assert CODE in unannounced.search(announced=False)
        assert CODE in engine.call("context_search", **without_events).text


@pytest.mark.parametrize(
    ("output", "arguments"),
    [
        ("shop/backoff.py:9:   time.sleep", {"command": "grep -rn sleep ."}),
        ("./backoff.py:9:   time.sleep", {"command": "cd shop && rg -n sleep ."}),
        ("9:   time.sleep", {"command": "grep -n sleep shop/backoff.py"}),
        ("shop/backoff.py\n8-  except\n9:   time.sleep", {"command": "rg --heading -n -B1 sleep"}),
        ("backoff.py:9: time.sleep", {"tool": "grep", "pattern": "sleep", "path": "shop"}),
    ],
)
def test_a_grep_is_told_the_definitions_around_its_matches(project, output, arguments):
    added = Agent(project[1], "pi").grep(output, **arguments)
    assert "[ctxdeck: the matches lie in shop/backoff.py:4-9 attempt_repeatedly]" in added


def cost_of_answers(engine):
    return -sum(one["tokens"] for one in engine.call("savings").data["buckets"] if one["name"] == "answers")


def test_the_note_on_a_grep_is_short_is_a_cost_and_can_be_switched_off(project):
    repo, engine = project
    agent = Agent(engine, "pi")
    output = "\n".join(f"shop/many.py:{3 * n + 2}: marker(x)" for n in range(60))
    before = cost_of_answers(engine)
    note = agent.grep(output, command="grep -rn marker .").split("\n")[-1]
    assert note.endswith("and more]")
    assert estimate_tokens(note) <= 150
    assert cost_of_answers(engine) - before == estimate_tokens(note)
    assert "ctxdeck:" not in agent.grep(output, command="pytest")
    repo.write(".ctxdeck.toml", "retrieval.grep_definitions = false\n")
    assert "ctxdeck:" not in agent.grep(output, command="grep -rn marker .")
    (repo / ".ctxdeck.toml").unlink()
