"""What says whether the reader of a definition also needs one that it uses, or one that uses it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from ctxdeck.engine.index.definitions import MAX_WHOLE_LINES
from ctxdeck.engine.search.definitions import Definition
from ctxdeck.engine.search.neighbours import Neighbours, Use, distinct

Signals = list[tuple[Use, dict[str, float]]]


def use_signals(
    graph: Neighbours, own: Definition, lines: Sequence[str], uses: list[Use], words: Mapping[str, float]
) -> Signals:
    """`lines` are its file's, and `words` the query's, each with its share of it."""
    kinds = Counter(use.symbol.kind for use in uses)
    popularity = graph.popularity(use.symbol for use in uses)
    return [
        (
            use,
            _common(own, use, words)
            | {
                use.symbol.kind: 1,
                "value_of_another_file": use.symbol.kind == "variable" and use.symbol.path != own.path,
                "others_of_its_kind": math.log(kinds[use.symbol.kind]),
                "words_on_the_line": _overlap(words, lines[use.line - 1]),
                "users": math.log(popularity[use.symbol.id]),
                "guessed": use.is_guess,
            },
        )
        for use in uses
    ]


def caller_signals(own: Definition, users: list[Use], words: Mapping[str, float]) -> Signals:
    """Tests, guesses and a file's top level get a line at most, so they are left out."""
    callers = distinct(
        use for use in users if not (use.symbol.is_test or use.is_guess or use.symbol.label == "Module")
    )
    return [
        (use, _common(own, use, words) | {"caller": 1, "other_callers": math.log(len(callers))})
        for use in callers
    ]


def _common(own: Definition, use: Use, words: Mapping[str, float]) -> dict[str, float]:
    return {
        "always": 1,
        "other_file": use.symbol.path != own.path,
        "words_in_the_name": _overlap(words, use.symbol.name),
        "length": math.log(min(own.lines, MAX_WHOLE_LINES)),
    }


def _overlap(words: Mapping[str, float], text: str) -> float:
    lowered = text.lower()
    return sum(share for word, share in words.items() if word in lowered)
