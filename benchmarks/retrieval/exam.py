"""Reading an exam, finding its repositories, and its metric."""

import json
import math
import shutil
import statistics
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

RANKS = 10
COUNTED_LINES = 60


@dataclass(frozen=True)
class Target:
    path: str
    start_line: int = 0
    end_line: int = 0

    def is_met_by(self, path, start_line, end_line):
        last = min(end_line, start_line + COUNTED_LINES - 1)
        return path == self.path and (
            not self.start_line or (start_line <= self.end_line and last >= self.start_line)
        )


@dataclass(frozen=True)
class Question:
    query: str
    category: str
    targets: tuple[Target, ...]
    """Relative to the indexed root."""
    kind: str | None = None
    """The filter that it is asked with."""
    reads: tuple[Target, ...] | None = None
    """What a reader of the targets would fetch next, if that is known."""

    def ndcg(self, hits):
        """`hits` are (path, start_line, end_line)."""
        ranks = [
            next((rank for rank, hit in enumerate(hits[:RANKS]) if target.is_met_by(*hit)), None)
            for target in self.targets
        ]
        gain = sum(1 / math.log2(rank + 2) for rank in set(ranks) - {None})
        return gain / sum(1 / math.log2(rank + 2) for rank in range(min(len(self.targets), RANKS)))

    def is_right_file(self, path):
        return any(target.path == path for target in self.targets)


@dataclass(frozen=True)
class Repository:
    exam: str
    name: str
    root: Path
    questions: tuple[Question, ...]


def load_exam(folder, checkouts, only=()):
    """Repositories that `checkouts` lacks are cloned into it."""
    folder, repositories = Path(folder).resolve(), []
    for entry in json.loads((folder / "repos.json").read_bytes()):
        labels = folder / "annotations" / f"{entry['name']}.json"
        if labels.exists() and (not only or entry["name"] in only):
            checkout = _checkout(entry, Path(checkouts, entry["name"]).resolve())
            inner = entry.get("benchmark_root") or ""
            questions = tuple(_question(one, inner) for one in json.loads(labels.read_bytes()))
            repositories.append(Repository(folder.name, entry["name"], checkout / inner, questions))
    return repositories


def _question(entry, inner):
    labels = [
        {"path": one} if isinstance(one, str) else one
        for one in entry["relevant"] + entry.get("secondary", [])
    ]
    targets = [
        Target(label["path"].removeprefix(f"{inner}/"), label.get("start_line", 0), label.get("end_line", 0))
        for label in labels
    ]
    return Question(entry["query"], entry.get("category", "all"), tuple(targets))


def _checkout(entry, folder):
    if not folder.exists():
        draft = folder.with_name(f"{folder.name}.partial")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        for command in (
            ["init"],
            ["fetch", "--depth=1", "--", entry["url"], entry["revision"]],
            ["checkout", "FETCH_HEAD"],
        ):
            subprocess.run(["git", command[0], "--quiet", *command[1:]], cwd=draft, check=True)
        # History would give away questions that were drawn from it.
        shutil.rmtree(draft / ".git")
        draft.rename(folder)
    return folder


def mean_by_repository(pairs):
    """The mean over repositories of each one's mean, from (repository, value) pairs."""
    grouped = defaultdict(list)
    for repository, value in pairs:
        grouped[repository].append(value)
    return statistics.fmean(map(statistics.fmean, grouped.values())) if grouped else math.nan


def strangers(repository, repositories):
    """Other repositories' questions to put to this one: as many as it has of its own, drawn evenly from all."""
    others = [
        question for other in repositories if other.name != repository.name for question in other.questions
    ]
    offset = [other.name for other in repositories].index(repository.name)
    return others[offset :: max(1, len(others) // len(repository.questions))]
