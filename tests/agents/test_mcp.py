import json
import os
import re
import time

import mcp
import pytest

from ctxdeck.engine.service.dispatch import OPERATIONS
from tests.support.running import CTXDECK, ctxdeck, kill

MAX_SCHEMA_CHARS = 6000
FILES = {
    "upload.py": "def retry_upload(file):\n    return send(file)\n\n\ndef send(file):\n"
    + "".join(f"    file.step_{n}(upload=True)\n" for n in range(300)),
    "other.py": "def send(letter):\n    return letter\n",
}


def connect(repo, *options, mode="auto"):
    server = mcp.StdioServerParameters(
        command=CTXDECK, args=["mcp", *options], cwd=repo.root, env=dict(os.environ)
    )
    return mcp.Client(server, mode=mode)


def exchange(repo, *messages):
    lines = [
        m if isinstance(m, str) else json.dumps({"jsonrpc": "2.0", "id": at, **m})
        for at, m in enumerate(messages)
    ]
    done = ctxdeck("mcp", "--project", repo, input="\n".join(lines) + "\n")
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(line) for line in done.stdout.splitlines()]


def call(name, /, **arguments):
    return {"method": "tools/call", "params": {"name": name, "arguments": arguments}}


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
async def test_the_official_client_searches_a_project_that_was_never_indexed(repo, client, mode, version):
    repo.write("upload.py", FILES["upload.py"])
    async with connect(repo, mode=mode) as agent:
        assert agent.protocol_version == version
        assert "context_search" in agent.instructions.partition("\n")[0]
        tools = {tool.name: tool for tool in (await agent.list_tools()).tools}
        assert tools["context_search"].annotations.read_only_hint
        assert not tools["record_decision"].annotations

        assert "holds 1 file" in client.call("index_notice", since=0, wait=True).text
        assert client.call("index_notice", since=time.time()).text == ""
        found = await agent.call_tool("context_search", {"query": "retry upload"})
        assert (found.is_error, found.structured_content) == (False, None)
        assert (
            found.content[0].text == client.call("context_search", query="retry upload", tool_set="core").text
        )

        if mode == "auto":
            kill(client.call("attach").data["pid"])
        wrong = await agent.call_tool("context_search", {"qurey": "x"})
        assert wrong.is_error
        assert "Did you mean `query`" in wrong.content[0].text
    (session,) = client.call("list_sessions").data["sessions"]
    assert (session["calls"], session["live"]) == (2, False)


def test_the_default_tools_are_few_and_no_answer_points_beyond_them(repo, client, configure):
    for path, text in FILES.items():
        repo.write(path, text)
    repo.commit().write("other.py", "def send(parcel):\n    return parcel\n")
    client.call("reindex")
    core = client.call("agent_tools").data["tools"]
    assert len(json.dumps(core)) <= MAX_SCHEMA_CHARS
    names = {tool["name"] for tool in core}
    assert names >= {
        "context_search",
        "read_symbol",
        "code_map",
        "trace_path",
        "detect_changes",
        "session_recall",
    }

    hit = client.call("context_search", query="step upload").data["hits"][0]["id"]
    values = ("send", "retry_upload", "upload", "upload.py", ".", "zqx nothing like it", hit, "")
    calls = [
        call(
            tool["name"],
            **dict.fromkeys(
                tool["inputSchema"].get("required") or [*tool["inputSchema"]["properties"]][:1], value
            ),
        )
        for tool in core
        for value in values
    ]
    replies = exchange(repo, *calls, *map(call, names))
    results = [reply["result"] for reply in replies]
    assert sum(not result["isError"] for result in results) > len(results) / 2
    said = [json.dumps(core), client.call("guidance").text, client.call("bootstrap").text]
    said += [result["content"][0]["text"] for result in results]
    # Two hidden tools are named by ordinary words, which count only as code.
    hidden = [name if "_" in name else f"`{name}`" for name, one in OPERATIONS.items() if one.tool == "extra"]
    assert not [text for text in said if re.search("|".join(hidden), text)]

    configure("[tools]\nset = 'all'\n")
    assert len(exchange(repo, {"method": "tools/list"})[0]["result"]["tools"]) == 25
    assert len(client.call("guidance").text) < 2500
    configure("[guidance]\nenabled = false\n")
    assert "instructions" not in exchange(repo, {"method": "initialize"})[0]["result"]


def test_bad_input_is_answered_and_the_bridge_goes_on(repo, configure):
    replies = exchange(
        repo,
        "{oops",
        "7",
        '{"jsonrpc": "2.0", "method": "notifications/initialized"}',
        {"method": "prompts/list"},
        {"method": "ping", "params": [1]},
        {"method": "ping", "params": {"_meta": {"io.modelcontextprotocol/protocolVersion": "1999"}}},
        '[{"jsonrpc": "2.0", "id": "b", "method": "ping"}]',
        call("save_settings", values={"memory.capture": False}),
    )
    assert [reply["error"]["code"] for reply in replies[:5]] == [-32700, -32600, -32601, -32600, -32022]
    assert replies[5] == [{"jsonrpc": "2.0", "id": "b", "result": {}}]
    assert "no tool `save_settings`" in replies[6]["result"]["content"][0]["text"]

    configure("not = = toml")
    _, listed, refused = exchange(
        repo, {"method": "initialize"}, {"method": "tools/list"}, call("context_search", query="x")
    )
    assert listed["result"]["tools"]
    assert "config.toml" in refused["result"]["content"][0]["text"]
