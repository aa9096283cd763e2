import os
import re
import signal
import socket
import subprocess

import pytest

from tests.e2e.agents.model import SUMMARY, Call
from tests.e2e.agents.stage import (
    ANCHORED,
    BOOTSTRAP,
    COMPACTED,
    DECISION,
    GUIDANCE,
    HIT,
    INSTALLED,
    NESTED_RULE,
    NOISY,
    NOTE,
    PREFERENCE,
    ROOT_RULE,
    SEARCH,
    usage_of,
)
from tests.support.running import kill, wait_until

pytestmark = pytest.mark.timeout(600)

READ = Call("read", {"path": "billing/invoice.py"})


class Pi:
    def __init__(self, stage, *options):
        self.stage = stage
        self.process = stage.start(
            "pi", "--offline", "--provider", "mock", "--model", "m", "--mode", "rpc", *options
        )

    def prompt(self, text, *script):
        message = {"type": "prompt", "message": text}
        return self.stage.play(
            script, lambda: self.process.ask(message, lambda m: m["type"] == "agent_settled")
        )

    def request(self, **message):
        said = self.process.ask(message, lambda m: m["type"] == "response")
        assert said[-1]["success"], said[-1]
        return "\n".join(m["message"] for m in said if m.get("method") == "notify")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def prepare(stage):
    provider = {"baseUrl": f"{stage.model.url}/v1", "api": "openai-completions", "apiKey": "dummy"}
    models = [{"id": "m", "contextWindow": 128_000}]
    stage.write(".pi/agent/models.json", {"providers": {"mock": {**provider, "models": models}}})
    stage.write(".pi/agent/settings.json", {"compaction": {"keepRecentTokens": 10}})
    stage.environment |= {"PI_TELEMETRY": "0", "BROWSER": "true"}
    stage.set_up("pi")


@pytest.fixture
def stage(stage):
    prepare(stage)
    return stage


def test_a_whole_conversation(stage):
    pi = Pi(stage)
    first, searched, _, noisy, last = pi.prompt(
        PREFERENCE,
        Call("context_search", SEARCH),
        Call("read", {"path": "missing.txt"}),
        Call("bash", {"command": f"cd billing && {NOISY}"}),
        READ,
        "Done.",
    )
    assert "context_search" in [tool["function"]["name"] for tool in first.body["tools"]]
    assert [first.count(text) for text in (GUIDANCE, BOOTSTRAP, DECISION, HIT, NESTED_RULE)] == [
        1,
        1,
        1,
        0,
        0,
    ]
    assert HIT in searched.text
    assert COMPACTED in noisy.text
    assert noisy.count(NESTED_RULE) == last.count(NESTED_RULE) == last.count(ROOT_RULE) == 1

    stage.leave_a_note()
    (second,) = pi.prompt("And then?", "Nothing.")
    assert second.body["messages"][: len(last.body["messages"])] == last.body["messages"]
    (third,) = pi.prompt(
        "And now?", "Still nothing, and this reply is long enough to be the tail that is kept."
    )
    assert "missing.txt" in second.text
    assert "missing.txt" not in third.text
    calls = [call["id"] for message in third.body["messages"] for call in message.get("tool_calls", [])]
    assert calls == [
        message["tool_call_id"] for message in third.body["messages"] if message["role"] == "tool"
    ]
    assert third.count(BOOTSTRAP) == third.count(GUIDANCE) == third.count(NOTE) == 1

    assert "billing/AGENTS.md" in pi.request(type="prompt", message="/list-context")
    assert "inbox" in pi.request(type="prompt", message="/context-decide Ship on Fridays --because we dare")
    pi.request(type="compact")
    recovered, again = pi.prompt("Go on.", READ, "Done.")
    assert [recovered.count(text) for text in (BOOTSTRAP, "Ship on Fridays", NESTED_RULE)] == [1, 1, 0]
    assert again.count(NESTED_RULE) == 1

    address = re.search(r"http://127.0.0.1:(\d+)", pi.request(type="prompt", message="/context-dashboard"))
    assert is_listening(int(address[1]))
    pi.process.finish()
    wait_until(lambda: not is_listening(int(address[1])))
    (session,) = stage.sessions("pi")
    assert stage.tools_used(session)[:4] == ["context_search", "read", "bash", "read"]
    assert (session["usage"], session["model"], session["live"]) == (usage_of(9), "m", False)
    assert stage.captured_the_preference()


def test_a_resumed_or_forked_session_keeps_what_it_holds_and_drops_stale_reads(stage):
    pi = Pi(stage)
    stage.repo.write("notes.txt", f"{'Padding. ' * 20}\nneedle\n")
    pi.prompt("Read it.", READ, Call("bash", {"command": "grep -n -B1 needle notes.txt"}), "Done.")
    stage.anchor_a_decision()
    *_, before = pi.prompt("Read it again.", READ, Call("read", {"path": "upload.py"}), "Done.")
    assert (before.count("def total"), before.count(ANCHORED), before.count("Padding")) == (2, 1, 20)
    pi.process.finish()

    pi = Pi(stage, "--continue")
    resumed, read = pi.prompt("Once more.", READ, "Done.")
    assert resumed.count("def total") == read.count(NESTED_RULE) == read.count(BOOTSTRAP) == 1
    assert "2:needle\n[1 context line pruned" in resumed.text
    assert "Padding" not in resumed.text
    pi.request(type="clone")
    (_, forked) = pi.prompt("And in a fork.", READ, "Done.")
    assert forked.count(NESTED_RULE) == forked.count(BOOTSTRAP) == 1
    assert len(stage.sessions("pi")) == 2

    *_, mid_run = pi.prompt(
        "Work on.", Call("bash", {"command": "echo fill the context, and then some"}), "Done."
    )
    assert SUMMARY in mid_run.text
    assert (mid_run.count(BOOTSTRAP), mid_run.count(NESTED_RULE)) == (1, 0)


def test_it_reconnects_after_a_restart_and_carries_on_past_a_frozen_engine(stage):
    stage.environment["CTXDECK_HOOK_SECONDS"] = "0.7"
    pi = Pi(stage)
    assert "ready" in pi.request(type="prompt", message="/context-status")
    pi.prompt("Hello.", "Hello.")
    kill(stage.engine.call("attach").data["pid"])
    (_, searched) = pi.prompt("Search.", Call("context_search", SEARCH), "Done.")
    assert HIT in searched.text

    os.kill(stage.engine.call("attach").data["pid"], signal.SIGSTOP)
    (_, ran) = pi.prompt("Run it.", Call("bash", {"command": NOISY}), "Done.")
    assert "returned 204" in ran.text
    pi.process.finish()

    (unanswered,) = Pi(stage).prompt("Hello.", "Hello.")
    assert "context_search" in [tool["function"]["name"] for tool in unanswered.body["tools"]]


def test_the_extension_type_checks():
    compiler = [INSTALLED / "bin/node", INSTALLED / "node_modules/typescript/bin/tsc"]
    done = subprocess.run(
        [*compiler, "-p", INSTALLED.parents[1] / "tests/e2e"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
