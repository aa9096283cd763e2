"""How the terminal UI feels, measured on a real pseudo-terminal against real engines.

    python -m benchmarks.tui PATH/TO/django [--only first-frame typing agent edits diff files events]

Every time runs from a key's bytes going in, or a process being started, to the arrival of the last bytes that
the terminal needed. Exits with 1 if a target is missed.
"""

import argparse
import contextlib
import os
import shutil
import sys
import time
from pathlib import Path

import psutil

from benchmarks.harness import CTXDECK, median_ms, percentile_ms, scratch_home, wait_for_vectors
from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.client import Client
from ctxdeck.engine.memory.sessions.recorder import Recorder, ToolEffect, scrub_event
from ctxdeck.engine.runtime.stores import open_memory
from ctxdeck.engine.workspace.project import Project
from tests.support.repos import Repo
from tests.tui.terminal import Terminal

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("empty")
Empty().run()
"""
QUESTIONS = ("how are middleware classes loaded", "QuerySet.select_related", "password reset token expiry")
STARTS = 9
AGENT_CALLS = 30
ROWS = 50_000
PAGES = 600
DIFF_LINES = 5000
DIFF_OPENINGS = 5
IDLE_SECONDS = 20
QUIET_SECONDS = 0.3
KEY_REPEAT_SECONDS = 1 / 30
STALL_MS = 100
SIZE = (120, 36)
HIT_ROWS = slice(6, 16)
PAGE_UP, PAGE_DOWN = "\x1b[5~", "\x1b[6~"


def report(name, value, unit, target=None):
    verdict = "" if target is None else f"  target {target:g}: {'met' if value <= target else 'MISSED'}"
    print(f"{name:<58}{value:>8.2f} {unit}{verdict}", flush=True)
    return target is None or value <= target


def report_times(name, seconds, target):
    report(f"{name}, median of {len(seconds)}", median_ms(seconds), "ms")
    report(f"{name}, worst", max(seconds) * 1000, "ms")
    return report(f"{name}, 95th percentile", percentile_ms(seconds, 95), "ms", target)


@contextlib.contextmanager
def opened(client, *arguments, shows="● fresh"):
    with Terminal([CTXDECK, "--project", client.root, *arguments], SIZE) as terminal:
        terminal.sees(shows)
        settle(terminal, 1)
        yield terminal


def settle(terminal, quiet=QUIET_SECONDS):
    for _, piece in terminal.listen(quiet):
        terminal.draw(piece)


def first_frame(client):
    def until(command, *texts):
        with Terminal(command, SIZE) as terminal:
            times = {}
            while len(times) < len(texts):
                assert time.perf_counter() - terminal.started < 60, terminal.text
                for moment, piece in terminal.listen(1):
                    terminal.draw(piece)
                    screen = terminal.text
                    times = {text: moment - terminal.started for text in texts if text in screen} | times
            return [times[text] for text in texts]

    ours = [CTXDECK, "--project", client.root]
    runs = [
        until([sys.executable, "-c", EMPTY_APP], "empty") + until(ours, "? help", "5 Savings", "No changes")
        for _ in range(STARTS)
    ]
    empty, footer, tabs, filled = (median_ms(column) for column in zip(*runs, strict=True))
    frame = max(footer, tabs)
    report("First frame of an empty Textual app", empty, "ms")
    report("First frame: tabs, status line and keys", frame, "ms")
    report("Home filled, with the engine running", filled, "ms")
    return report("First frame against the empty app", frame / empty, "x", 1.5)


def typing(client):
    """Counts only the keys that changed the hits. A file that is new to the preview arrives a frame later."""

    def hits():
        return [line[: SIZE[0] * 2 // 5] for line in terminal.screen.display[HIT_ROWS]]

    listed, complete = [], []
    with opened(client) as terminal:
        terminal.send("2warm up")
        settle(terminal, 2)
        cpu_before = cpu_seconds(terminal)
        for question in QUESTIONS:
            terminal.send("\x15")
            settle(terminal)
            for character in question:
                shown, changed = hits(), None
                sent = terminal.send(character)
                for moment, piece in terminal.listen(QUIET_SECONDS):
                    terminal.draw(piece)
                    if hits() != shown:
                        shown, changed = hits(), moment
                if changed:
                    listed.append(changed - sent)
                    complete.append(moment - sent)
        cpu = (cpu_seconds(terminal) - cpu_before) / len("".join(QUESTIONS))
    report("The UI's CPU time for a keystroke", cpu * 1000, "ms")
    report_times("Keystroke to preview", complete, None)
    return report_times("Keystroke to results", listed, 100)


def cpu_seconds(terminal):
    return sum(psutil.Process(terminal.process.pid).cpu_times()[:2])


def agent(client):
    """From the moment the agent makes its call, so the search itself is included."""
    times = []
    client.call("report_session_start", client="benchmark", session="live")
    with opened(client, "--follow") as terminal:
        for number in range(AGENT_CALLS):
            called = time.perf_counter()
            client.call("context_search", query=f"call{number}x {QUESTIONS[number % 3]}", session="live")
            times.append(terminal.sees(f"call{number}x", quiet=QUIET_SECONDS) - called)
        met = report_times("An agent's call on screen", times, 200)

        for key in "1345602":
            terminal.send(key)
            settle(terminal, 1)
        before = cpu_seconds(terminal)
        time.sleep(IDLE_SECONDS)
        share = (cpu_seconds(terminal) - before) / IDLE_SECONDS
        report(
            "Memory, with every pane opened",
            psutil.Process(terminal.process.pid).memory_info().rss / 1e6,
            "MB",
        )
    return report("CPU when idle, with every pane opened", share * 100, "%", 1) and met


def largest_sources(client):
    files = client.call("list_files", filter="python", order="chunks", limit=AGENT_CALLS).data["files"]
    return [Path(client.root, file["path"]) for file in files]


def edits(client):
    """From the write to its line in Home's diff. Each edit is to another of the largest source files."""
    times = []
    client.call("report_prompt", prompt="Edit the largest files", session="editing")
    with opened(client) as terminal:
        for number, file in enumerate(largest_sources(client)):
            lines = file.read_text(encoding="utf-8").split("\n")
            lines.insert(len(lines) // 2, f"# edit{number}x")
            written = time.perf_counter()
            file.write_text("\n".join(lines), encoding="utf-8")
            client.call(
                "report_tool_call", tool="Edit", arguments={"file_path": str(file)}, session="editing"
            )
            times.append(terminal.sees(f"# edit{number}x", quiet=QUIET_SECONDS) - written)
            settle(terminal, 1)
    client.call("report_session_end", session="editing")
    Repo(client.root, git=False).commit()
    return report_times("An edit on screen", times, 300)


def diff(client):
    """Half of a file's lines are rewritten, anew for each opening, so that no comparison is reused."""
    source = "".join(file.read_text(encoding="utf-8") for file in largest_sources(client))
    lines = [line for line in source.split("\n") if line.strip()][:DIFF_LINES]
    repo = Repo(client.root, {"large.py": "\n".join(lines).encode()}, git=False).commit()
    times = []
    with opened(client) as terminal:
        for number in range(DIFF_OPENINGS):
            terminal.send("1")
            changed = [f"{line}  # v{number}x" if at % 20 < 10 else line for at, line in enumerate(lines)]
            repo.write("large.py", "\n".join(changed).encode())
            client.call("reindex")
            settle(terminal, 1)
            sent = terminal.send("6")
            times.append(terminal.sees(f"v{number}x", quiet=QUIET_SECONDS) - sent)
            settle(terminal, 1)
        terminal.send("\r")
        settle(terminal)
        met = scroll(terminal, "A page of that diff", [PAGE_DOWN] * (DIFF_LINES // SIZE[1]))
    return report_times("Opening a 5,000-line diff", times, 300) and met


def scroll(terminal, name, keys):
    """Key after key. Each time runs until the screen moves, even if some rows are still to be fetched."""
    times = []
    for key in keys:
        sent = terminal.send(key)
        pieces = terminal.listen(KEY_REPEAT_SECONDS)
        while not pieces:
            assert time.perf_counter() - sent < 10, "the screen no longer moves"
            pieces = terminal.listen(0.005)
        times.append(pieces[0][0] - sent)
    return report_times(name, times, STALL_MS)


def files(folder):
    repo = Repo(folder / "many", {f"part{n % 250}/file{n}.txt": f"number {n}\n" for n in range(ROWS)})
    with engine(repo.commit()) as client, opened(client) as terminal:
        terminal.send("1")
        terminal.sees(f"{ROWS:,} files")
        sent = terminal.send("G")
        report(
            "To the last of 50,000 files",
            (terminal.sees("part99/file9849.txt", quiet=QUIET_SECONDS) - sent) * 1000,
            "ms",
        )
        return scroll(terminal, "A page of 50,000 files", [PAGE_UP] * PAGES)


def events(folder):
    repo, settings = Repo(folder / "busy", {"a.py": "a = 1\n"}), Settings()
    store = open_memory(Project.open(repo.root.resolve(), settings), owner=True)
    with contextlib.closing(store), store.write() as db:
        recorder = Recorder(db, settings.memory, "long", time.time())
        for number in range(ROWS):
            entry = scrub_event(settings.memory, "tool", ToolEffect("Bash", f"step {number}"), {}, "done")
            recorder.reported_call(entry, duration_ms=5, failed=False, call_id="")
    with engine(repo) as client, opened(client, "--follow", shows=f"step {ROWS - 1}") as terminal:
        met = scroll(terminal, "A page of 50,000 events", [PAGE_UP] * PAGES)
        # Each Home fetches an earlier stretch, so this ends with all of them in the list.
        while "step 0 " not in terminal.text:
            terminal.send("g")
            settle(terminal)
        return scroll(terminal, "A page down, with all 50,000 loaded", [PAGE_DOWN] * PAGES) and met


@contextlib.contextmanager
def engine(repo):
    client = Client(repo, timeout=None)
    try:
        client.call("reindex")
        wait_for_vectors(client)
        yield client
    finally:
        client.stop()


def main():
    on_project = {"first-frame": first_frame, "typing": typing, "agent": agent, "edits": edits, "diff": diff}
    generated = {"files": files, "events": events}
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("project", type=Path, help="a source tree, which is copied")
    parser.add_argument(
        "--only", nargs="+", choices=[*on_project, *generated], default=[*on_project, *generated]
    )
    parser.add_argument("--no-model", action="store_true", help="search by words alone")
    options = parser.parse_args()
    met = []
    with scratch_home("none" if options.no_model else "local", "[indexer]\nmax_auto_files = 0\n") as folder:
        # As in a normal install, whatever this environment says: each module is compiled once.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        if chosen := [measure for name, measure in on_project.items() if name in options.only]:
            with engine(Repo(shutil.copytree(options.project, folder / "project")).commit()) as client:
                status = client.call("index_status").data
                print(
                    f"{status['files']:,} files, {status['chunks']:,} chunks, vectors {status['vector_state']}"
                )
                met += [measure(client) for measure in chosen]
        os.environ["CTXDECK_EMBED_BACKEND"] = "none"
        met += [measure(folder) for name, measure in generated.items() if name in options.only]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
