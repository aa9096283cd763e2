import json
import tracemalloc

import pytest

from ctxdeck.engine.agents import transcripts
from tests.memory.inprocess import InProcess
from tests.memory.test_import import claude_rows, pi_rows, run_import, save


@pytest.fixture
def engine(repo):
    with InProcess(repo) as running:
        yield running


@pytest.fixture
def claude(repo):
    """Saves rows as Claude Code does."""

    def write(*rows, name="s", **shared):
        known = {"sessionId": "main", "cwd": str(repo.root), **shared}
        return save("claude", repo.root, [{**known, **row} for part in rows for row in part], name)

    return write


def user(content, **more):
    return [{"type": "user", "message": {"role": "user", "content": content}, **more}]


def reply(text, **more):
    message = {"role": "assistant", "id": text[:20], "content": text, "usage": {"output_tokens": 1}}
    return [{"type": "assistant", "message": message, **more}]


def call(id, output="", **more):
    block = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": id}}
    asked = {"role": "assistant", "id": id, "content": [block], "usage": {"output_tokens": 1}}
    result = user([{"type": "tool_result", "tool_use_id": id, "content": output}], **more)
    return [{"type": "assistant", "message": asked, **more}, *result]


def sessions(engine):
    """By id: the parent, the prompts, and the calls and output tokens."""
    return {
        one["id"]: (
            one["parent"],
            [turn["prompt"] for turn in engine.call("session_timeline", session_id=one["id"]).data["turns"]],
            (one["calls"], one["usage"]["output"]),
        )
        for one in engine.call("list_sessions").data["sessions"]
    }


def test_each_response_counts_once_whichever_agent_wrote_it(engine, tmp_path):
    path = tmp_path / "session.jsonl"

    def usage_after(*rows):
        with path.open("a") as file:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)
        engine.call("agent_event", session="s", event="usage", transcript=str(path))
        (session,) = engine.call("list_sessions").data["sessions"]
        return *session["usage"].values(), session["model"]

    def claude(**usage):
        return {"message": {"id": "m", "model": "opus", "usage": usage}}

    counts = {"input_tokens": 5, "cache_read_input_tokens": 7, "cache_creation_input_tokens": 3}
    block = claude(**counts, output_tokens=2)
    assert usage_after() == usage_after(claude(input_tokens=0, output_tokens=0)) == (0, 0, 0, 0, "")
    assert usage_after(block, block) == usage_after(block) == (5, 2, 7, 3, "opus")
    assert usage_after(claude(**counts, output_tokens=9)) == (5, 9, 7, 3, "opus")

    counts = {"input_tokens": 10, "cached_input_tokens": 4, "output_tokens": 1}
    codex = {"payload": {"info": {"last_token_usage": counts, "total_token_usage": counts}}}
    assert usage_after(codex, codex) == (11, 10, 11, 3, "opus")


def test_subagents_are_sessions_of_their_own_wherever_their_rows_are(engine, repo, claude):
    aside = {"isSidechain": True}
    inline = [*user("I prefer tabs.", **aside), *call("inner", **aside), *reply("Seen.", **aside)]
    claude(user("Look around."), call("first"), inline, call("second"), reply("All is well."))
    claude(user("I always use vim."), call("beside"), name="agent-a1", agentId="a1", **aside)
    claude(call("below"), name="main/subagents/workflows/w/agent-b2", **aside)
    run_import(repo)
    assert run_import(repo).output == "3 sessions had nothing new.\n"
    assert sessions(engine) == {
        "main": ("", ["Look around."], (2, 3)),
        "main/sidechain": ("main", ["I prefer tabs."], (1, 2)),
        "main/a1": ("main", ["I always use vim."], (1, 1)),
        "main/b2": ("main", [""], (1, 1)),
    }
    assert (
        engine.call("session_timeline", session_id="main")
        .data["turns"][0]["summary"]
        .endswith("All is well.")
    )
    assert engine.listed("profile") == []


def test_queued_messages_count_once_and_local_commands_not_at_all(engine, repo, claude):
    def command(name):
        return user(f"<command-name>{name}</command-name>\n<command-args></command-args>")

    def queue(operation, content):
        return [{"type": "queue-operation", "operation": operation, "content": content}]

    def attached(prompt, mode="prompt"):
        return [
            {
                "type": "attachment",
                "attachment": {"type": "queued_command", "prompt": prompt, "commandMode": mode},
            }
        ]

    rows = [
        *(command("/clear"), user("<local-command-stdout></local-command-stdout>"), command("/model")),
        *(
            queue("enqueue", "Fix it."),
            queue("dequeue", None),
            user("Fix it."),
            user("Fix it.", type="api-request-blob"),
            call("a"),
        ),
        *(queue("enqueue", "Parser first."), queue("remove", "Parser first."), call("b")),
        *(queue("remove", "We use pnpm."), attached([{"type": "text", "text": "We use pnpm."}]), call("c")),
        *(
            attached("Task done.", "task-notification"),
            queue("remove", "<task-notification>x"),
            reply("Done."),
        ),
        *(command("/review"), reply("Fine."), command("/exit")),
    ]
    for length in range(1, len(rows) + 1):
        claude(*rows[:length])
        run_import(repo)
    assert sessions(engine) == {"main": ("", ["Fix it.", "Parser first.", "We use pnpm.", "/review"], (3, 5))}
    assert engine.call("list_sessions").data["sessions"][0]["title"] == "Fix it."
    assert [fact["text"] for fact in engine.listed("facts")] == ["We use pnpm."]


@pytest.mark.parametrize("client", ["pi", "claude"])
def test_a_fork_counts_only_what_it_added(engine, repo, client):
    parent = save(client, repo.root, (pi_rows if client == "pi" else claude_rows)(repo.root), "z_parent")
    rows = [json.loads(line) for line in parent.read_text().splitlines()]
    later = {"timestamp": "2200-01-01T00:00:00Z"}
    own = {
        "type": "message" if client == "pi" else "user",
        "message": {"role": "user", "content": "Another way."},
        **later,
    }
    if client == "pi":
        fork = [{**rows[0], "id": "fork", "parentSession": "/x/2026_pi-1.jsonl", **later}, *rows[1:], own]
    else:
        fork = [{**row, "sessionId": "fork"} for row in ({"type": "queue-operation", **later}, *rows, own)]
    parent.with_name("a_fork.jsonl").write_text("\n".join(map(json.dumps, fork)))
    run_import(repo)
    run_import(repo)
    found = sessions(engine)
    assert found["fork"] == (f"{client}-1", ["Another way."], (0, 0))
    assert found[f"{client}-1"][2][0] == 1


def test_the_text_of_a_skill_or_an_attached_file_is_not_the_users(engine, repo):
    text = "I always use tabs.\n\n" * 400
    prompts = [
        f'<skill name="style" location="/s">\n{text}</skill>\n\nTidy up.',
        f'<file name="a.md">\n{text}</file>\nWhy?',
    ]
    header, _, answer, _ = pi_rows(repo.root)
    asked = ({"type": "message", "message": {"role": "user", "content": prompt}} for prompt in prompts)
    save("pi", repo.root, [header, *(row for each in asked for row in (each, answer))])
    run_import(repo)
    assert sessions(engine)["pi-1"][1] == ["/skill:style Tidy up.", "@a.md Why?"]
    assert engine.listed("profile") == []


def test_one_long_turn_is_never_held_whole(engine, repo, claude, monkeypatch):
    monkeypatch.setattr(transcripts, "BATCH_CHARS", 100_000)
    monkeypatch.setattr(transcripts, "MAX_LINE_CHARS", 200_000)
    calls = (call(f"c{number}", "word " * 20_000) for number in range(100))
    file = claude(user("Go."), reply("We decided to use Redis."), *calls, user("x" * 500_000), reply("Done."))
    assert "Passed over 1 line" in run_import(repo).output
    assert sessions(engine) == {"main": ("", ["Go."], (100, 102))}
    assert engine.listed("decisions") == []

    tracemalloc.start()
    with transcripts.find_transcripts(repo.root)[0].open() as (_, batches):
        assert sum(1 for _ in batches) > 40
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < file.stat().st_size / 5
