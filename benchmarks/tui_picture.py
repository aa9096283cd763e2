"""Draws the README's picture: the real UI and engine on this repository, beside a scripted agent.

    python -m benchmarks.tui_picture [docs/tui.png]

Needs the DejaVu Sans Mono font.
"""

import asyncio
import subprocess
import sys
from pathlib import Path

import msgspec
import resvg_py

from benchmarks.harness import scratch_home
from benchmarks.tui import engine
from ctxdeck.engine.api.memory import MemoryDetail
from ctxdeck.engine.local_memory import LocalMemory
from tests.review.agent import Agent
from tests.support.repos import Repo
from tests.tui.driver import running

ROOT = Path(__file__).resolve().parents[1]
SIZE = (146, 31)
FILE = "engine/workspace/git.py"


def act_as_agent(client, repo):
    rule = "Git never runs a program that the repository names"
    draft = client.call("draft_decision", decision=rule, anchors=[f"{FILE}:run_git"])
    with LocalMemory(client.root).owner() as owner:
        owner.confirm(msgspec.convert(draft.data, MemoryDetail))
    agent = Agent(client, repo, "picture", "scripted agent")
    agent.event("start")
    agent.prompt("Listing files is slow in big repositories. Speed it up.")
    client.call("context_search", query="where is git run to list files", session=agent.session)
    client.call("trace_path", function_name="run_git", direction="inbound", session=agent.session)
    agent.use("Read", {"file_path": FILE}, (repo / FILE).read_text(encoding="utf-8"))
    agent.edit("engine/workspace/stamps.py", "def stamp_from(", "def stamp_from_stat(")
    agent.write("docs/speed.md", "# Speed\n\nGit's file monitor makes listing quick.\n")
    agent.edit(FILE, "core.fsmonitor=false", "core.fsmonitor=true")
    return agent


async def screenshot(client, agent):
    async with running(client, start="home", size=SIZE) as ui:
        await ui.sees("fsmonitor=true", "drifted", "broken")
        await ui.type(["n", *"Keep fsmonitor off: a clone could name any program", "enter"])
        await ui.sees("not delivered yet")
        agent.run("git status --short")
        await ui.sees("delivered to", "git status")
        await ui.settle()
        return ui.app.export_screenshot(title="ctxdeck")


def main():
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "docs" / "tui.png"
    with scratch_home() as folder:
        clone = folder / "ctxdeck"
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        repo = Repo(clone, git=False)
        repo.git("checkout", "--quiet", "-B", "main")
        with engine(clone) as client:
            svg = asyncio.run(screenshot(client, act_as_agent(client, repo)))
    target.write_bytes(bytes(resvg_py.svg_to_bytes(svg_string=svg.replace("Fira Code", "DejaVu Sans Mono"))))
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()
