"""Fit the ranking weights on exams, and check them by leaving each repository out.

python -m benchmarks.retrieval.fit EXAM... --checkouts DIR [--output FILE] [--held-out DIR]
"""

import argparse
from pathlib import Path

import msgspec

from benchmarks.retrieval.exam import RANKS, load_exam, mean_by_repository
from benchmarks.retrieval.fitting import fit_weights, specificity
from benchmarks.retrieval.samples import collect
from benchmarks.retrieval.state import add_state_arguments, use_state
from ctxdeck.engine.search.ranking import SignalRanking


def held_out_weights(samples):
    """By repository, the weights fitted on all the others."""
    names = dict.fromkeys(sample.repository for sample in samples[False])
    return {
        name: fit_weights(
            {vectors: [one for one in some if one.repository != name] for vectors, some in samples.items()}
        )
        for name in names
    }


def ndcg(sample, weights):
    if sample.measured is None:
        return 0.0
    ranking = SignalRanking(sample.measured, weights, specificity(weights.form, sample))
    return sample.question.ndcg([sample.hit(ranked.slot) for ranked in ranking.best(RANKS)])


def write_weights(weights, path):
    Path(path).write_bytes(msgspec.json.format(msgspec.json.encode(weights)) + b"\n")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_state_arguments(parser)
    parser.add_argument("--output", help="write the weights fitted on everything here")
    parser.add_argument("--held-out", metavar="DIR", help="write <repository>.json, fitted without it, here")
    options = parser.parse_args()
    use_state(options)
    repositories = [one for exam in options.exams for one in load_exam(exam, options.checkouts, options.only)]
    samples = collect(repositories, vectors=not options.no_model)
    held_out = held_out_weights(samples)
    for vectors, some in samples.items():
        for exam in dict.fromkeys(sample.exam for sample in some):
            own = [sample for sample in some if sample.exam == exam and not sample.is_stranger]
            score = mean_by_repository((one.repository, ndcg(one, held_out[one.repository])) for one in own)
            print(f"{exam}, {'with vectors' if vectors else 'words only'}: NDCG@10 {score:.3f} held out")
    if options.held_out:
        Path(options.held_out).mkdir(parents=True, exist_ok=True)
        for name, weights in held_out.items():
            write_weights(weights, Path(options.held_out, f"{name}.json"))
    if options.output:
        write_weights(fit_weights(samples), options.output)


if __name__ == "__main__":
    main()
