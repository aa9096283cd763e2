"""How near the token estimator comes to cl100k_base, and how fast it is. Fails if a kind is off by over 10%.

Usage: python -m benchmarks.tokens FOLDER...   Give it folders that the costs were not fitted on.
"""

import statistics
import sys
import time
import timeit
from pathlib import Path

from benchmarks.tokens_samples import passages, true_tokens
from ctxdeck.engine.tokens import estimate_tokens

PASSAGE_LINES = 60
TOLERANCE = 0.10


def report(kind: str, texts: list[str]) -> float:
    """Print one kind's row, and return the error of its total."""
    counts = [(estimate_tokens(text), true_tokens(text)) for text in texts]
    estimated, true = map(sum, zip(*counts, strict=True))
    errors = sorted(abs(guess / count - 1) for guess, count in counts)
    by_line = sum(estimate_tokens(line) for text in texts for line in text.splitlines(keepends=True))
    print(
        f"{kind:16}{len(texts):9}{estimated / true - 1:+9.1%}{statistics.median(errors):9.1%}"
        f"{errors[len(errors) * 9 // 10]:9.1%}{by_line / estimated - 1:+15.1%}"
    )
    return estimated / true - 1


def microseconds(text: str) -> float:
    timer = timeit.Timer(lambda: estimate_tokens(text), timer=time.process_time)
    return min(timer.repeat(number=1000, repeat=7)) * 1000


def main() -> None:
    kinds = passages(map(Path, sys.argv[1:]), PASSAGE_LINES)
    if not kinds:
        sys.exit(__doc__)
    print(f"{'kind':16}{'passages':>9}{'total':>9}{'median':>9}{'90th':>9}{'line by line':>15}")
    missed = [kind for kind, texts in kinds.items() if abs(report(kind, texts)) > TOLERANCE]
    source = Path(__file__).read_text()
    per_kilobyte = microseconds(source) * 1024 / len(source)
    print(f"{microseconds(source[:60]):.1f} µs for a short line, {per_kilobyte:.1f} µs per KB")
    if missed:
        sys.exit(f"Off by more than {TOLERANCE:.0%}: {', '.join(missed)}")


if __name__ == "__main__":
    main()
