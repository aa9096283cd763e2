"""Model-labelled questions about libraries that we depend on, so real code is there without a download.

No weight is fitted on these. The floor lies a little under today's score.
"""

import statistics
from pathlib import Path

import click
import sqlite_utils
import watchdog

from benchmarks.retrieval.exam import Question, Target

QUESTIONS = {
    "how are command line options parsed": "click/parser.py",
    "tab completion for bash and zsh": "click/shell_completion.py",
    "prompt the user for confirmation": "click/termui.py",
    "wrapping help text to the terminal width": "click/formatting.py",
    "ProgressBar": "click/_termui_impl.py",
    "invoke a command in isolation and capture its output": "click/testing.py",
    "validate that an integer lies in a range": "click/types.py",
    "where is the current context stored": "click/globals.py",
    "error shown for a missing parameter": "click/exceptions.py",
    "pass_context": "click/decorators.py",
    "windows console unicode output": "click/_winconsole.py",
    "enable full text search on a table": "sqlite_utils/db.py",
    "apply pending migrations": "sqlite_utils/migrations.py",
    "parse a date in a column": "sqlite_utils/recipes.py",
    "detect column types from rows": "sqlite_utils/utils.py",
    "plugin hook specifications": "sqlite_utils/hookspecs.py",
    "compare two snapshots of a directory": "watchdog/utils/dirsnapshot.py",
    "macOS file system events": "watchdog/observers/fsevents.py",
    "polling observer": "watchdog/observers/polling.py",
    "debounce a burst of events": "watchdog/utils/event_debouncer.py",
    "restart a process when files change": "watchdog/tricks/__init__.py",
    "match paths against include and exclude patterns": "watchdog/utils/patterns.py",
    "queue that skips repeated items": "watchdog/utils/bricks.py",
    "FileMovedEvent": "watchdog/events.py",
}
OFF_TOPIC = [
    "how is the neural network's gradient computed",
    "OAuth refresh token rotation",
    "shopping cart checkout and tax",
    "render a shadow map with the GPU",
    "kubernetes ingress certificate renewal",
]
FLOOR = 0.77


def test_words_alone_keep_the_quality_floor(shared_engine):
    packages = [Path(module.__file__).parent for module in (click, sqlite_utils, watchdog)]
    files = {
        str(file.relative_to(one.parent)): file.read_bytes() for one in packages for file in one.rglob("*.py")
    }
    _, client = shared_engine(files)
    answers = {query: client.call("context_search", query=query).data for query in (*QUESTIONS, *OFF_TOPIC)}
    scores = {
        query: Question(query, "", (Target(path),)).ndcg(
            [(hit["path"], 1, 1) for hit in answers[query]["hits"]]
        )
        for query, path in QUESTIONS.items()
    }
    assert statistics.fmean(scores.values()) >= FLOOR, {
        query: score for query, score in scores.items() if score < 1
    }
    assert sum(answers[query]["confidence"] == "low" for query in QUESTIONS) <= 2
    assert sum(answers[query]["confidence"] == "low" for query in OFF_TOPIC) >= 4
    assert statistics.fmean(answers[query]["tokens"] for query in QUESTIONS) < 1800
