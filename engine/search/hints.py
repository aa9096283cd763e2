"""The lines around an answer's hits: how far to trust them, and what to ask next."""

from collections import Counter

from ctxdeck.engine.api.search import Confidence
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.search.candidates import Evidence
from ctxdeck.engine.search.definitions import Definition
from ctxdeck.engine.search.query import Query

MAX_HINTS = 3
HINT_FILES = 2
MAX_HINT_WORDS = 8


def verdict(evidence: Evidence, confidence: Confidence, has_hits: bool) -> list[str]:
    query = evidence.query
    lines = []
    if confidence == "low":
        advice = "Try other words, or search_code for exact text."
        if query.identifier:
            is_filtered = evidence.allowed.sum() < evidence.contents.corpus.files.live
            cause = f"Nothing {'that passes the filters ' if is_filtered else ''}is named {query.text[:80]}. "
        else:
            spreads = zip(query.core.values(), evidence.lexical.files.spread.tolist(), strict=False)
            unknown = [word for word, spread in spreads if not spread][:MAX_HINTS]
            cause = f"Nowhere in the project: {', '.join(word[:40] for word in unknown)}. " if unknown else ""
        lines.append(f"[query confidence: low; no good match. {cause}{advice}]")
    elif confidence == "medium":
        lines.append("[query confidence: medium]")
    if query.corrections and has_hits:
        lines.append(
            f"[read {', '.join(f'{typed} as {meant}' for typed, meant in query.corrections.items())}]"
        )
    return lines


def refine_hint(index: Index, query: Query, hits: list[Definition]) -> str:
    """Names in the best files that share words with the query, and that no hit has shown already."""
    shown = {hit.symbol.rpartition(".")[2] for hit in hits} | set(query.identifier)
    words = [word for word in query.highlights if len(word) > 2][:MAX_HINT_WORDS]
    enough = max(1, len(words) if query.identifier else 0)
    paths = list(dict.fromkeys(hit.path for hit in hits))[:HINT_FILES]
    known = {name: name.lower() for path in paths for name in index.outline(path).names if " " not in name}
    overlap = Counter([name for word in words for name, lowered in known.items() if word in lowered])
    names = [name[:60] for name, shared in overlap.most_common() if shared >= enough and name not in shown][
        :MAX_HINTS
    ]
    if not names and not query.identifier:
        names = list(dict.fromkeys(hit.symbol[-60:] for hit in hits if hit.symbol))[:2]
    return f"[refine: {' | '.join(names)}]" if names else ""
