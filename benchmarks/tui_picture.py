"""Draws the README's picture: the real UI and engine on this repository, beside a scripted agent.

    python -m benchmarks.tui_picture [docs/tui.png]

Needs the DejaVu Sans Mono font.
"""

import asyncio
import subprocess
import sys
from pathlib import Path

import resvg_py

from benchmarks.harness import scratch_home
from benchmarks.tui import engine
from tests.tui.driver import running

ROOT = Path(__file__).resolve().parents[1]
SIZE = (132, 36)
QUESTION = "where are secrets redacted"
AGENT_SEARCHES = (
    "where are secrets redacted",
    "how are changed files detected",
    "who may confirm a decision",
)


def act_as_agent(client):
    def call(operation, **params):
        client.call(operation, params, session="picture")

    call("report_session_start", client="scripted agent")
    call("report_prompt", prompt="Make sure that no secret reaches the index.")
    for query in AGENT_SEARCHES:
        call("context_search", query=query)
    call("record_decision", decision="Redact before parsing, never after.", ask_owner=True)


async def screenshot(client):
    async with running(client, start="search", size=SIZE) as ui:
        await ui.type([*QUESTION, "enter"])
        await ui.sees("1 decision waiting", "points")
        return ui.app.export_screenshot(title="ctxdeck")


def main():
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "docs" / "tui.png"
    with scratch_home() as folder:
        clone = folder / "ctxdeck"
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", "-B", "main"], cwd=clone, check=True)
        # This script holds the questions word for word, and would be their best answer.
        (clone / Path(__file__).resolve().relative_to(ROOT)).unlink(missing_ok=True)
        with engine(clone) as client:
            act_as_agent(client)
            svg = asyncio.run(screenshot(client))
    target.write_bytes(bytes(resvg_py.svg_to_bytes(svg_string=svg.replace("Fira Code", "DejaVu Sans Mono"))))
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()
