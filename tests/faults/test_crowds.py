"""Many client processes at once, while the tree and the index change under them."""

import json
import os
import subprocess
import sys

import pytest

from tests.faults.support import ROUNDS, clean_build, fill, processes_of, stored
from tests.support.running import wait_until

CLIENTS = 16
FILES = 30
# Each function states the line that it is on, in both branches, so a wrong line gives itself away.
AGENT = """
import json, os, re, sys, time
from ctxdeck.engine.client import Client

root, signals, me, files = sys.argv[1:]
client, pids, decisions, turn = Client(root), set(), [], 0
sys.stdin.read(1)
while turn < 2 or not os.path.exists(f"{signals}/stop"):
    pids.add(client.call("attach").data["pid"])
    name = f"probe_{(int(me) + turn) % int(files)}"
    answer = client.call("context_search", query=name, session=me)
    quoted = re.findall(r"^\\s*(\\d+)\\D.*on line (\\d+)", answer.text, re.MULTILINE)
    assert quoted or "stale" in answer.text, answer.text
    assert all(shown == stated for shown, stated in quoted), answer.text
    answer = client.call("search_code", pattern="def steady_", limit=1000)
    assert answer.data["total"] == int(files) or answer.text.startswith("[may be stale"), answer.text
    for match in client.call("search_code", pattern="on line", limit=1000).data["matches"]:
        assert match["text"].endswith(f"on line {match['line']}"), match
    if turn % 2:
        client.call("trace_path", function_name="steady_1")
    decision = f"Use {os.urandom(6).hex()} {os.urandom(6).hex()}"
    decisions.append(client.call("record_decision", decision=decision, session=me).data["id"])
    open(f"{signals}/{me}", "w").close()
    turn += 1
print(json.dumps([list(pids), decisions]))
"""


def branch(offset):
    return {
        f"pkg/mod{number}.py": "# padding\n" * offset
        + f"def probe_{number}():  # on line {offset + 1}\n    return steady_{number}()\n"
        for number in range(FILES)
    }


@pytest.mark.usefixtures("cold_starts")
def test_sixteen_clients_search_and_record_through_branch_switches_and_resets(repo, client, home, tmp_path):
    steady = "".join(f"def steady_{number}():\n    pass\n" for number in range(FILES))
    fill(repo, branch(0) | {"steady.py": steady}).git("checkout", "--quiet", "-b", "other")
    fill(repo, branch(7))
    (signals := tmp_path / "signals").mkdir()
    command = [sys.executable, "-c", AGENT, repo.root, signals]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    agents = [subprocess.Popen([*command, str(me), str(FILES)], **pipes) for me in range(CLIENTS)]
    try:
        for agent in agents:
            os.write(agent.stdin.fileno(), b"!")
        wait_until(lambda: any(signals.iterdir()) or any(agent.poll() for agent in agents))
        for _ in range(ROUNDS):
            for name in ("main", "other", "main"):
                repo.git("checkout", "--quiet", name)
                client.call("context_search", query="probe_1")
            client.call("reset_index")
            client.call("context_search", query="probe_1")
    finally:
        (signals / "stop").touch()
        outputs = [agent.communicate() for agent in agents]
    assert [errors.decode()[-600:] for _, errors in outputs if errors] == []
    reports = [json.loads(output) for output, _ in outputs]
    assert len({pid for pids, _ in reports for pid in pids}) == 1
    assert sum("ctxdeck.engine.service" in process.cmdline() for process in processes_of(home)) == 1
    decisions = [decision for _, recorded in reports for decision in recorded]
    assert len(set(decisions)) == len(decisions) >= 2 * CLIENTS
    repo.write("late.py", "def task_3_1():\n    pass\n")
    assert stored(client) == clean_build(repo, tmp_path)
