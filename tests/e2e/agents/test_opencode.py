import pytest

from tests.e2e.agents.model import SUMMARY, Call
from tests.e2e.agents.stage import (
    ANCHORED,
    BOOTSTRAP,
    COMPACTED,
    DECISION,
    GUIDANCE,
    HIT,
    NESTED_RULE,
    NOISY,
    NOTE,
    PREFERENCE,
    ROOT_RULE,
    SEARCH,
    usage_of,
)
from tests.support.running import wait_until

pytestmark = pytest.mark.timeout(600)

FIND = Call("ctxdeck_context_search", SEARCH)


def bash(command, **more):
    return Call("bash", {"command": command, "description": "Run it", **more})


def read(path):
    return Call("read", {"filePath": path})


class OpenCode:
    """Driven as an editor drives it, so that one process takes several prompts."""

    def __init__(self, stage):
        self.stage, self.process = stage, stage.start("opencode", "acp")
        self.request("initialize", protocolVersion=1, clientCapabilities={})
        self.session = self.request("session/new", cwd=str(stage.repo.root), mcpServers=[])["sessionId"]

    def request(self, method, **params):
        message = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
        reply = self.process.ask(message, lambda said: said.get("id") == method)[-1]
        assert "result" in reply, reply
        return reply["result"]

    def prompt(self, text, *script):
        prompt = [{"type": "text", "text": text}]
        return self.stage.play(
            script, lambda: self.request("session/prompt", sessionId=self.session, prompt=prompt)
        )


def test_a_whole_conversation(stage):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{stage.model.url}/v1"},
        "models": {"m": {"limit": {"context": 120_000, "output": 1000}}},
    }
    settings = {"autoupdate": False, "share": "disabled", "snapshot": False, "compaction": {"tail_turns": 0}}
    stage.write(
        ".config/opencode/opencode.json", {**settings, "model": "mock/m", "provider": {"mock": provider}}
    )
    stage.environment |= {
        **dict.fromkeys(("OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_DEFAULT_PLUGINS"), "1"),
        "npm_config_offline": "true",
    }
    stage.set_up("opencode")
    # With both, the plugin is loaded twice.
    stage.set_up("opencode", "--local")
    stage.repo.write("docs/AGENTS.md", "Docs rule: short pages.")
    stage.repo.write("docs/page.txt", "A page.")
    stage.anchor_a_decision()

    opencode = OpenCode(stage)
    first, searched, _, noisy, viewed, _, inside, last = opencode.prompt(
        PREFERENCE,
        FIND,
        read("missing.txt"),
        bash(NOISY, workdir="billing"),
        read("docs/page.txt"),
        Call("task", {"description": "Look", "prompt": "Look.", "subagent_type": "general"}),
        FIND,
        "Seen.",
        "Done.",
    )
    assert first.counts(GUIDANCE, BOOTSTRAP, DECISION, ROOT_RULE, HIT, NESTED_RULE) == [1, 1, 1, 1, 0, 0]
    assert HIT in searched.text
    assert noisy.counts(COMPACTED, NESTED_RULE) == viewed.counts("Docs rule", ROOT_RULE) == [1, 1]
    assert inside.counts(GUIDANCE, BOOTSTRAP, HIT) == [1, 1, 1]

    stage.leave_a_note()
    _, second = opencode.prompt("And then?", bash("cat upload.py"), "Nothing.")
    assert second.body["messages"][: len(last.body["messages"])] == last.body["messages"]
    # It cancels every call that it has had the answer to, which must not make the decision due again.
    assert second.counts(NOTE, ANCHORED) == [1, last.count(ANCHORED)] != [1, 0]
    (third,) = opencode.prompt("And now?", "Still nothing.")
    assert "missing.txt" in second.text
    assert "missing.txt" not in third.text
    assert third.counts(BOOTSTRAP, NESTED_RULE, NOTE) == [1, 1, 1]

    def usages():
        return [one["usage"] for one in sorted(stage.sessions("opencode"), key=lambda one: one["parent"])]

    wait_until(lambda: usages() == [usage_of(9), usage_of(2)])
    parent, child = sorted(stage.sessions("opencode"), key=lambda session: session["parent"])
    assert stage.tools_used(parent) == ["context_search", "read", "bash", "read", "task", "bash"]
    assert (child["parent"], stage.tools_used(child), parent["model"]) == (
        parent["id"],
        ["context_search"],
        "m",
    )
    assert stage.captured_the_preference()
    opencode.process.finish()

    cat = bash("cat billing/invoice.py")
    _, resumed, recovered, again = stage.play(
        [cat, bash("echo fill the context"), cat, "Done."],
        lambda: stage.start("opencode", "run", "--session", opencode.session, "Go on.").finish(),
    )
    assert resumed.counts(BOOTSTRAP, NESTED_RULE, NOTE) == [1, 1, 1]
    assert recovered.counts(SUMMARY, BOOTSTRAP, NESTED_RULE) == [1, 1, 0]
    assert again.counts(BOOTSTRAP, NESTED_RULE) == [1, 1]
    assert [session["live"] for session in stage.sessions("opencode")] == [False, False]
