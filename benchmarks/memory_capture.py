"""Precision and recall of automatic capture, on model-labelled messages."""

import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.harness import print_table
from ctxdeck.engine.memory.extraction import decisions_in, facts_in

SETS = tomllib.loads(Path(__file__).with_name("memory_messages.toml").read_text())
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


def main() -> None:
    scores = {**{name: measure(name) for name in SETS}, "all": measure(*SETS)}
    print_table(
        ("model-labelled set", "messages", "captures", "precision", "recall"),
        [
            (
                name,
                each.messages,
                len(each.right) + len(each.wrong),
                f"{each.precision:.1%}",
                f"{each.recall:.1%}",
            )
            for name, each in scores.items()
        ],
    )
    for title, texts in (("wrong", scores["all"].wrong), ("missed", scores["all"].missed)):
        for text in texts:
            print(f"{title}: {text!r}")
    sys.exit(scores["all"].precision < REQUIRED_PRECISION)


if __name__ == "__main__":
    main()
