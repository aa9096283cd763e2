"""The task exam: does an agent's first search hold all the code that a real fix changed?

python -m benchmarks.retrieval.tasks TASKS.json... --checkouts DIR [--mirrors DIR] [--held-out DIR]
"""

import argparse
import json
import re
import statistics
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import median_ms, print_table, timed, wait_for_vectors
from benchmarks.retrieval.exam import Question, Repository, Target
from benchmarks.retrieval.fixes import check_out, clone
from benchmarks.retrieval.state import add_state_arguments, held_out_setting, use_state
from ctxdeck.engine.client import Client

ENOUGH = 0.9
_COMMENT = re.compile(r"\s*(?://|#|/?\*)")


@dataclass(frozen=True)
class Outcome:
    question: Question
    is_enough: bool
    tokens: int
    characters: int
    seconds: float


def load_tasks(file, options, *, symptoms=False):
    """A `Repository` for each revision. Each search of a task is a question, and with `symptoms` so is every second
    task's own text: people ask like that, but agents seldom do."""
    questions = defaultdict(list)
    for number, task in enumerate(json.loads(Path(file).read_bytes())):
        needs = tuple(Target(*need) for need in task["needs"])
        reads = tuple(Target(*read) for read in task["reads"]) if "reads" in task else None
        questions[task["repo"], task["revision"]] += [
            Question(search["query"], "task", needs, search.get("kind"), reads) for search in task["searches"]
        ]
        if symptoms and "task" in task and number % 2 == 0:
            questions[task["repo"], task["revision"]].append(Question(task["task"], "task", needs))
    repositories = []
    for (repository, revision), own in questions.items():
        name = repository.partition("/")[2].lower()
        root = Path(options.checkouts, "tasks", f"{name}-{revision[:8]}").resolve()
        if not options.only or name in options.only:
            if not root.exists() and not check_out(clone(repository, root, options.mirrors), revision):
                raise SystemExit(f"{repository} has no commit {revision}.")
            repositories.append(Repository(Path(file).stem, name, root, tuple(own)))
    return repositories


def quotes(text, root, target):
    """Whether the text has nine tenths of the target's lines that are neither blank nor comments."""
    lines = (root / target.path).read_text(encoding="utf-8", errors="replace").split("\n")
    numbered = enumerate(lines[target.start_line - 1 : target.end_line], target.start_line)
    code = [
        f"{number} {line}".rstrip() for number, line in numbered if line.strip() and not _COMMENT.match(line)
    ]
    return target.path in text and sum(line in text for line in code) >= ENOUGH * len(code)


def sit_exam(repositories, options):
    outcomes = []
    for repository in repositories:
        use_state(options, held_out_setting(options, repository.name))
        client = Client(repository.root, timeout=None)
        try:
            client.call("reindex")
            wait_for_vectors(client)
            for question in repository.questions:
                seconds, answer = timed(
                    client.call, "context_search", query=question.query, kind=question.kind
                )
                is_enough = all(quotes(answer.text, repository.root, need) for need in question.targets)
                outcomes.append(
                    Outcome(question, is_enough, answer.data["tokens"], len(answer.text), seconds)
                )
        finally:
            client.stop()
    return outcomes


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", metavar="TASKS.json")
    add_state_arguments(parser)
    options = parser.parse_args()
    rows = []
    for file in options.files:
        outcomes = sit_exam(load_tasks(file, options), options)
        rows.append(
            [
                Path(file).stem,
                len(outcomes),
                f"{statistics.fmean(one.is_enough for one in outcomes):.0%}",
                f"{statistics.fmean(one.tokens for one in outcomes):.0f}",
                max(one.characters for one in outcomes),
                f"{median_ms([one.seconds for one in outcomes]):.1f}",
            ]
        )
    print_table(["tasks", "searches", "enough", "mean tokens", "most characters", "median ms"], rows)


if __name__ == "__main__":
    main()
