import json

from ctxdeck.engine.client import Client
from tests.support.running import CTXDECK, ctxdeck
from tests.tui.terminal import Terminal


def test_recall_shows_seven_and_finding_nothing_is_no_failure(repo):
    nothing = ctxdeck("recall", "shard", cwd=repo)
    assert (nothing.returncode, nothing.stdout.startswith("Nothing is remembered")) == (0, True)

    client = Client(repo, passive=True)
    for number in range(9):
        client.call("record_decision", decision=f"Shard {number} is \x1b[31mread-only")
    listed = ctxdeck("recall", "shard", cwd=repo).stdout
    assert listed.count("by=agent") == 7
    assert "\x1b" not in listed
    assert len(json.loads(ctxdeck("recall", "shard", "--limit", "2", "--json", cwd=repo).stdout)["hits"]) == 2
    assert client.call("list_sessions").data["total"] == 0
    assert client.call("index_status").data["state"] == "empty"


def test_decide_asks_on_a_terminal_and_refuses_a_pipe(repo):
    command = ["decide", "Use pnpm,\u200b not npm", "--because", "repo convention", "--project", repo]

    piped = ctxdeck(*command, input="y\n")
    assert (piped.returncode, "needs a person at a terminal" in piped.stderr) == (1, True)
    assert ctxdeck(*command, "--yes").returncode == 2

    for answer, code in (("\r", 1), ("y\r", 0)):
        with Terminal([CTXDECK, *command]) as terminal:
            terminal.send("y\r")
            terminal.sees("Use pnpm,‹U+200B› not npm", "repo convention", "[y/N]")
            terminal.send(answer)
            assert terminal.wait() == code

    (hit,) = Client(repo, passive=True).call("session_recall", topic="pnpm").data["hits"]
    assert (hit["text"], hit["reason"], hit["by"]) == ("Use pnpm,\u200b not npm", "repo convention", "owner")
