import contextlib
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import mcp
import pytest

from ctxdeck.engine.client import Client
from ctxdeck.engine.launch import take_ownership
from ctxdeck.engine.service.dispatch import OPERATIONS
from tests.support.repos import Repo
from tests.support.running import CTXDECK, ctxdeck, kill, wait_until

MAX_SCHEMA_CHARS = 6000
FILES = {
    "upload.py": "def retry_upload(file):\n    return send(file)\n\n\ndef send(file):\n"
    + "".join(f"    file.step_{n}(upload=True)\n" for n in range(300)),
    "other.py": "def send(letter):\n    return letter\n",
}


def connect(folder, *options, mode="auto", **more):
    server = mcp.StdioServerParameters(
        command=CTXDECK, args=["mcp", *options], cwd=os.fspath(folder), env=dict(os.environ)
    )
    return mcp.Client(server, mode=mode, **more)


def exchange(repo, *messages):
    lines = [
        m if isinstance(m, str) else json.dumps({"jsonrpc": "2.0", "id": at, **m})
        for at, m in enumerate(messages)
    ]
    done = ctxdeck("mcp", "--project", repo, input="\n".join(lines) + "\n")
    assert (done.returncode, done.stderr) == (0, "")
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    # They come as they are ready.
    return sorted(replies, key=lambda reply: (reply["id"] or 0) if isinstance(reply, dict) else len(messages))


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
        writing = tools["record_decision"].annotations
        assert (writing.read_only_hint, writing.destructive_hint) == (None, False)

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
    read_by_the_model = [{key: tool[key] for key in tool.keys() - {"annotations"}} for tool in core]
    assert len(json.dumps(read_by_the_model)) <= MAX_SCHEMA_CHARS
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
    assert [reply["error"]["code"] for reply in replies[:6]] == [
        -32700,
        -32600,
        -32601,
        -32600,
        -32022,
        -32602,
    ]
    assert "no tool `save_settings`" in replies[5]["error"]["message"]
    assert replies[6] == [{"jsonrpc": "2.0", "id": "b", "result": {}}]

    configure("not = = toml")
    _, listed, refused = exchange(
        repo, {"method": "initialize"}, {"method": "tools/list"}, call("context_search", query="x")
    )
    assert listed["result"]["tools"]
    assert "config.toml" in refused["result"]["content"][0]["text"]


def test_a_ping_never_waits_and_a_cancelled_call_delivers_nothing(repo, client):
    repo.write("other.py", FILES["other.py"])
    client.call("reindex")
    client.call("record_decision", decision="Letters go second class", anchors=["other.py"])
    pid = client.call("attach").data["pid"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([CTXDECK, "mcp"], cwd=repo.root, **pipes) as bridge:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=bridge.stdin, flush=True)

        def ask(**message):
            send(**message)
            return json.loads(bridge.stdout.readline())

        def cancel(number):
            send(method="notifications/cancelled", params={"requestId": number})

        def tells(number):
            reply = ask(id=number, **call("read_symbol", name="send"))
            assert reply["id"] == number
            return "second class" in reply["result"]["content"][0]["text"]

        os.kill(pid, signal.SIGSTOP)
        try:
            send(id=1, method="tools/list")
            send(id=2, **call("read_symbol", name="send"))
            cancel(2)
            assert ask(id=3, method="ping")["id"] == 3
        finally:
            os.kill(pid, signal.SIGCONT)
        assert json.loads(bridge.stdout.readline())["id"] == 1
        assert [tells(4), tells(5)] == [True, False]

        # The answer and the cancellation cross.
        cancel(4)
        wait_until(lambda: tells(6))
        bridge.stdin.close()
        assert bridge.stdout.read() == ""


@pytest.mark.filterwarnings("ignore:The roots capability is deprecated")
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_an_editor_that_starts_us_at_home_is_asked_for_its_folders(mode, tmp_path):
    shop, blog = (Repo(tmp_path / name, {"src/a.py": f"owner = '{name}'\n"}) for name in ("the shop", "blog"))
    opened = []

    async def roots(context):
        return mcp.types.ListRootsResult(roots=[mcp.types.Root(uri=folder.as_uri()) for folder in opened])

    async with connect(Path.home(), mode=mode, list_roots_callback=roots) as editor:

        async def search(**more):
            return (await editor.call_tool("search_code", {"pattern": "owner", **more})).content[0].text

        async def open_only(*folders):
            opened[:] = folders
            if mode == "legacy":
                await editor.send_roots_list_changed()

        assert "context_search" in editor.instructions
        assert (await editor.list_tools()).tools
        assert "No folder is open" in await search()

        for project in (shop, blog):
            Client(project).call("reindex")
        await open_only(shop / "src", shop.root, tmp_path / "missing")
        assert "'the shop'" in (alone := await search())
        assert "folder" not in alone

        await open_only(blog.root, shop.root)
        assert "'blog'" in (first := await search())
        assert "Also open: the shop; pass `folder`" in first
        assert await search(folder="the shop") == alone
        by_path = await editor.call_tool("context_search", {"query": "owner", "path": str(shop / "src")})
        assert "'the shop'" in by_path.content[0].text
        assert "Open: blog, the shop" in await search(folder="other")
        schema = (await editor.list_tools()).tools[0].input_schema
        assert schema["properties"]["folder"]["enum"] == ["blog", "the shop"]
    assert not Client(Path.home()).is_running()


def test_codex_gets_its_tools_without_waiting_for_an_engine(repo, client):
    repo.write(".ctxdeck.toml", '[tools]\nset = "all"\n')
    hello = {"protocolVersion": "2025-06-18", "clientInfo": {"name": "codex-mcp-client"}}
    asked = [{"method": "initialize", "params": hello}, {"method": "tools/list"}]
    lock, listener = take_ownership(client.files)
    bridge = subprocess.Popen([CTXDECK, "mcp"], cwd=repo, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with contextlib.closing(lock), contextlib.closing(listener), bridge:
        answers = []
        for number, request in enumerate(asked):
            bridge.stdin.write(json.dumps({"jsonrpc": "2.0", "id": number, **request}).encode() + b"\n")
            bridge.stdin.flush()
            answers.append(json.loads(bridge.stdout.readline())["result"])
        bridge.kill()

    assert answers[0]["instructions"] == client.call("guidance").text
    assert answers[1]["tools"] == client.call("agent_tools").data["tools"]
