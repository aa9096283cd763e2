"""Precision and recall of automatic capture, on model-labelled messages.

Only the unseen set says how the rules do on new messages, so it alone is held to the target.
"""

import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.harness import print_table
from ctxdeck.engine.memory.facts.extraction import decisions_in, facts_in

SETS = tomllib.loads(Path(__file__).with_name("memory_messages.toml").read_text())
UNSEEN = "unseen"
TUNING = [name for name in SETS if name != UNSEEN]
REQUIRED_PRECISION = 0.9


@dataclass
class Score:
    messages: int = 0
    right: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    @property
    def precision(self) -> float:
        return len(self.right) / (len(self.right) + len(self.wrong))

    @property
    def recall(self) -> float:
        return len(self.right) / (len(self.right) + len(self.missed))


def measure(*sets: str) -> Score:
    score = Score()
    for role, cases in (item for name in sets for item in SETS[name].items()):
        for message, *wanted in cases:
            found = [fact.sentence for fact in facts_in(message)] if role == "user" else decisions_in(message)
            score.messages += 1
            for sentence in found:
                (score.right if any(piece in sentence for piece in wanted) else score.wrong).append(sentence)
            score.missed += [message for piece in wanted if not any(piece in sentence for sentence in found)]
    return score


def _row(name: str, use: str, score: Score) -> tuple[object, ...]:
    counts = (score.messages, len(score.right), len(score.wrong), len(score.missed))
    return (name, use, *counts, f"{score.precision:.1%}", f"{score.recall:.1%}")


def main() -> None:
    tuning, unseen = measure(*TUNING), measure(UNSEEN)
    print_table(
        ("model-labelled set", "use", "messages", "right", "wrong", "missed", "precision", "recall"),
        [
            *(_row(name, "tuning", measure(name)) for name in TUNING),
            _row("all tuning sets", "tuning", tuning),
            _row(UNSEEN, "kept back", unseen),
        ],
    )
    print(f"Precision on the unseen set: {unseen.precision:.1%} (target {REQUIRED_PRECISION:.0%}).")
    print("Mistakes on the tuning sets follow. The unseen set's are left out, so that it stays unseen.")
    for title, texts in (("wrong", tuning.wrong), ("missed", tuning.missed)):
        for text in texts:
            print(f"{title}: {text!r}")
    sys.exit(unseen.precision < REQUIRED_PRECISION)


if __name__ == "__main__":
    main()
