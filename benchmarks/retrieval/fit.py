"""Fit the ranking weights on exams, and check them by leaving each repository out.

python -m benchmarks.retrieval.fit EXAM... --checkouts DIR [--tasks FILE]... [--reports DIR]
    [--output FILE] [--held-out DIR]
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import msgspec

from benchmarks.retrieval.exam import RANKS, load_exam, mean_by_repository
from benchmarks.retrieval.fitting import fit_weights
from benchmarks.retrieval.fixes import load_fixes
from benchmarks.retrieval.follow_ups import collect_follow_ups
from benchmarks.retrieval.samples import collect, collect_reports
from benchmarks.retrieval.state import add_state_arguments, use_state
from benchmarks.retrieval.tasks import load_tasks
from ctxdeck.engine.search.ranking import SignalRanking


def held_out_weights(samples, follow_ups, folds):
    """By repository, weights fitted without it. The largest repositories go to different folds."""
    sizes = Counter(sample.repository for sample in samples)
    names = sorted(sizes, key=lambda name: (-sizes[name], name))
    groups = [names[first::folds] for first in range(min(folds, len(names)))]
    fitted = [fit_weights(_without(group, samples), _without(group, follow_ups)) for group in groups]
    return {name: weights for group, weights in zip(groups, fitted, strict=True) for name in group}


def _without(repositories, samples):
    return [one for one in samples if one.repository not in repositories]


def ndcg(sample, weights):
    if sample.measured is None:
        return 0.0
    ranking = SignalRanking(sample.measured, weights, sample.form)
    return sample.question.ndcg([sample.hit(ranked.slot) for ranked in ranking.best(RANKS)])


def write_weights(weights, path):
    Path(path).write_bytes(msgspec.json.format(msgspec.json.encode(weights)) + b"\n")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_state_arguments(parser)
    parser.add_argument("exams", nargs="+", metavar="EXAM", help="a folder with repos.json and annotations/")
    parser.add_argument(
        "--tasks", action="append", default=[], metavar="FILE", help="tasks, which teach what to quote"
    )
    parser.add_argument(
        "--reports", metavar="DIR", help="bug reports; without them, the shipped weights serve for those"
    )
    parser.add_argument(
        "--folds", type=int, default=10, help="how many groups of repositories are left out in turn"
    )
    parser.add_argument("--output", help="write the weights fitted on everything here")
    options = parser.parse_args()
    use_state(options)
    repositories = [one for exam in options.exams for one in load_exam(exam, options.checkouts, options.only)]
    samples = collect(repositories, vectors=not options.no_model)
    tasks = [one for file in options.tasks for one in load_tasks(file, options, symptoms=True)]
    samples += collect(tasks, vectors=not options.no_model)
    options.no_model = True
    use_state(options)
    follow_ups = collect_follow_ups(tasks)
    samples += collect_reports(load_fixes(options.reports), options) if options.reports else []
    held_out, scores = held_out_weights(samples, follow_ups, options.folds), defaultdict(list)
    for one in samples:
        if not one.is_stranger:
            way = "with vectors" if one.is_embedded else "words only"
            scores[f"{one.exam}, {way}"].append((one.repository, ndcg(one, held_out[one.repository])))
    for name, pairs in scores.items():
        print(f"{name}: NDCG@10 {mean_by_repository(pairs):.3f} held out")
    if options.held_out:
        Path(options.held_out).mkdir(parents=True, exist_ok=True)
        for name, weights in held_out.items():
            write_weights(weights, Path(options.held_out, f"{name}.json"))
    if options.output:
        write_weights(fit_weights(samples, follow_ups), options.output)


if __name__ == "__main__":
    main()
