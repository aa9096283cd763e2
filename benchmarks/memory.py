"""Recall, recording and the two panes, with 10,000 memories and 100,000 events.

The texts are sentences from the docstrings of Python's standard library, so word frequencies are real.
"""

import argparse
import ast
import contextlib
import os
import random
import sys
import sysconfig
import time
from pathlib import Path

import psutil
from msgspec.structs import replace

from benchmarks.harness import (
    CTXDECK,
    median_ms,
    percentile_ms,
    print_table,
    scratch_home,
    timed,
    wait_for_vectors,
)
from ctxdeck.engine.api.memory import Memory
from ctxdeck.engine.api.sessions import Usage
from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.client import Client
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.records import Step
from ctxdeck.engine.memory.sessions.recorder import Recorder, ToolEffect, scrub_event
from ctxdeck.engine.memory.words import key_words
from ctxdeck.engine.runtime.stores import open_memory
from ctxdeck.engine.workspace.project import Project
from tests.support.repos import Repo
from tests.tui.terminal import Terminal

DECISIONS, FACTS, SESSIONS, TURNS_EACH, CALLS_EACH = 4500, 500, 250, 20, 18
FILES, QUERIES, IDLE_SECONDS = 200, 200, 10
RECALL_MS, PANE_MS = 30, 300
YEAR = 365 * 86400


def library_sentences():
    found = {}
    for file in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Module):
                text = " ".join((ast.get_docstring(node) or "").split())
                found.update(dict.fromkeys(each for each in text.split(". ") if 30 < len(each) < 200))
    return list(found)


def fill_memories(db, code, sentences, chance):
    """A fifth of the decisions are the owner's, a third are anchored, and a tenth wait in the inbox."""
    for number in range(DECISIONS + FACTS):
        step = Step(db, "agent", time.time() - chance.random() * YEAR)
        memory = Memory(0, "decision", sentences[number % len(sentences)], "agent", chance.choice(sentences))
        if number >= DECISIONS:
            memory = replace(memory, kind="fact", key="project", reason="")
        elif number % 5 == 0:
            memory = replace(memory, by="owner", confirmed=step.now)
        elif number % 10 == 1:
            memory = replace(memory, inbox="waiting")
        if number < DECISIONS and number % 3 == 0:
            memory = replace(
                memory, anchors=[code.anchor(f"m{chance.randrange(FILES)}.py", f"f{number % 10}")]
            )
        step.create(memory, "proposed")


def fill_sessions(db, sentences, chance):
    settings = Settings().memory
    uses = [ToolEffect("read", f"m{number}.py", read=(f"m{number}.py",)) for number in range(FILES)]
    calls = [
        scrub_event(settings, "tool", use, {"path": use.subject}, "\n".join(chance.sample(sentences, 8)))
        for use in uses
    ]
    for session in range(SESSIONS):
        recorder = Recorder(db, settings, f"session-{session}", time.time() - (SESSIONS - session) * 3600)
        for _ in range(TURNS_EACH):
            recorder.prompt(chance.choice(sentences))
            for entry in chance.sample(calls, CALLS_EACH):
                recorder.reported_call(entry, duration_ms=5, failed=False, call_id="")
            recorder.add_usage(Usage(1000, 200), "a-model")
            recorder.end_turn(chance.choice(sentences))
        recorder.end_session()


def count(store, table):
    with store.read() as db:
        return db[table].count


def open_pane(client, key, sign):
    """In a new TUI on a real terminal, from the key press until the last panel has its contents."""
    with Terminal([CTXDECK, client.root]) as terminal:
        terminal.sees("m0.py", "waiting", quiet=0.5)
        sent = terminal.send(key)
        return terminal.sees(sign, quiet=0.2) - sent


def some_topics(sentences, chance):
    topics = [key_words(sentence) for sentence in chance.sample(sentences, QUERIES)]
    return [" ".join(chance.sample(words, min(len(words), chance.randint(1, 4)))) for words in topics]


def measure(client, sentences, chance):
    topics = some_topics(sentences, chance)
    call = {
        "tool": "Bash",
        "arguments": {"command": "make"},
        "output": "\n".join(sentences[:50]),
        "session": "new",
    }
    panes = {"Sessions": ("3", "Payload of"), "Memory": ("4", "Decision #")}
    return {
        "recall": [timed(client.call, "session_recall", topic=topic)[0] for topic in topics],
        "recall, in a session": [
            timed(client.call, "session_recall", topic=topic, session="new")[0] for topic in topics
        ],
        "bootstrap": [timed(client.call, "bootstrap")[0] for _ in range(20)],
        "report_tool_call": [timed(client.call, "report_tool_call", call)[0] for _ in range(50)],
        "record_decision": [
            timed(client.call, "record_decision", decision=f"Also: {text}")[0]
            for text in chance.sample(sentences, 20)
        ],
        **{
            f"open {name}": [open_pane(client, key, sign) for _ in range(5)]
            for name, (key, sign) in panes.items()
        },
    }


def recall_cpu_ms(client, topics):
    """The engine's mean CPU time, which other work on the machine disturbs less than it does the clock."""
    engine = psutil.Process(client.call("index_status").data["pid"])
    before = sum(engine.cpu_times()[:2])
    for topic in topics:
        client.call("session_recall", topic=topic)
    return 1000 * (sum(engine.cpu_times()[:2]) - before) / len(topics)


def idle_cpu_percent(client):
    """With a listener attached, as when the TUI is open."""
    engine = psutil.Process(client.call("index_status").data["pid"])
    with contextlib.closing(client.events()):
        time.sleep(IDLE_SECONDS / 2)
        before = sum(engine.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        return 100 * (sum(engine.cpu_times()[:2]) - before) / IDLE_SECONDS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-model", action="store_true", help="match by words alone")
    backend = "none" if parser.parse_args().no_model else "local"
    chance, sentences = random.Random(1), library_sentences()
    with scratch_home(backend) as home:
        source = "".join(f"def f{number}(x):\n    return x + {number}\n\n\n" for number in range(10))
        repo = Repo(home / "project", {f"m{number}.py": source for number in range(FILES)})
        project = Project.open(repo.root.resolve(), Settings())
        store, client = open_memory(project, owner=True), Client(repo)
        with store.write() as db:
            fill_memories(db, WorktreeCode(project), sentences, chance)
            fill_sessions(db, sentences, chance)
        memories = count(store, "memories")
        print(f"{memories:,} memories, {count(store, 'events'):,} events, embedding backend: {backend}")
        try:
            client.call("reindex")
            client.call("memory_status")
            wait_for_vectors(client)
            while not store.backups.existing() or (backend != "none" and count(store, "vectors") < memories):
                time.sleep(1)
            idle = idle_cpu_percent(client)
            times = measure(client, sentences, chance)
            cpu = recall_cpu_ms(client, some_topics(sentences, chance))
        finally:
            client.stop()
            store.close()
        rows = [
            (name, *(f"{ms:.1f}" for ms in (1000 * each[0], median_ms(each), percentile_ms(each, 95))))
            for name, each in times.items()
        ]
        print_table(("ms", "first", "median", "95th percentile"), rows)
        print(f"Engine CPU per recall: {cpu:.1f} ms. Load average: {os.getloadavg()[0]:.1f}.")
        print(f"memory.db: {store.path.stat().st_size / 1e6:.0f} MB. Idle engine: {idle:.2f}% CPU.")
    slowest_pane = max(median_ms(times["open Sessions"]), median_ms(times["open Memory"]))
    sys.exit(median_ms(times["recall"]) > RECALL_MS or slowest_pane > PANE_MS)


if __name__ == "__main__":
    main()
