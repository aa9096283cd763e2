"""Fit the token estimator's costs to cl100k_base, and print the tables for engine/tokens.py.

Usage: python -m benchmarks.tokens_fit FOLDER...   Check the result on other folders with `benchmarks.tokens`.
"""

import base64
import random
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.tokens_samples import passages, true_tokens
from ctxdeck.engine.tokens import SCRIPT_COSTS, UNITS_PER_TOKEN, class_pairs

PAIRS = 256
PASSAGE_LINES = 8
# Pairs that the samples hardly hold are pulled towards half a token.
PRIOR, PRIOR_WEIGHT = UNITS_PER_TOKEN / 2, 2e-7
SWEEPS = 1500
MAX_COST = 127


def features(text: str) -> np.ndarray:
    data = text.encode()
    pairs = np.bincount(np.frombuffer(class_pairs(data), np.uint8), minlength=PAIRS)
    each_byte = np.bincount(np.frombuffer(data, np.uint8), minlength=256)
    return np.concatenate([pairs, np.add.reduceat(each_byte, [first for first, _ in SCRIPT_COSTS])])


def rare_text() -> Iterator[str]:
    """What tool output holds and source folders seldom do: digests, emoji, rules and long numbers."""
    chance = random.Random(0)
    for _ in range(30):
        yield chance.randbytes(100).hex()
        yield base64.b64encode(chance.randbytes(100)).decode()
        yield " ".join(f"done {chr(chance.randrange(0x1F300, 0x1F650))}" for _ in range(20))
        yield "\n".join(f"{chance.choice(['├──', '│   └──', '✓', '→'])} src/main.py" for _ in range(20))
        yield " ".join(str(chance.randrange(10 ** chance.randint(1, 13))) for _ in range(30))


def fit(kinds: dict[str, list[str]]) -> list[int]:
    """Whole costs with the least squared relative error, each kind counting equally."""
    rows = [
        (features(text) / (true_tokens(text) * UNITS_PER_TOKEN), 1 / len(texts))
        for texts in kinds.values()
        for text in texts
    ]
    samples, weights = np.array([row for row, _ in rows]), np.array([weight for _, weight in rows])
    gram = samples.T @ (samples * weights[:, None]) + PRIOR_WEIGHT * np.eye(samples.shape[1])
    target = samples.T @ weights + PRIOR_WEIGHT * PRIOR
    costs = np.full(len(target), PRIOR)
    for sweep in range(SWEEPS):
        for at in range(len(costs)):
            best = min(max(costs[at] + (target[at] - gram[at] @ costs) / gram[at, at], 0), MAX_COST)
            # The last sweeps round, so that each cost can make up for the rounding of the others.
            costs[at] = round(best) if sweep >= SWEEPS - 10 else best
    return [int(cost) for cost in costs]


def main() -> None:
    costs = fit(passages(map(Path, sys.argv[1:]), PASSAGE_LINES) | {"rare": list(rare_text())})
    for at in range(0, PAIRS, 16):
        print("    (" + ", ".join(f"{cost:3}" for cost in costs[at : at + 16]) + "),")
    for (first, _), cost in zip(SCRIPT_COSTS, costs[PAIRS:], strict=True):
        print(f"    (0x{first:X}, {cost}),")


if __name__ == "__main__":
    main()
