"""How often a prompt brings the ruling that bears on it, and how often an unrelated one brings anything.

Only the unseen set says how matching does on a new project, so it alone is held to the targets.
"""

import argparse
import statistics
import sys
import time
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.harness import print_table, scratch_home
from ctxdeck.engine.api.memory import Memory
from ctxdeck.engine.memory.decisions.relevance import PER_PROMPT, WEIGHTS, bearing_on

SETS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
UNSEEN = "unseen"
TUNING = [name for name in SETS if name != UNSEEN]
LEAST_FOUND, MOST_NOISE = 0.85, 0.05


@dataclass
class Score:
    related: int
    unrelated: int
    missed: list[str] = field(default_factory=list)
    disturbed: list[str] = field(default_factory=list)
    sent: int = 0
    seconds: list[float] = field(default_factory=list, repr=False)

    @property
    def found(self):
        return 1 - len(self.missed) / self.related

    @property
    def noise(self):
        return len(self.disturbed) / self.unrelated


def rulings_of(name):
    found = []
    for number, line in enumerate(SETS[name]["rulings"].splitlines(), 1):
        text, _, reason = line.removeprefix("x ").partition(" | ")
        found.append(Memory(number, "decision", text, "owner", reason))
    return found


def cosines_by(embedder, name):
    """For each prompt, its cosine with each ruling."""
    rulings = rulings_of(name)
    vectors = embedder.embed([f"{each.text} {each.reason}".strip() for each in rulings])
    prompts = [*(prompt for prompt, *_ in SETS[name]["related"]), *SETS[name]["unrelated"]]
    return {
        prompt: dict(enumerate((vectors @ embedder.embed_query(prompt)).tolist(), 1)) for prompt in prompts
    }


def measure(name, cosines=None, weights=WEIGHTS):
    rulings, related, unrelated = rulings_of(name), SETS[name]["related"], SETS[name]["unrelated"]
    score = Score(len(related), len(unrelated))
    for prompt, *wanted in (*related, *([prompt] for prompt in unrelated)):
        assert all(any(piece in each.text for each in rulings) for piece in wanted), prompt
        started = time.process_time()
        sent = [
            each.text
            for each in bearing_on(prompt, rulings, cosines and cosines[prompt], weights)[:PER_PROMPT]
        ]
        score.seconds.append(time.process_time() - started)
        score.sent += len(sent) * bool(wanted)
        if wanted and not any(piece in text for piece in wanted for text in sent):
            score.missed.append(f"{prompt} -> {sent}")
        elif sent and not wanted:
            score.disturbed.append(f"{prompt} -> {sent}")
    return score


def default_embedder():
    from ctxdeck.engine.api.settings import DEFAULT_EMBEDDING_MODEL
    from ctxdeck.engine.index.embedding.backends import load_embedder
    from ctxdeck.engine.index.embedding.base import ModelSpec

    return load_embedder(ModelSpec("local", DEFAULT_EMBEDDING_MODEL))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-model", action="store_true", help="match by words alone")
    with scratch_home("local"):
        embedder = None if parser.parse_args().no_model else default_embedder()
        scores = {(name, "words"): measure(name) for name in SETS}
        scores |= {
            (name, "words and model"): measure(name, cosines_by(embedder, name)) for name in SETS if embedder
        }
    print_table(
        (
            "model-labelled set",
            "by",
            "rulings",
            "related",
            "found",
            "sent for each",
            "unrelated",
            "got any",
            "CPU ms",
        ),
        [
            (
                *(name, by, len(rulings_of(name)), score.related, f"{score.found:.1%}"),
                *(f"{score.sent / score.related:.1f}", score.unrelated, f"{score.noise:.1%}"),
                f"{1000 * statistics.median(score.seconds):.1f}",
            )
            for (name, by), score in scores.items()
        ],
    )
    print(
        "Mistakes by words on the tuning sets follow. The unseen set's are left out, so that it stays unseen."
    )
    for score in (scores[name, "words"] for name in TUNING):
        print("\n".join([*score.missed, *score.disturbed]))
    unseen = [score for (name, _), score in scores.items() if name == UNSEEN]
    sys.exit(any(score.found < LEAST_FOUND or score.noise > MOST_NOISE for score in unseen))


if __name__ == "__main__":
    main()
