"""Precision and recall of automatic capture, on model-labelled messages."""

import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from ctxdeck.engine.memory.extraction import decisions_in, facts_in

MESSAGES = Path(__file__).with_name("memory_messages.toml")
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


def measure(file: Path = MESSAGES) -> Score:
    score = Score()
    for role, cases in tomllib.loads(file.read_text()).items():
        for message, *wanted in cases:
            found = [fact.sentence for fact in facts_in(message)] if role == "user" else decisions_in(message)
            score.messages += 1
            for sentence in found:
                (score.right if any(piece in sentence for piece in wanted) else score.wrong).append(sentence)
            score.missed += [message for piece in wanted if not any(piece in sentence for sentence in found)]
    return score


def main() -> None:
    score = measure(Path(sys.argv[1]) if len(sys.argv) > 1 else MESSAGES)
    print(f"{score.messages} model-labelled messages, {len(score.right) + len(score.wrong)} captures")
    print(f"precision {score.precision:.1%} (required: {REQUIRED_PRECISION:.0%}), recall {score.recall:.1%}")
    for title, texts in (("wrong", score.wrong), ("missed", score.missed)):
        for text in texts:
            print(f"  {title}: {text!r}")
    sys.exit(score.precision < REQUIRED_PRECISION)


if __name__ == "__main__":
    main()
