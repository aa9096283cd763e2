"""Score exams through the real socket: quality, tokens, confidence and latency.

python -m benchmarks.retrieval EXAM... --checkouts DIR [--held-out DIR] [--semble PYTHON] [--set SETTING]...
"""

import argparse
import contextlib
import statistics
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import median_ms, print_table, timed, wait_for_vectors
from benchmarks.retrieval.exam import Question, load_exam, mean_by_repository, strangers
from benchmarks.retrieval.peer import Semble
from benchmarks.retrieval.state import add_state_arguments, held_out_setting, use_state
from ctxdeck.engine.client import Client
from ctxdeck.engine.search.query import read_query
from ctxdeck.engine.tokens import estimate_tokens

# Neither tool is timed on its first queries, nor on one that it has seen.
WARM_UP = ("read the settings from a file", "ReadSettings", "where is an errror message written", "close")


@dataclass(frozen=True)
class Outcome:
    repository: str
    question: Question
    ndcg: float
    seconds: float
    tokens: int
    has_right_code: bool
    is_low: bool = False
    is_right: bool = False
    """A right file is among the first three hits."""


def ask_ctxdeck(client, repository, question):
    seconds, answer = timed(client.call, "context_search", query=question.query, top_k=10)
    hits = answer.data["hits"]
    return Outcome(
        repository.name,
        question,
        question.ndcg([(hit["path"], hit["start_line"], hit["end_line"]) for hit in hits]),
        seconds,
        estimate_tokens(answer.text),
        any(question.is_right_file(hit["path"]) for hit in hits if hit["shown"] == "code"),
        answer.data["confidence"] == "low",
        any(question.is_right_file(hit["path"]) for hit in hits[:3]),
    )


def ask_semble(semble, repository, question):
    answer = semble.search(question.query)
    has_right_code = any(question.is_right_file(path) for path, _, _ in answer["hits"][:5])
    ndcg, tokens = question.ndcg(answer["hits"]), estimate_tokens(answer["text"])
    return Outcome(repository.name, question, ndcg, answer["seconds"], tokens, has_right_code)


def sit_exam(repositories, options):
    ours, unrelated, theirs = [], [], []
    for repository in repositories:
        use_state(options, [*options.set, *held_out_setting(options, repository.name)])
        client = Client(repository.root, timeout=None)
        try:
            client.call("reindex")
            wait_for_vectors(client)
            for query in WARM_UP:
                client.call("context_search", query=query)
            ours += [ask_ctxdeck(client, repository, question) for question in repository.questions]
            if not options.own_only:
                unrelated += [
                    ask_ctxdeck(client, repository, one) for one in strangers(repository, repositories)
                ]
        finally:
            client.stop()
        if options.semble:
            with contextlib.closing(Semble(options.semble, repository.root)) as semble:
                for query in WARM_UP:
                    semble.search(query)
                theirs += [ask_semble(semble, repository, question) for question in repository.questions]
    return ours, unrelated, theirs


def summarise(outcomes):
    return [
        f"{mean_by_repository((one.repository, one.ndcg) for one in outcomes):.3f}",
        f"{statistics.fmean(one.tokens for one in outcomes):.0f}",
        f"{statistics.fmean(one.has_right_code for one in outcomes):.1%}",
        f"{median_ms([one.seconds for one in outcomes]):.2f}",
    ]


def report(name, ours, unrelated, theirs):
    groupings = (
        lambda one: one.repository,
        lambda one: f"category: {one.question.category}",
        lambda one: "form: identifier" if read_query(one.question.query).identifier else "form: words",
        lambda one: "all",
    )
    rows = [
        [
            group,
            sum(key(one) == group for one in ours),
            *(
                cell
                for some in (ours, theirs)
                if some
                for cell in summarise([one for one in some if key(one) == group])
            ),
        ]
        for key in groupings
        for group in dict.fromkeys(map(key, ours))
    ]
    columns = ["NDCG@10", "tokens", "right code", "median ms"]
    print_table([name, "questions", *columns, *(f"semble {column}" for column in columns if theirs)], rows)
    if unrelated:
        print(
            f"`low` for other repositories' questions: {statistics.fmean(one.is_low for one in unrelated):.1%}"
        )
    right = [one.is_low for one in ours if one.is_right]
    print(f"`low` with a right file in the first three hits: {sum(right) / max(len(right), 1):.1%}\n")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_state_arguments(parser)
    parser.add_argument("exams", nargs="+", metavar="EXAM", help="a folder with repos.json and annotations/")
    parser.add_argument("--semble", metavar="PYTHON", help="run semble too, with this interpreter")
    parser.add_argument("--set", action="append", default=[], metavar="SETTING", help="a line of TOML")
    parser.add_argument("--own-only", action="store_true", help="put no other repository's questions")
    options = parser.parse_args()
    for exam in options.exams:
        report(Path(exam).name, *sit_exam(load_exam(exam, options.checkouts, options.only), options))


if __name__ == "__main__":
    main()
